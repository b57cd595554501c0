#pragma once

#include <vector>

#include "bwca/core/random.hpp"
#include "means/task.hpp"

namespace bwca::means {

/// The fixed centers, and then points where the others should start.
std::vector<Index> seed(const Task& task, Random& random, Run& run);

}  // namespace bwca::means
