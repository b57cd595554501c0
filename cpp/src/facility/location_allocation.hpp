#pragma once

#include <vector>

#include "core/random.hpp"
#include "facility/incumbent.hpp"
#include "facility/pair_table.hpp"

namespace bwca::facility {

/// Whether clusters are so large that flows are expensive, and each should move many centers.
bool suits_location_allocation(const Instance& instance, Index n_open);

/// Location-allocation: alternates the flow with a medoid step, in which each cluster takes the
/// site that serves it for the least, with its opening cost, among those that have room for it.
/// Iterated local search then restarts that from a moved center, until `max_work` is spent.
void location_allocation(const Instance& instance, const PairTable& table, std::vector<Index> open,
                         double max_work, Incumbent& incumbent, Random& random, Meter& meter);

}  // namespace bwca::facility
