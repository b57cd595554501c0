#pragma once

#include <memory>

#include "distance/coordinates.hpp"

// The queries of a point source in few dimensions, which skip whole boxes of points.
namespace bwca {

Nearest tree_nearest(const Coordinates& coordinates, Indices points, Indices centers, Run& run);

std::unique_ptr<RangeSearch> tree_search(const Coordinates& coordinates, Indices points,
                                         Span<double> radii, Indices sites, Run& run);

}  // namespace bwca
