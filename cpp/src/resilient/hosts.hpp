#pragma once

#include <optional>
#include <vector>

#include "bwca/distance/source.hpp"

namespace bwca::resilient {

/// A value that no query reports for a pair that another query found at most `distance` apart.
double allow_rounding(const DistanceSource& source, double distance);

/// Two points are two hops apart if some site, their midpoint, serves both within one hop.
class Hops {
 public:
  /// Every site must be a point.
  Hops(const DistanceSource& source, double hop, Run& run)
      : source_(&source), hop_(hop), run_(&run) {}

  [[nodiscard]] double hop() const { return hop_; }

  /// For each of `others`, whether it is within two hops of `point`.
  [[nodiscard]] std::vector<char> within_two(Index point, Indices others) const;

 private:
  const DistanceSource* source_;
  double hop_;
  Run* run_;
};

struct Host {
  Index site;
  double radius;
};

/// The sites that may yet serve a whole cluster within a limit and, given `hops`, within two hops.
/// Each trial finds the member that the site serves worst, and that member rules out many others,
/// so a search reads a few rows of distances and not all of them.
class Hosts {
 public:
  /// `sites` must rise.
  Hosts(const DistanceSource& source, Indices members, std::vector<Index> sites, double limit,
        const Hops* hops, Run& run);

  [[nodiscard]] const std::vector<Index>& sites() const { return sites_; }

  /// The cluster's radius around `site`, if that site qualifies. It is ruled out of later trials.
  std::optional<double> attempt(Index site);

  /// The site of least radius, if any qualifies.
  std::optional<Host> best();

 private:
  /// Keeps the sites for whose position `keeps` holds.
  template <class Predicate>
  void filter(Predicate keeps);

  bool has_midpoints(Index site, Span<double> distances);

  const DistanceSource* source_;
  Indices members_;
  std::vector<Index> sites_;
  std::vector<double> at_least_;  // per site, its distance to the worst member known
  double limit_;
  const Hops* hops_;
  Run* run_;
};

}  // namespace bwca::resilient
