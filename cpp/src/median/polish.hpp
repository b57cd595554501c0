#pragma once

#include <vector>

#include "problem.hpp"

namespace bwca {

/// Tops `chosen` up to `n_new` candidates and swaps them to lower the weighted total distance, in
/// modest fixed work. All but the outliers must be, and stay, within `radius` of a center.
std::vector<Index> lower_total_distance(const Problem& problem, Indices chosen, double radius,
                                        Run& run);

}  // namespace bwca
