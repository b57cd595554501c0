#pragma once

#include <cstdint>
#include <vector>

#include "assign/costs.hpp"
#include "assign/quota.hpp"

namespace bwca::flow {

/// A column that a point might take, and what a unit of its mass pays there before prices.
struct Option {
  double cost;
  std::int32_t column;
  std::int32_t owner;  ///< a position in the list of open points
};

/// Where each point goes at given prices, and the close alternatives of those that have any.
struct Shortlist {
  /// Each point's cheapest columns in turn, cheapest first; the lower column wins a tie.
  std::vector<Index> columns;
  /// Points that reach too few columns. Their lists end in -1.
  std::vector<Index> stranded;

  std::vector<Index> open;  ///< the points with a choice, rising
  /// Those of open[i] run from options[starts[i]] to before options[starts[i + 1]], cheapest first.
  std::vector<Index> starts{0};
  std::vector<Option> options;
};

/// Lists as options the columns that cost at most `window` more than a point's last. Points without
/// mass ignore finite prices and have no choice. A supply that lists no masses is of unit points.
Shortlist shortlist(const Costs& costs, const Supply& supply, Span<double> prices, double window,
                    Run& run);

/// The same with a window for each column. A point takes the widest of its own columns.
Shortlist shortlist(const Costs& costs, const Supply& supply, Span<double> prices,
                    Span<double> windows, Run& run);

/// What a sample of the points shows.
struct Survey {
  double window;   ///< that would list about so many options, or infinity for all
  double typical;  ///< the mean cost of a unit of mass
};

Survey survey(const Costs& costs, const Supply& supply, Span<double> prices, double n_options);

}  // namespace bwca::flow
