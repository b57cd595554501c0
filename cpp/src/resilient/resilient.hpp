#pragma once

#include "bwca/center/k_center.hpp"
#include "bwca/median/k_median.hpp"
#include "problem.hpp"

namespace bwca {

/// The methods `resilient` and `vishwanathan`.
Clustering resilient_k_center(const Problem& problem, const KCenterOptions& options, Run& run);

Clustering resilient_k_median(const Problem& problem, const KMedianOptions& options, Run& run);

}  // namespace bwca
