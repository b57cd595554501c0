#include "center/reach.hpp"

#include <algorithm>
#include <utility>

#include "bwca/core/errors.hpp"
#include "center/start.hpp"
#include "places.hpp"

namespace bwca {
namespace center {

Bracket serving_bracket(const Problem& problem, Run& run) {
  Bracket bracket = first_bracket({&problem}, run);
  bracket.lower = std::max(bracket.lower, std::min(problem.service.max_distance, kLargestFinite));
  return bracket;
}

void require_plan(const Problem& problem, const Solver& solver, Run& run) {
  if (solver.bracket().upper < kInfinity) return;
  try {
    static_cast<void>(problem.finish(problem.all_centers(solver.bracket().chosen), kInfinity, run));
  } catch (const UndecidedError& error) {
    if (!solver.is_closed()) throw;
    throw UnreachableError(
        "with n_clusters=" + std::to_string(length(problem.fixed) + problem.n_new) +
            " these points cannot be served" + problem.within(),
        error.points());
  }
}

}  // namespace center

std::vector<Index> serving_centers(const Problem& problem, Run& run) {
  if (problem.source->all_finite() && problem.service.max_distance == kInfinity) return {};
  const Places places(problem, true, run);
  center::Solver solver({&places.problem()}, center::serving_bracket(places.problem(), run), run);
  solver.narrow(solver.usual_work());
  center::require_plan(problem, solver, run);
  return solver.bracket().chosen;
}

}  // namespace bwca
