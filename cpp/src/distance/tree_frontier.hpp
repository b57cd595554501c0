#pragma once

#include <memory>

#include "distance/coordinates.hpp"

namespace bwca {

/// A frontier in few dimensions. A new center skips the boxes that it cannot reach, and waits at
/// the other leaves until one of them might hold the farthest point.
std::unique_ptr<Frontier> tree_frontier(const Coordinates& coordinates, Indices points, Run& run);

}  // namespace bwca
