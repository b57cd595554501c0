#pragma once

#include <vector>

#include "assign/allot.hpp"

namespace bwca::flow {

/// The points that have weight or demand, and so matter under limits.
std::vector<Index> points_that_count(const Service& service);

/// The cheapest allotment of some points to these centers, by the sum of distance to the `power`
/// or with infinity by the largest distance.
Allotment allot_to(const DistanceSource& source, Indices points, Indices centers,
                   const Quota& quota, double power, double max_distance, Indices known, Run& run);

/// An order for centers with these natural loads, which gives the larger ones the larger limits.
/// The first `n_fixed` stay in place.
std::vector<Index> order_for_limits(Span<double> loads, const Quota& quota, Index n_fixed);

/// Throws the reason unless the allotment exists.
void require(const Allotment& allotment, const Quota& quota);

/// Puts an allotment of some points in the caller's terms. The others go to their nearest centers.
Assignment present(const DistanceSource& source, Indices points, Indices centers,
                   const Quota& quota, const Flow& flow, const Service& service, Run& run);

/// What `assign` does under limits.
Assignment assign_within_limits(const DistanceSource& source, Indices centers,
                                const Service& service, double power, Run& run);

}  // namespace bwca::flow
