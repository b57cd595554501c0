#pragma once

#include <vector>

#include "tour/legs.hpp"

namespace bwca::tours {

/// Grows a path from point 0 by the cheapest leg at either end. The last point's end wins a tie,
/// and then the lesser point.
std::vector<Index> greedy_tour(const Legs& legs, Run& run);

}  // namespace bwca::tours
