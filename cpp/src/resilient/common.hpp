#pragma once

#include "bwca/center/k_center.hpp"
#include "problem.hpp"

namespace bwca::resilient {

/// Throws unless the sites are exactly the points.
void require_square(const DistanceSource& source);

/// The automatic k-center solver's plan, in half of the time that is left. Its bound holds on any
/// input. It serves every point, or throws UnreachableError on a proof and else UndecidedError.
Clustering automatic_plan(const DistanceSource& source, const SitingOptions& options,
                          const Run& run);

/// Runs a first answer's `step`, and abandons it a little after the time limit.
void unless_overdue(RunOptions options, const Run& run, const std::function<void(Run&)>& step);

}  // namespace bwca::resilient
