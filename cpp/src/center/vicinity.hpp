#pragma once

#include <vector>

#include "bwca/core/random.hpp"
#include "center/goal.hpp"
#include "center/outline.hpp"

namespace bwca::center {

/// Sites for shifting a plan's centers a little, and a coarse spread for moving one far.
std::vector<Index> sites_near(const Problem& problem, const Outline& outline, const Plan& plan,
                              double radius, Random& random, Meter& meter);

/// Points that such moves could leave beyond `radius`: denser where they are nearly that far.
std::vector<Index> points_at_risk(const Outline& outline, const Plan& plan, double radius,
                                  Random& random, Meter& meter);

}  // namespace bwca::center
