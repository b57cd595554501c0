#pragma once

#include <memory>

#include "distance/coordinates.hpp"

// The queries of a point source in many dimensions under the squares norm. A single-precision
// matrix product gives each pair a lower bound, and only pairs that it cannot rule out are
// measured.
namespace bwca {

Nearest filtered_nearest(const Coordinates& coordinates, Indices points, Indices centers, Run& run);

std::unique_ptr<RangeSearch> filtered_search(const Coordinates& coordinates, Indices points,
                                             Span<double> radii, Indices sites);

}  // namespace bwca
