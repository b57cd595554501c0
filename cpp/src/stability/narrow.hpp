#pragma once

#include <vector>

#include "stability/node.hpp"

namespace bwca::stability {

/// Makes sure that each point has a center within its limit: where one group alone can give it one,
/// that group must. Says whether any plan is left.
bool serve_everyone(Node& node, const Survey& survey, Trial& trial);

/// What opening one more center is sure to save, for a sum, in any plan that costs at least
/// `bound`.
class SureGain {
 public:
  SureGain() = default;
  SureGain(const Node& root, double bound, Trial& trial);

  /// The dearest point pays at least the mean, and could be served from its best site instead.
  [[nodiscard]] double at(const Trial& trial) const {
    return (bound_ - trial.factor * floor_) / trial.problem.n();
  }

 private:
  double bound_ = 0;
  double floor_ = 0;  // the cost with every site open
};

/// For a sum: removes each site that could, under every perturbation, be swapped at a profit.
void drop_swappable(Node& node, const Survey& survey, const SureGain& sure, Trial& trial);

}  // namespace bwca::stability
