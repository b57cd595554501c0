#pragma once

#include "bwca/center/k_center.hpp"
#include "problem.hpp"

namespace bwca::center {

/// With a radius to reach, every candidate may open.
Problem pose(const DistanceSource& source, const KCenterOptions& options, Run& run);

/// Adds the radius and the point that sets it. With `counts_centers` their number is the cost.
CenterClustering present(const Problem& problem, Clustering plan, bool counts_centers);

}  // namespace bwca::center
