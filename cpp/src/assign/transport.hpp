#pragma once

#include <optional>
#include <vector>

#include "assign/shortlist.hpp"

namespace bwca::flow {

/// What one solve leaves to speed up the next on similar costs.
struct Prices {
  std::vector<double> values;  ///< per column, for a unit of mass; empty at first
  double n_options = 0;        ///< how many were worth listing
  std::vector<double> rises;   ///< per column, the last time
  double work = 0;             ///< rough nanoseconds of all the solves so far
  double typical = 0;          ///< the cost of a unit of mass
};

struct Part {
  Index point;
  Index column;
  Mass mass;
};

struct Flow {
  std::vector<Index> columns;  ///< each point's in turn; of a split one, those with most of it
  std::vector<Part> parts;     ///< of the split points, point by point
};

/// The cheapest flow in which points may be split, or nothing if there is none. It starts from the
/// `prices`, and leaves those under which each point is in its cheapest columns.
///
/// Only points near a boundary can move while prices change little. So it lists those, balances
/// them as far as that list is sure to hold, and repeats with a longer list if that was not enough.
std::optional<Flow> transport(const Costs& costs, const Supply& supply, Prices& prices, Run& run);

/// The weighted cost of whole points in these columns.
double cost_of(const Costs& costs, const Supply& supply, Indices columns, Run& run);
double cost_of(const Costs& costs, const Supply& supply, const Flow& flow, Run& run);

}  // namespace bwca::flow
