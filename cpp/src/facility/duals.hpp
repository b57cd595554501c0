#pragma once

#include <vector>

#include "facility/incumbent.hpp"
#include "facility/pair_table.hpp"

namespace bwca::facility {

/// All that a bound rests on.
struct Duals {
  std::vector<double> multipliers;  ///< λ for each row, and then ν ≥ 0 for each rule
  std::vector<double> prices;       ///< μ ≥ 0 for each site's capacity
  double outlier_rate = kInfinity;  ///< θ, for a unit of weight
  double bound = -kInfinity;
  bool is_integral = false;  ///< the bound rests on knapsacks of whole items
};

/// A start for the ascent: each row's multiplier is what it pays in the incumbent's plan, and a
/// share of its center's opening cost. With `with_prices`, it pays for capacity too.
Duals first_duals(const Instance& instance, const PairTable& table, Incumbent& incumbent,
                  bool with_prices);

/// The duals in the caller's rows and units, as the kind `lagrangian`. They must hold for all
/// sites.
Certificate certificate_of(const Instance& instance, const Duals& duals,
                           const Incumbent& incumbent);

}  // namespace bwca::facility
