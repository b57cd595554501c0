#pragma once

#include "median/instance.hpp"

namespace bwca {

/// Raises `bound`, in the caller's units, for an instance that can afford only a pass or two over
/// its pairs, or none. `plan` is a good plan.
void bound_large_instance(const Instance& instance, const Plan& plan, double pairs_per_column,
                          bool until_the_limit, Random& random, Run& run, double& bound);

}  // namespace bwca
