// The bounds with opening costs and capacities, from a poor plan and with no search for a better
// one.
#include <doctest/doctest.h>

#include "facility/branching.hpp"
#include "facility/decomposition.hpp"
#include "facility/solver.hpp"
#include "tiny_problem.hpp"

namespace bwca::facility {
namespace {

/// The least cost of serving the points from `first` on, each from one site that has room.
double least_service(const TinyProblem& tiny, Indices open, std::vector<double>& room,
                     Index first) {
  if (first == length(tiny.table)) return 0;
  const double demand = tiny.options.demand[first];
  double least = kInfinity;
  for (const Index site : open) {
    if (room[site] < demand) continue;
    room[site] -= demand;
    const double paid = tiny.options.weights[first] * tiny.price(tiny.table[first][site]);
    least = std::min(least, paid + least_service(tiny, open, room, first + 1));
    room[site] += demand;
  }
  return least;
}

struct Priced {
  std::vector<Index> sites;
  double cost;
};

/// Every feasible set of sites, cheapest first.
std::vector<Priced> all_plans(const TinyProblem& tiny) {
  const SitingOptions& options = tiny.options;
  const Index n_fixed = length(options.fixed);
  std::vector<double> room = options.capacities;
  if (room.empty()) room.assign(tiny.table[0].size(), kInfinity);
  std::vector<Priced> plans;
  for (Index count = 0; count <= length(tiny.free_sites()); ++count) {
    if (n_fixed + count < *options.min_k || n_fixed + count > options.k) continue;
    for (const std::vector<Index>& added : subsets(tiny.free_sites(), count)) {
      const std::vector<Index> open = concat(options.fixed, added);
      const double rent = sum_of(pick(options.opening_costs, open));
      if (rent > options.budget.value_or(kInfinity)) continue;
      const double cost = least_service(tiny, open, room, 0) + (options.budget ? 0 : rent);
      if (cost < kInfinity) plans.push_back({open, cost});
    }
  }
  std::sort(plans.begin(), plans.end(),
            [](const Priced& a, const Priced& b) { return a.cost < b.cost; });
  return plans;
}

void draw_terms(Random& random, TinyProblem& tiny) {
  SitingOptions& options = tiny.options;
  options.n_outliers = 0;
  for (double& weight : options.weights) {
    weight = 1 + random.below(3);
    options.demand.push_back(1 + random.below(3));
  }
  options.min_k = one_of<Index>(random, {1, options.k});
  options.k = one_of<Index>(random, {options.k, kAnyNumber});
  const bool has_budget = random.below(3) == 0;
  const bool has_capacities = random.below(3) > 0;
  const double unit = has_budget ? 1 : std::min(tiny.some_distance(random), 1e12);
  for (Index site = 0; site < length(tiny.table[0]); ++site) {
    options.opening_costs.push_back(unit * random.below(5));
    if (has_capacities) options.capacities.push_back(2 + random.below(8));
  }
  if (has_budget) options.budget = 3 + random.below(5);
}

/// A problem with a positive optimum, whose incumbent is on its worst sites.
struct Trial {
  Trial(const TinyProblem& given, const std::vector<Priced>& solved) : tiny(given), plans(solved) {
    incumbent.offer(own(plans.back().sites), flow::kThorough, {});
    duals.multipliers.assign(instance.n() + instance.rules.size(), 0);
    duals.prices.assign(instance.m(), 0);
    std::fill_n(states.begin(), instance.n_fixed, State::open);
  }

  [[nodiscard]] std::vector<Index> own(Indices sites) const {
    return sorted_unique(pick(positions_of(instance.sites, tiny.source->n_sites()), sites));
  }

  /// Of the best plan that has this site in this state.
  [[nodiscard]] double optimum_with(Index site, State state) const {
    for (const Priced& plan : plans) {
      if (contains(plan.sites, instance.sites[site]) == (state == State::open)) return plan.cost;
    }
    return kInfinity;
  }

