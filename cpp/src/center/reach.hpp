#pragma once

#include <vector>

#include "center/solver.hpp"
#include "problem.hpp"

namespace bwca {

/// At most `n_new` candidates that, with the fixed centers, leave no more weight unreached than may
/// go unserved. Throws UnreachableError, naming the points that the best attempt leaves out, if
/// there are none, and UndecidedError if it can neither find them nor prove that.
std::vector<Index> serving_centers(const Problem& problem, Run& run);

namespace center {

/// A start for a solver that stops at the first plan within the problem's `max_distance`.
Bracket serving_bracket(const Problem& problem, Run& run);

/// Throws as `serving_centers` does, unless the solver has a plan.
void require_plan(const Problem& problem, const Solver& solver, Run& run);

}  // namespace center
}  // namespace bwca
