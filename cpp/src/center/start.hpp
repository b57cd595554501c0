#pragma once

#include "center/goal.hpp"

namespace bwca::center {

/// A first plan and bound, from the classic approximations. It is finished whatever the time limit.
Bracket first_bracket(const Goal& goal, Run& run);

}  // namespace bwca::center
