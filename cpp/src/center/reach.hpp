#pragma once

#include <vector>

#include "problem.hpp"

namespace bwca {

/// At most `n_new` candidates that, with the fixed centers, leave no more weight unreached than may
/// go unserved. Throws UnreachableError, naming the points that the best attempt leaves out, if
/// there are none, and UndecidedError if it can neither find them nor prove that.
std::vector<Index> serving_centers(const Problem& problem, Run& run);

}  // namespace bwca
