#pragma once

#include <memory>

#include "bwca/distance/source.hpp"

namespace bwca {

/// A frontier for sources without an index. It keeps only the farthest few points up to date; the
/// rest hold stale upper bounds and meet the newer centers in batches, if and when that matters.
std::unique_ptr<Frontier> lazy_frontier(const DistanceSource& source, Indices points, Run& run);

}  // namespace bwca
