// The routes that only large inputs take, forced on inputs small enough for brute force.
#include <doctest/doctest.h>

#include "center/averaged_multipliers.hpp"
#include "center/count_search.hpp"
#include "center/primal_heuristic.hpp"
#include "center/start.hpp"
#include "small_problem.hpp"

namespace bwca::center {
namespace {

constexpr Index kTrials = 60;

struct Trial : SmallProblem {
  explicit Trial(Random& random, bool on_roads = false) : SmallProblem(random, 160, on_roads) {}

  Meter meter{run};
  Objective objective{&problem};
  Coreset coreset{problem, 6000, meter};
  double best = optimum(kInfinity);

  double averaged_bound(const Objective& bounded, Bounds bounds) {
    Balls balls(bounded, kParams.max_listed);
    AveragedMultipliers averaged(bounded, 2, coreset, balls, meter);
    for (Index step = 0; step < 12 && !bounds.is_closed(bounded); ++step) averaged.step(bounds);
    return bounds.lower;
  }
};

TEST_CASE("averaged multipliers bound the radius") {
  Random random(1);
  double openings = 0;
  for (Index at = 0; at < kTrials; ++at) {
    Trial trial(random, at % 4 == 0);
    const Bounds poor{0, trial.best * (1 + random.uniform()), {trial.problem.candidates[0]}};
    const double share = trial.averaged_bound(trial.objective, poor) / trial.best;
    CHECK(share <= 1);
    openings += share;
  }
  CHECK(openings / kTrials > 0.5);
}

TEST_CASE("averaged multipliers bound the number of centers") {
  Random random(2);
  double counts = 0;
  for (Index at = 0; at < kTrials; ++at) {
    Trial trial(random);
    trial.problem.clients.max_distance = trial.best;
    const double count = trial.averaged_bound({&trial.problem, true}, {});
    CHECK(count <= 2);
    counts += count;
  }
  CHECK(counts / kTrials > 1.5);
}

TEST_CASE("a search near the plan reports true radii, and mostly the least") {
  Random random(3);
  Index n_optimal = 0;
  for (Index at = 0; at < kTrials; ++at) {
    Trial trial(random, at % 4 == 0);
    Bounds bounds = initial_bounds(trial.objective, trial.run);
    Balls balls(trial.objective, kParams.max_listed);
    const Core core;
    const Coreset none;
    PrimalHeuristic heuristic(trial.objective, 2,
                              Pooling{&balls, at % 3 == 0 ? &none : &trial.coreset, &core},
                              random.next(), trial.meter);
    const double until = trial.meter.spent() + 2e7;
    while (trial.meter.spent() < until && bounds.upper > trial.best) heuristic.step(bounds, until);
    CHECK(bounds.upper == trial.objective.plan(bounds.chosen, trial.meter).radius);
    CHECK(bounds.upper >= trial.best);
    n_optimal += static_cast<Index>(bounds.upper == trial.best);
  }
  CHECK(n_optimal > 0.8 * kTrials);
}

TEST_CASE("searches of the radius offer only covers, and mostly the smallest") {
  Random random(5);
  Index n_smallest = 0;
  for (Index at = 0; at < kTrials; ++at) {
    Trial trial(random, at % 4 == 0);
    trial.problem.clients.max_distance = trial.best;
    const Index enough = trial.problem.n_new;
    trial.problem.n_new = length(trial.problem.candidates);
    const Objective counting{&trial.problem, true};
    Bounds bounds{1, 1.0 * trial.problem.n_new, trial.problem.candidates};
    Balls balls(counting, kParams.max_listed);
    const Core core;
    const auto start = [&](const Objective& fixed_k) { return traverse(fixed_k, {}, trial.run); };
    CountSearch search(counting, {&balls, &trial.coreset, &core}, start, 2e6, trial.meter);
    const double until = trial.meter.spent() + 5e7;
    while (trial.meter.spent() < until && bounds.upper > enough) search.step(bounds, until);
    CHECK(bounds.upper == counting.cost(counting.plan(bounds.chosen, trial.meter)));
    n_smallest += static_cast<Index>(bounds.upper <= enough);
  }
  CHECK(n_smallest > 0.8 * kTrials);
}

TEST_CASE("the densest balls are within three times the least radius") {
  Random random(4);
  for (Index at = 0; at < kTrials; ++at) {
    Trial trial(random);
    if (trial.source->geometry() != Geometry::metric) continue;
    const Plan plan = traverse(trial.objective, densest_balls(trial.problem, trial.run), trial.run);
    CHECK(plan.radius <= 3 * trial.best * (1 + 1e-12));
  }
}

}  // namespace
}  // namespace bwca::center
