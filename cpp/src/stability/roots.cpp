#include "stability/roots.hpp"

#include <algorithm>
#include <cmath>

namespace bwca::stability {
namespace {

constexpr Index kRounds = 12;

}  // namespace

Roots::Roots(Trial& trial) : all_(Node::root(trial)), vacancies_(all_.groups.size()) {
  const RivalProblem& problem = trial.problem;
  all_.prices = first_prices(problem, false);
  if (problem.is_radius) return;
  floors_.plan = relax(all_, {problem.cost * (1 - 1e-6), kRounds}, trial).bound;
  const Survey survey(all_, trial);
  for (Index v = 0; v < problem.n(); ++v)
    floors_.point = std::max(floors_.point, problem.weights[v] * survey.low[v].first);
}

bool Roots::needs_a_center(Index g, Trial& trial) {
  Vacancy& vacancy = vacancies_[g];
  const double budget = trial.budget();
  if (budget <= vacancy.ruled_out_to) return true;
  if (budget >= vacancy.open_from || trial.run.out_of_time()) return false;
  Node node = all_;
  node.groups[g].most = 0;
  if (!node.count(trial.problem.k())) return true;
  if (!vacancy.prices.empty()) node.prices = vacancy.prices;

  if (trial.problem.is_radius) {
    node.limit(trial);
    const bool is_ruled_out =
        !serve_everyone(node, Survey(node, trial), trial) || relax(node, {0, 4}, trial).bound > 0;
    (is_ruled_out ? vacancy.ruled_out_to : vacancy.open_from) = budget;
  } else {
    // Without limits, a bound on a sum holds at every budget.
    const double bound = relax(node, {budget, kRounds}, trial).bound;
    vacancy.ruled_out_to = std::nextafter(bound, -kInfinity);
    if (bound <= budget) vacancy.open_from = bound;
  }
  vacancy.prices = std::move(node.prices);
  return budget <= vacancy.ruled_out_to;
}

Node Roots::affordable(Trial& trial) {
  const RivalProblem& problem = trial.problem;
  Node node = all_;
  node.limit(trial);
  for (Index g = 0; g < length(node.groups); ++g) {
    Group& group = node.groups[g];
    const bool has_known_center = problem.regions[group.list()[0]] >= problem.n_fixed;
    if (group.least == 0 && has_known_center && needs_a_center(g, trial)) group.least = 1;
  }
  node.count(problem.k());
  if (problem.is_radius) return node;
  if (node.is_counted()) node.prices = first_prices(problem, true);
  trim(node, relax(node, {cutoff(trial), 3}, trial), trial);
  node.count(problem.k());
  return node;
}

// With a toll t on staying, a plan that moves the weight M pays its cost and t (W - M). So any
// bound L on that gives M <= W - (L - budget) / t. The best toll is found by golden section.
std::optional<double> most_strays(Node node, Trial& trial) {
  const RivalProblem& problem = trial.problem;
  if (!node.is_counted()) return std::nullopt;
  serve_everyone(node, Survey(node, trial), trial);

  double total = 0;
  double movable = 0;
  for (Index v = 0; v < problem.n(); ++v) {
    const auto can_take = [&](const Group& group) {
      return problem.regions[group.list()[0]] != problem.labels[v] &&
             group.sites->near[v] <= node.limits[v];
    };
    total += problem.weights[v];
    if (std::any_of(node.groups.begin(), node.groups.end(), can_take))
      movable += problem.weights[v];
  }
  if (movable == 0 || problem.cost == 0) return movable;

  std::vector<double> leaving(problem.n(), kInfinity);
  for (Index c = 0; c < problem.k(); ++c) {
    const double* costs = problem.column(problem.centers[c]);
    for (Index v = 0; v < problem.n(); ++v) {
      if (problem.labels[v] != c) leaving[v] = std::min(leaving[v], problem.weights[v] * costs[v]);
    }
  }
  const auto bound_at = [&](double log_toll) {
    const double toll = std::exp2(log_toll) * (problem.is_radius ? 1 : problem.cost / total);
    Node tolled = node;
    for (Index v = 0; v < problem.n(); ++v) {
      const double staying = (problem.is_radius ? 0 : node.prices[v]) + toll * problem.weights[v];
      tolled.prices[v] = problem.is_radius ? staying : std::min(staying, leaving[v]);
    }
    const Ascent ascent{cutoff(trial) + toll * total, kRounds, toll};
    const double moved = total - (relax(tolled, ascent, trial).bound - cutoff(trial)) / toll;
    movable = std::min(movable, moved + kMargin * total);
    return moved;
  };
  constexpr double kGolden = 0.618;
  double low = -6;
  double high = 12;
  double inner = low + kGolden * (high - low);
  double at_inner = bound_at(inner);
  for (Index i = 0; i < 10 && !problem.is_radius && !trial.run.out_of_time(); ++i) {
    const double mirrored = low + high - inner;
    const double at_mirrored = bound_at(mirrored);
    const double worse = at_mirrored < at_inner ? inner : mirrored;
    if (at_mirrored < at_inner) inner = mirrored;
    at_inner = std::min(at_inner, at_mirrored);
    (worse < inner ? low : high) = worse;
  }
  return movable;
}

}  // namespace bwca::stability
