#pragma once

#include "assign/allot.hpp"

namespace bwca::flow {

/// The most that a served point of positive weight pays in one column. The costs must be exact.
double radius_of(const Costs& costs, const Quota& quota, const Flow& flow);

/// The allotment of the least radius, and among those of the least sum. The search stops early
/// once the radius is known to be `enough` or more.
Allotment allot_by_radius(const Costs& costs, const Quota& quota, const Effort& effort,
                          Indices known, double enough, Run& run);

}  // namespace bwca::flow
