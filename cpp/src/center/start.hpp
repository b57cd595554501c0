#pragma once

#include "center/goal.hpp"

namespace bwca::center {

/// The plan that farthest-first makes of `start`.
Plan traverse(const Goal& goal, Indices start, Run& run);

/// A first plan and bound, from the classic approximations. It is finished whatever the time limit.
Bracket first_bracket(const Goal& goal, Run& run);

}  // namespace bwca::center
