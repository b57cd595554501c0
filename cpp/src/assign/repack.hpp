#pragma once

#include <optional>
#include <vector>

#include "assign/shortlist.hpp"

namespace bwca::flow {

/// Whole points within the limits, found near `start` by moving points among about `n_options`
/// options; or nothing. Columns pay for breaking a limit. That penalty rises until none does, and
/// then falls again, `swings` times in all, which leads from one good packing to another.
std::optional<std::vector<Index>> repack(const Costs& costs, const Supply& supply, Indices start,
                                         Span<double> prices, double n_options, Index swings,
                                         Run& run);

}  // namespace bwca::flow
