#pragma once

#include <optional>
#include <vector>

#include "bwca/assign/assign.hpp"

namespace bwca {

/// What to do about points that no candidate can serve.
enum class Unreachable : std::uint8_t { error, skip };

/// What every solver that picks centers among sites takes.
struct SitingOptions : ServiceOptions {
  Index k = 8;  ///< fixed centers included
  /// The sites where new centers may stand; by default all.
  std::optional<std::vector<Index>> candidates;
  /// Sites that are centers already. They need not be candidates.
  std::vector<Index> fixed;
  Unreachable unreachable = Unreachable::error;
};

/// An assignment with its cost, and how good that is.
struct Solution : Assignment {
  static constexpr double kOptimalGap = 1e-6;

  double cost = 0;
  /// No solution of the problem as posed costs less. Empty if the method computes no bound.
  std::optional<double> lower_bound;
  /// What the searches charged to their budgets, in rough nanoseconds. It is counted, so it
  /// repeats.
  double work = 0;

  [[nodiscard]] std::optional<double> gap() const {
    if (!lower_bound) return std::nullopt;
    return cost > 0 ? (cost - *lower_bound) / cost : 0;
  }
  [[nodiscard]] bool optimal() const { return gap().value_or(1) <= kOptimalGap; }
};

struct Clustering : Solution {
  std::vector<Index> centers;  ///< sites, the fixed ones first
  /// How many centers stand at no distance from an earlier one.
  Index n_coincident = 0;
};

}  // namespace bwca
