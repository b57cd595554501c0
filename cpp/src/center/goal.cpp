#include "center/goal.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "assign/outliers.hpp"

namespace bwca::center {

Question Goal::at(double level) const {
  if (counts_centers) return {problem->service.max_distance, static_cast<Index>(level)};
  return {level, problem->n_new};
}

double Goal::just_below(double cost) const {
  if (counts_centers) return cost - 1;
  if (cost > problem->service.max_distance) return problem->service.max_distance;
  const double lowered = cost * (1 - 2 * problem->source->tolerance().relative);
  return std::min(std::nextafter(cost, -1.0), lowered);
}

Plan Goal::plan(std::vector<Index> chosen, Meter& meter) const {
  meter.spend((problem->outliers > 0 ? 20.0 : 2.0) * length(problem->points));
  Nearest nearest =
      meter.nearest(*problem->source, problem->points, concat(problem->fixed, chosen));
  return plan_from(std::move(chosen), std::move(nearest));
}

Plan Goal::plan_from(std::vector<Index> chosen, Nearest nearest) const {
  std::vector<double> served = nearest.distances;
  for (const Index i : choose_outliers(served, problem->weights, problem->outliers, kInfinity))
    served[i] = 0;
  return {std::move(chosen), std::move(nearest), *std::max_element(served.begin(), served.end())};
}

Index Goal::count_of(Indices chosen) const {
  return std::max<Index>(chosen.size(), problem->fixed.empty() ? 1 : 0);
}

double Goal::cost(const Plan& plan) const {
  if (!problem->service.reaches(plan.radius)) return kInfinity;
  return counts_centers ? static_cast<double>(count_of(plan.chosen)) : plan.radius;
}

void Bracket::offer(double cost, const std::vector<Index>& sites) {
  if (cost >= upper) return;
  upper = cost;
  chosen = sites;
}

void Bracket::merge(const Bracket& other) {
  lower = std::max(lower, other.lower);
  offer(other.upper, other.chosen);
}

}  // namespace bwca::center
