#pragma once

#include <vector>

#include "median/instance.hpp"

namespace bwca {

/// A smaller instance that stands for a large one.
struct Sample {
  Instance instance;
  std::vector<Index> rows;     ///< of the whole instance, rising
  std::vector<Index> columns;  ///< likewise

  /// Columns of the whole, all of which were kept, as columns of the sample.
  [[nodiscard]] std::vector<Index> positions_of(Indices open) const;
};

/// Draws about `size` points, favouring those that pay much under `plan` or lie in its small
/// clusters, and spread evenly where the source knows which points are near. Weights are corrected
/// so that any plan's expected cost is unchanged. The `sure` rows and the plan's columns are kept.
Sample draw_sample(const Instance& whole, const Plan& plan, Index size, Indices sure,
                   Random& random, Run& run);

}  // namespace bwca
