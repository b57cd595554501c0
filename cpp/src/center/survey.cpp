#include "center/survey.hpp"

#include <utility>

namespace bwca::center {

Survey::Survey(const Goal& goal, double horizon, Meter& meter)
    : goal_(goal),
      meter_(&meter),
      sites_(iota(goal.problem->source->n_sites())),
      radii_(goal.problem->points.size(), horizon),
      balls_(goal.problem->source->within(goal.problem->points, radii_, sites_, meter.run())) {}

Plan Survey::plan(std::vector<Index> chosen) const {
  const Problem& problem = *goal_.problem;
  const std::vector<Index> centers = concat(problem.fixed, chosen);
  Nearest nearest(length(problem.points));
  for (Index label = 0; label < length(centers); ++label) {
    balls_->visit(centers[label], 1, [&](const Pairs& pairs) {
      for (Index at = 0; at < pairs.count; ++at) {
        const Index point = pairs.points[at];
        if (pairs.distances[at] >= nearest.distances[point]) continue;
        nearest.distances[point] = pairs.distances[at];
        nearest.labels[point] = label;
      }
      meter_->spend(10.0 * pairs.count);
    });
  }
  meter_->spend((problem.outliers > 0 ? 30.0 : 12.0) * length(problem.points));
  return goal_.plan_from(std::move(chosen), std::move(nearest));
}

}  // namespace bwca::center
