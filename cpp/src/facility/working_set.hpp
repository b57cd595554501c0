#pragma once

#include <vector>

#include "core/random.hpp"
#include "facility/pair_table.hpp"

// Which pairs a search stores: all of a small instance, and otherwise those below each row's cap,
// for as many sites as fit.
namespace bwca::facility {

/// Random sites, about as many as a good plan opens, where nothing better is known.
std::vector<Index> random_sites(const Instance& instance, Random& random, Meter& meter);

/// With caps that leave room for plans like one on the `open` sites. The `preferred` sites come
/// next.
PairTable first_table(const Instance& instance, Indices open, Indices preferred, Random& random,
                      Meter& meter);

/// Fits the caps to a plan and to the multipliers, and stores the `preferred` sites before others.
/// Says whether the table changed.
bool refresh(PairTable& table, const Instance& instance, Indices open, Span<double> multipliers,
             Indices preferred, Meter& meter);

/// Whether a pass over the pairs below these caps, for all sites, is within the work of a fit.
bool can_price(const Instance& instance, std::vector<double> caps, Run& run);

}  // namespace bwca::facility
