#pragma once

#include <vector>

#include "assign/quota.hpp"

namespace bwca::flow {

/// Each point's `replicas` distinct columns in turn, chosen for even loads and nothing else.
std::vector<Index> even_packing(const std::vector<Mass>& masses, Index k, Index replicas);

}  // namespace bwca::flow
