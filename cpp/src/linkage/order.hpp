#pragma once

#include <vector>

#include "bwca/core/run.hpp"

namespace bwca::hierarchy {

/// The positions of the heights, lowest first, and rising among equal ones. None may be negative.
std::vector<Index> rising_order(Span<double> heights, Run& run);

}  // namespace bwca::hierarchy
