#include "median/polish.hpp"

#include <algorithm>

#include "median/solver.hpp"

namespace bwca {

std::vector<Index> lower_total_distance(const Problem& problem, Indices chosen, double radius,
                                        Run& run) {
  if (problem.n_new == 0) return {};
  // Queries of a graph may round one pair apart.
  const double limit =
      problem.source->all_finite() ? radius : problem.source->tolerance().above(radius);
  MedianSolver solver(problem, {1, limit, std::nullopt}, chosen, run);
  solver.swap(1);
  return solver.chosen();
}

}  // namespace bwca
