#pragma once

#include <optional>
#include <vector>

#include "core/random.hpp"
#include "model/presolve.hpp"

namespace bwca::median {

/// What one unit of weight pays at a distance.
struct Objective {
  double power = 1;
  double max_distance = kInfinity;
  /// If set, the cost is instead 0 within this distance and 1 beyond it, however far.
  std::optional<double> cover_radius;
  double constant = 0;  ///< what every plan pays besides
};

/// Open candidates, as positions in an instance's list, and how they serve its points.
struct Plan {
  std::vector<Index> open;
  /// Labels are positions in `open`, or -1 where a fixed center is as near.
  Nearest nearest;
};

/// A k-median problem, or a sample of one. Fixed centers show only as a ceiling on each distance.
struct Instance {
  Instance(const Presolve& presolve, const Objective& goal, Run& run);

  const DistanceSource* source;
  Objective objective;

  std::vector<Index> points;
  std::vector<double> weights;
  std::vector<double> ceilings;  ///< per point: the distance to the nearest fixed center
  double outliers;
  /// Each point stands for several, so a bound may leave out part of one.
  bool splits_outliers = false;

  std::vector<Index> candidates;
  Index k;
  bool has_copies = false;  ///< the caller has several candidates at some place
  /// Per point, the position of the candidate that it stands on, or -1; empty if there are none.
  std::vector<Index> own_candidates;

  [[nodiscard]] Index n() const { return length(points); }
  [[nodiscard]] Index m() const { return length(candidates); }

  /// Sparse points are far smaller than their pairs, so the lists of those get no room to spare.
  [[nodiscard]] bool is_sparse() const;

  /// The position of each site among the candidates, or -1.
  [[nodiscard]] std::vector<Index> columns_of(Indices sites) const;

  [[nodiscard]] Plan serve(const std::vector<Index>& open, Run& run) const;

  /// The position of the candidate nearest to each of some points, or -1 if none reaches it.
  [[nodiscard]] std::vector<Index> nearest_candidates(Indices rows, Run& run) const;

  /// The same problem for some of the points, reweighted, and some of the candidates, which are
  /// sorted.
  [[nodiscard]] Instance part(Indices rows, std::vector<double> new_weights, Indices columns) const;

  /// Whether a point at this distance makes a plan infeasible, unless it is an outlier.
  [[nodiscard]] bool forbids(double distance) const {
    return !objective.cover_radius && (distance > objective.max_distance || distance == kInfinity);
  }

  /// The points that a plan leaves out: those it cannot serve, then those that it pays most for.
  /// Empty if the first alone are too heavy.
  [[nodiscard]] std::optional<std::vector<Index>> left_out(const Plan& plan) const;

  /// Each point's distance, or its 0 or 1 under a cover radius. Those that are
  /// left out have 0.
  [[nodiscard]] std::vector<double> charged_distances(const Plan& plan, Indices left_out) const;

 private:
  Instance() = default;
};

/// Sorted, and without -1.
std::vector<Index> distinct_columns(std::vector<Index> columns);

/// Tops `open` up to k candidates, drawing points in proportion to what they pay, as k-means++
/// does.
Plan seed_plan(const Instance& instance, const std::vector<Index>& open, Random& random, Run& run);

}  // namespace bwca::median
