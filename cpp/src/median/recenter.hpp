#pragma once

#include "median/instance.hpp"

namespace bwca {

/// Alternates between moving each center to a better candidate for its own cluster and serving the
/// points anew, while that pays and for at most so many rounds, each linear in the points.
void recenter(const Instance& instance, Plan& plan, Index most_rounds, Random& random, Run& run);

}  // namespace bwca
