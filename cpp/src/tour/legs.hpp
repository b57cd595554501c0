#pragma once

#include <vector>

#include "bwca/distance/source.hpp"

namespace bwca::tours {

/// The cost of going from each point to each other. Many points with coordinates need no table.
class Legs {
 public:
  Legs(const DistanceSource& source, Run& run);

  [[nodiscard]] Index size() const { return n_; }
  [[nodiscard]] bool is_stored() const { return !table_.empty(); }
  /// Whether the direction of travel changes no cost by more than the rounding of a float.
  [[nodiscard]] bool is_symmetric() const { return symmetric_; }
  /// No finite cost is greater. Only stored costs can be infinite, and only they are measured.
  [[nodiscard]] double longest() const { return longest_; }

  [[nodiscard]] double cost(Index from, Index to) const;
  /// The costs between one point and some others, going out from it or coming in.
  void costs(Index point, Indices others, bool outward, double* out) const;
  /// The cost of each leg of a round trip, as the source gives it.
  [[nodiscard]] std::vector<double> along(Indices stops) const;

  /// A lower bound on a tour, made safe against the source's rounding and as high as it can be.
  [[nodiscard]] double safe(double bound) const;

 private:
  void survey(Run& run);
  void require_ways_in_and_out(Run& run) const;

  const DistanceSource* source_;
  Index n_;
  std::vector<double> table_;  // a row for each destination
  bool symmetric_ = true;
  bool whole_ = false;
  double longest_ = 0;
};

/// Grows a path from point 0 by the cheapest leg at either end. The last point's end wins a tie,
/// and then the lesser point.
std::vector<Index> greedy_tour(const Legs& legs, Run& run);

}  // namespace bwca::tours
