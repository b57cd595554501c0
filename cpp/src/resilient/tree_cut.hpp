#pragma once

#include <vector>

#include "bwca/distance/source.hpp"

namespace bwca::resilient {

struct TreeCut {
  std::vector<Index> centers;  ///< sites, one per part and not always distinct
  std::vector<Index> labels;   ///< per point, its part
};

/// The cheapest way to cut the points' minimum spanning tree into k parts, or one per point if
/// they are fewer, and to serve each part from one of `sites`. Empty if every way costs infinity.
TreeCut cut_spanning_tree(const DistanceSource& source, Indices points, Span<double> weights,
                          Indices sites, Index k, double power, Run& run);

/// Divided by the largest, but still positive.
std::vector<double> relative_weights(std::vector<double> weights);

}  // namespace bwca::resilient
