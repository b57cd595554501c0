// The routes that only large inputs take, forced on inputs small enough for brute force.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

#include "bwca/distance/points.hpp"
#include "median/solver.hpp"

namespace bwca {
namespace {

/// Clumps on a lattice, so with ties and duplicates, and a few strays.
std::vector<double> clumps(Random& random, Index n, Index dims, double scale) {
  std::vector<double> values;
  for (Index i = 0; i < n; ++i) {
    const Index clump = random.below(40) == 0 ? 20 : random.below(5);
    for (Index axis = 0; axis < dims; ++axis) {
      values.push_back(scale * static_cast<double>(clump * (7 + axis) + random.below(6)));
    }
  }
  return values;
}

SitingOptions random_options(Random& random, Index n) {
  SitingOptions options;
  options.seed = random.next();
  options.fixed = random.sample(iota(n), random.below(2));
  options.k = length(options.fixed) + 2;
  if (random.below(3) == 0) options.candidates = random.sample(iota(n), 30);
  if (random.below(3) == 0) {
    options.n_outliers = static_cast<double>(random.below(12));
  } else {
    for (Index i = 0; i < n; ++i) options.weights.push_back(std::exp(4 * random.uniform()));
  }
  return options;
}

/// Two new centers, and outliers only among unit weights.
struct Trial {
  Trial(Random& random, Index n)
      : dims(1 + random.below(3)),
        values(clumps(random, n, dims, std::exp2(20 * random.below(3) - 20))),
        source({values.data(), n, dims}, std::vector{Metric::euclidean, Metric::manhattan,
                                                     Metric::sqeuclidean}[random.below(3)]),
        options(random_options(random, n)),
        problem(source, options, run),
        instance(problem, {static_cast<double>(1 + random.below(2)), kInfinity, {}}, run),
        plan(seed_plan(instance, {}, random, run)) {}

  [[nodiscard]] double optimum() const {
    const Index n = instance.n();
    std::vector<double> costs(n * instance.m());
    for (Index j = 0; j < instance.m(); ++j) {
      source.block(instance.points, Indices(instance.candidates).slice(j, 1), &costs[j * n]);
      for (Index i = 0; i < n; ++i) {
        const double distance = std::min(costs[j * n + i], instance.ceilings[i]);
        costs[j * n + i] = instance.weights[i] * std::pow(distance, instance.objective.power);
      }
    }
    double best = kInfinity;
    std::vector<double> paid(n);
    const auto end = paid.end() - static_cast<Index>(options.n_outliers);
    for (Index a = 0; a < instance.m(); ++a) {
      for (Index b = 0; b < a; ++b) {
        for (Index i = 0; i < n; ++i) paid[i] = std::min(costs[a * n + i], costs[b * n + i]);
        std::nth_element(paid.begin(), end, paid.end());
        best = std::min(best, std::accumulate(paid.begin(), end, 0.0));
      }
    }
    return best;
  }

  Run run;
  Index dims;
  std::vector<double> values;
  PointSource<double> source;
  SitingOptions options;
  Problem problem;
  Instance instance;
  Plan plan;
};

/// No bound passes the optimum, and on average they reach the given share of it.
void check_bounds(Index n, double least_share,
                  const std::function<double(Trial&, Random&)>& bound) {
  constexpr Index kTrials = 60;
  Random random(n);
  double shares = 0;
  for (Index at = 0; at < kTrials; ++at) {
    Trial trial(random, n);
    const double share = bound(trial, random) / trial.optimum();
    CHECK(share <= 1);
    shares += share;
  }
  CHECK(shares / kTrials >= least_share);
}

double prove(Prover& prover) {
  for (Index round = 0; round < 8; ++round) prover.relax(80, 1);
  return prover.bound();
}

double bound_by_sample(Trial& trial, Random& random, double share_of_a_pass) {
  const Sample sample = draw_sample(trial.instance, trial.plan, 80, {}, random, trial.run);
  const Plan start =
      sample.instance.serve(positions_among(sample.columns, trial.plan.open), trial.run);
  Workspace workspace(sample.instance, start, 1e6, random, trial.run);
  Prover prover(workspace, random, trial.run);
  prove(prover);
  const SamplePrices guide{sample, prover.prices(), workspace.costs().tariff().log2_scale()};
  return bound_from_sample(trial.instance, trial.plan, guide, 1, share_of_a_pass, random, trial.run)
      .value_or(0);
}

TEST_CASE("a bound holds when few columns fit in memory") {
  check_bounds(150, 0.9, [](Trial& trial, Random& random) {
    Workspace workspace(trial.instance, trial.plan, 100, random, trial.run);
    CHECK((trial.options.candidates || !workspace.is_complete()));
    Prover prover(workspace, random, trial.run);
    prove(prover);
    prover.branch(1e7);
    return prover.bound();
  });
}

TEST_CASE("the prices of a sample bound the whole") {
  check_bounds(201, 0.7,
               [](Trial& trial, Random& random) { return bound_by_sample(trial, random, 1); });
}

TEST_CASE("a bound on moved points holds once the moves are taken off") {
  check_bounds(202, 0.3,
               [](Trial& trial, Random& random) { return bound_by_sample(trial, random, 0.6); });
}

TEST_CASE("the bounds of groups add up to one on the whole") {
  check_bounds(140, 0.2, [](Trial& trial, Random& random) {
    double bound = 0;
    bound_by_groups(trial.instance, trial.plan, 40, 1e9, random, trial.run, bound);
    return bound;
  });
}

}  // namespace
}  // namespace bwca
