#pragma once

#include <vector>

#include "bwca/distance/source.hpp"

namespace bwca {

/// For each site, the first one with the same coordinates, and so with the same distances. Empty
/// if no two sites coincide, or if the source has no coordinates.
std::vector<Index> first_coincident(const DistanceSource& source, Run& run);

}  // namespace bwca
