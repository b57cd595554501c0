#pragma once

#include <vector>

#include "stability/node.hpp"

namespace bwca::stability {

/// Makes sure that each point has a center within its limit: where one group alone can give it one,
/// that group must. Says whether any plan is left.
bool serve_everyone(Node& node, const Survey& survey, Trial& trial);

/// Bounds on a sum that hold for every plan.
struct Floors {
  double plan = 0;
  /// Each point has a site that serves it for no more than this, weight included.
  double point = 0;
};

/// For a sum: removes each site that could, under every perturbation, be swapped at a profit.
void drop_swappable(Node& node, const Survey& survey, const Floors& floors, Trial& trial);

}  // namespace bwca::stability