  const TinyProblem& tiny;
  const std::vector<Priced>& plans;
  Run run{tiny.options};
  Meter meter{run};
  Model model{*tiny.source, tiny.options, run, kInfinity};
  Instance instance{model, tiny.options, {Goal::Kind::sum, tiny.power}, run};
  PairTable table{instance,           filled(instance.n(), kInfinity),
                  iota(instance.m()), instance.m(),
                  kInfinity,          meter};
  Incumbent incumbent{instance, meter};
  Duals duals;
  std::vector<State> states = filled(instance.m(), State::free);
};

void for_each_trial(Index count, const std::function<void(Trial&, double)>& test) {
  for (Index seed = 0; seed < count; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    TinyProblem tiny(random, 5);
    tiny.power = one_of(random, {1.0, 1.0, 2.0});
    draw_terms(random, tiny);
    const std::vector<Priced> plans = all_plans(tiny);
    if (plans.empty() || plans[0].cost == 0) continue;
    Trial trial(tiny, plans);
    test(trial, plans[0].cost);
  }
}

TEST_CASE("the relaxation with site terms bounds all plans, and those with a site open or closed") {
  for (const bool is_integral : {false, true}) {
    Tally whole;
    Tally fixed;
    for_each_trial(200, [&](Trial& trial, double optimum) {
      Relaxation relaxed(trial.instance, trial.table, trial.meter);
      relaxed.is_integral = is_integral;
      relaxed.start(trial.duals, trial.states);
      relaxed.ascend(1.2 * optimum, kInfinity, 300);
      CHECK(whole.holds(relaxed.best().bound, optimum));
      relaxed.return_to_best();
      for (Index site = trial.instance.n_fixed; site < trial.instance.m(); ++site) {
        for (const State state : {State::open, State::closed}) {
          const double least = trial.optimum_with(site, state);
          if (least < kInfinity) CHECK(fixed.holds(relaxed.last().bound_with(site, state), least));
        }
      }
      std::vector<Index> ranking;
      CHECK(whole.holds(relaxed.price_all(ranking).bound, optimum));
    });
    CHECK(whole.n_tight() > 40);
    CHECK(fixed.n_tight() > 80);
  }
}

TEST_CASE("the relaxation bounds the plans that keep limits on nested regions") {
  Tally tally;
  Random random(0);
  for_each_trial(600, [&](Trial& trial, double /*optimum*/) {
    const std::vector<Index> order = random.sample(iota(trial.instance.m()), trial.instance.m());
    std::vector<RegionLimit> limits;
    for (const auto& [first, size] : {std::pair<Index, Index>{0, 4}, {0, 2}, {2, 2}}) {
      const Index least = random.below(size / 2 + 1);
      if (first < length(order) && random.below(3) > 0)
        limits.push_back({Indices(order).slice(first, size), least, least + random.below(2)});
    }
    std::vector<Priced> kept;
    for (const Priced& plan : trial.plans) {
      const auto is_kept = [&](const RegionLimit& limit) {
        const Index count = limit.sites.size() -
                            length(difference(sorted_unique(limit.sites), trial.own(plan.sites)));
        return count >= limit.min_open && count <= limit.max_open;
      };
      if (std::all_of(limits.begin(), limits.end(), is_kept)) kept.push_back(plan);
    }
    if (kept.empty()) return;
    Relaxation relaxed(trial.instance, trial.table, trial.meter);
    relaxed.start(trial.duals, trial.states, limits);
    relaxed.ascend(1.2 * kept[0].cost, kInfinity, 300);
    CHECK(tally.holds(relaxed.best().bound, kept[0].cost));
    relaxed.return_to_best();
    for (const Priced& plan : kept) {
      for (Index site = trial.instance.n_fixed; site < trial.instance.m(); ++site) {
        const State state = contains(trial.own(plan.sites), site) ? State::open : State::closed;
        CHECK(relaxed.last().bound_with(site, state) <= plan.cost * (1 + 1e-13));
      }
    }
  });
  CHECK(tally.n_tight() > 30);
}

TEST_CASE("branching on sites and regions never passes the optimum, at any stage") {
  Tally tally;
  bool has_regions = false;
  for_each_trial(400, [&](Trial& trial, double optimum) {
    Branching branching(trial.instance, trial.table, trial.incumbent,
                        {0, trial.states, std::make_shared<Duals>(trial.duals)}, trial.meter);
    has_regions = !has_regions;
    if (has_regions) branching.use_regions();
    while (branching.has_nodes()) {
      branching.run(1);
      CHECK(tally.holds(std::min(branching.bound(), trial.incumbent.plan.cost), optimum));
    }
    CHECK(trial.incumbent.plan.cost >= optimum * (1 - 1e-12));
  });
  CHECK(tally.n_tight() > 80);
}

TEST_CASE("decomposition improves a poor plan, and keeps its limits and its cost true") {
  constexpr Index kPoints = 160;
  Random random(3);
  std::vector<double> values(2 * kPoints);
  for (double& value : values) value = random.uniform();
  const PointSource<double> source({values.data(), kPoints, 2});
  SitingOptions options;
  options.k = 20;
  options.fixed = {7};
  for (Index i = 0; i < kPoints; ++i) {
    options.demand.push_back(1 + random.below(5));
    options.capacities.push_back(28 + random.below(8));
    options.opening_costs.push_back(1 + random.below(3));
  }
  options.budget = 50;
  Run run(options);
  Meter meter(run);
  const Model model(source, options, run, kInfinity);
  const Instance instance(model, options, {}, run);
  const PairTable table(instance, filled(kPoints, kInfinity), iota(kPoints), kPoints, kInfinity,
                        meter);
  Incumbent incumbent(instance, meter);
  incumbent.offer(iota(20), true);
  REQUIRE(suits_decomposition(instance, incumbent.plan));
  const double before = incumbent.plan.cost;
  const auto solve = [](const Instance& part, const Plan& start, Meter& own) {
    Solver solver(part, {}, own);
    solver.start_from(start);
    solver.improve(1e-4);
    return solver.incumbent.plan;
  };
  decompose(instance, table, solve, 1e8, incumbent, random, meter);

  const std::vector<Index> centers = pick(instance.sites, incumbent.plan.open);
  std::vector<double> room = options.capacities;
  double cost = 0;
  for (Index i = 0; i < kPoints; ++i) {
    const Index site = centers[incumbent.plan.flow.columns[i]];
    cost += std::hypot(values[2 * i] - values[2 * site], values[2 * i + 1] - values[2 * site + 1]);
    CHECK((room[site] -= options.demand[i]) >= 0);
  }
  CHECK(length(sorted_unique(centers)) == options.k);
  CHECK(contains(centers, 7));
  CHECK(sum_of(pick(options.opening_costs, centers)) <= *options.budget);
  CHECK(incumbent.plan.cost == doctest::Approx(cost));
  CHECK(cost < 0.9 * before);
}

}  // namespace
}  // namespace bwca::facility
