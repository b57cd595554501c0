#include "median/polish.hpp"

#include <algorithm>

#include "distance/surcharged.hpp"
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

std::vector<Index> lower_travel_at_equal_cover(const Problem& problem, Indices chosen,
                                               double radius, Run& run) {
  const std::vector<Index> centers = problem.all_centers(chosen);
  const Nearest served = problem.source->nearest(problem.points, centers, run);
  Problem reached = problem;
  reached.points.clear();
  reached.weights.clear();
  double travel = 0;
  for (Index i = 0; i < length(problem.points); ++i) {
    if (served.labels[i] < 0) continue;
    reached.points.push_back(problem.points[i]);
    reached.weights.push_back(problem.weights[i]);
    travel += problem.weights[i] * served.distances[i];
  }
  if (travel == 0 || problem.n_new == 0) return concat(chosen, {});
  // All the travel is worth less than the cover of any point, or of 2^-24 of the weight.
  const double lightest = *std::min_element(reached.weights.begin(), reached.weights.end());
  const double surcharge = 2 * travel / std::min(lightest, 0x1p-24 * sum_of(reached.weights));
  const Surcharged source(*problem.source, radius, std::min(surcharge, 0x1p1000));
  reached.source = &source;
  return lower_total_distance(reached, Indices(centers).slice(length(problem.fixed), problem.n_new),
                              kInfinity, run);
}

}  // namespace bwca
