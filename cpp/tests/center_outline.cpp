// The routes that only large inputs take, forced on inputs small enough for brute force.
#include <doctest/doctest.h>

#include <atomic>

#include "center/blend.hpp"
#include "center/charikar.hpp"
#include "center/descent.hpp"
#include "center/start.hpp"
#include "small_problem.hpp"

namespace bwca::center {
namespace {

constexpr Index kTrials = 60;

struct Trial : SmallProblem {
  explicit Trial(Random& random) : SmallProblem(random, 160) {}

  std::atomic<bool> stop{false};
  Meter meter{run, stop};
  Goal goal{&problem};
  Outline outline{problem, 2, meter};
  double best = optimum(kInfinity);

  double blended(const Goal& aim, double guess, Bracket bracket) {
    Blend blend(aim, 2, outline, guess, 1e7, meter);
    while (!blend.is_done()) blend.step(bracket);
    return bracket.lower;
  }
};

TEST_CASE("blended multipliers bound the radius") {
  Random random(1);
  double shares = 0;
  for (Index at = 0; at < kTrials; ++at) {
    Trial trial(random);
    const double guess = trial.best * (0.8 + 0.4 * random.uniform());
    const double share = trial.blended(trial.goal, guess, {}) / trial.best;
    CHECK(share <= 1);
    shares += share;
  }
  CHECK(shares / kTrials > 0.5);
}

TEST_CASE("blended multipliers bound the number of centers") {
  Random random(2);
  double counts = 0;
  for (Index at = 0; at < kTrials; ++at) {
    Trial trial(random);
    trial.problem.service.max_distance = trial.best;
    const double count = trial.blended({&trial.problem, true}, 0, {});
    CHECK(count <= 2);
    counts += count;
  }
  CHECK(counts / kTrials > 1.5);
}

TEST_CASE("a search near the plan reports true radii, and mostly the least") {
  Random random(3);
  Index n_optimal = 0;
  for (Index at = 0; at < kTrials; ++at) {
    Trial trial(random);
    Bracket bracket = first_bracket(trial.goal, trial.run);
    Descent descent(trial.goal, 2, trial.outline, random.next(), trial.meter);
    const double until = trial.meter.spent() + 1e7;
    while (trial.meter.spent() < until && bracket.upper > trial.best) descent.step(bracket, until);
    CHECK(bracket.upper == trial.goal.plan(bracket.chosen, trial.meter).radius);
    CHECK(bracket.upper >= trial.best);
    n_optimal += static_cast<Index>(bracket.upper == trial.best);
  }
  CHECK(n_optimal > 0.8 * kTrials);
}

TEST_CASE("the densest balls are within three times the least radius") {
  Random random(4);
  for (Index at = 0; at < kTrials; ++at) {
    Trial trial(random);
    if (trial.source->geometry() != Geometry::metric) continue;
    const Plan plan = traverse(trial.goal, densest_balls(trial.problem, trial.run), trial.run);
    CHECK(plan.radius <= 3 * trial.best * (1 + 1e-12));
  }
}

}  // namespace
}  // namespace bwca::center
