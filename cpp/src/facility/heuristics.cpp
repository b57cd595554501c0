// The steps of the Solver that find plans.

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/ranking.hpp"
#include "facility/annealing.hpp"
#include "facility/decomposition.hpp"
#include "facility/greedy.hpp"
#include "facility/location_allocation.hpp"
#include "facility/params.hpp"
#include "facility/solver.hpp"
#include "facility/tabu_search.hpp"
#include "facility/working_set.hpp"

namespace bwca::facility {
namespace {

/// Under a budget alone, a site's gain counts for what it takes of that.
Span<double> greedy_prices(const Instance& instance) {
  if (instance.goal.kind == Goal::Kind::set_cover) return instance.opening_costs;
  const bool has_budget =
      !instance.rules.empty() && instance.rules[0].kind == SiteRule::Kind::budget;
  return has_budget && instance.min_open < instance.max_open ? instance.rules[0].coefficients
                                                             : Span<double>();
}

double gain_of(Column column, Span<double> penalties, Index replicas) {
  double gain = 0;
  for (const auto [row, cost] : column) gain += std::max(0.0, penalties[row] / replicas - cost);
  return gain;
}

}  // namespace

Span<double> Solver::annealing_prices() const {
  return cover_ ? instance_->opening_costs : Span<double>();
}

/// What the heuristics charge a row that is not served.
std::vector<double> Solver::penalties() const {
  const Instance& instance = searched();
  if (instance.goal.is_optional()) return instance.weights;
  double most = incumbent.plan.cost;
  if (!incumbent.exists()) {
    most = sum_of(instance.opening_costs) + 1e-200;
    for (Index row = 0; row < instance.n(); ++row)
      most += table_.row(row).empty() ? 0 : table_.row(row).end()[-1].cost;
  }
  const bool can_open_any = incumbent.exists() && instance.max_open == instance.m() &&
                            instance.rules.empty() && instance.replicas == 1;
  std::vector<double> found(instance.n());
  for (Index row = 0; row < instance.n(); ++row) {
    found[row] = instance.replicas * std::min(2 * most, table_.caps[row]);
    // No point pays more than a site of its own would cost, and smaller penalties let
    // annealing pass through plans with unserved points.
    for (const auto [site, cost] : can_open_any ? table_.row(row) : Span<Entry>()) {
      if (cost >= found[row]) break;
      found[row] =
          std::min(found[row], (cost + instance.opening_costs[site]) * (1 + 1e-6) + 1e-9 * most);
    }
    if (instance.may_leave(row))
      found[row] = std::min(found[row], duals_.outlier_rate * instance.weights[row]);
  }
  return found;
}

std::vector<Index> Solver::descend(Indices start) {
  const std::vector<double> unserved = penalties();
  Annealing search(searched(), table_, unserved, annealing_prices(), kInfinity, start, *meter_);
  return search.run(0, 0, random_);
}

bool Solver::start() {
  const Instance& view = searched();
  Run& run = meter_->run();
  run.report("Finding a first plan", 0);
  if (!start_.empty()) incumbent.offer(start_);
  const std::vector<Index> reference =
      start_.empty() ? random_sites(*instance_, random_, *meter_) : start_;
  table_ = first_table(*instance_, reference, {}, random_, *meter_);
  const std::vector<double> unserved = penalties();
  const Span<double> prices = greedy_prices(*instance_);
  std::vector<double> gains(view.m());
  GreedyPlan first;
  // A search on the radius makes many starts, so under a time limit they keep to the stored sites.
  const bool reads_all = view.goal.is_optional() && (start_.empty() || !run.has_time_limit());
  if (!table_.has_all_sites && reads_all && can_price(view, table_.caps, run)) {
    const std::vector<Index> all = iota(view.m());
    const ColumnSearch search(view, table_.caps, all, run);
    search.for_each(*meter_, [&](Index site, Column column) {
      gains[site] = gain_of(column, unserved, view.replicas);
    });
    const auto read = [&](Index site, const auto& use) {
      meter_->charge(search.visit(site, 1, use));
    };
    first = greedy(view, unserved, prices, all, gains, read, run);
    table_ = first_table(*instance_, first.open, {}, random_, *meter_);
  } else {
    for (const Index site : table_.sites)
      gains[site] = gain_of(table_.column(site), unserved, view.replicas);
    const auto read = [&](Index site, const auto& use) { use(site, table_.column(site)); };
    first = greedy(view, unserved, prices, table_.sites, pick(gains, table_.sites), read, run);
    meter_->charge(10.0 * table_.n_pairs());
  }
  incumbent.granularity = granularity();
  incumbent.offer(first.open, kParams.first_repair, first.columns);
  if (!incumbent.exists() || !run.out_of_time()) incumbent.offer(descend(first.open));
  if (!incumbent.exists()) incumbent.polish(1);
  record();
  return incumbent.exists();
}

/// Half of the chains start from the incumbent, and the others from the given sites.
void Solver::anneal(Indices start, double effort) {
  const auto n_sites = static_cast<double>(table_.sites.size());
  const double each = 60 + 3.0 * table_.n_pairs() / n_sites + 3.0 * length(incumbent.plan.open);
  // A wide gap is a sign of many deep local optima.
  const double sweeps =
      kParams.sweeps * std::clamp(100 * (1 - bound() / incumbent.upper()), 1.0, 20.0);
  const double moves = effort * std::min(kParams.annealing_work / each,
                                         sweeps * n_sites * std::min(1.0, n_sites / 100));
  const Index n_chains = std::clamp<Index>(moves / n_sites / 150, 2, Counts::kThreads);
  const std::vector<double> unserved = penalties();
  std::vector<std::vector<Index>> found(n_chains);
  const std::uint64_t seed = random_.next();
  meter_->run().report("Annealing", 0);
  meter_->run().to_the_end([&] {
    meter_->fork(n_chains, moves * each, [&](Index chain, Meter& meter) {
      Random random(seed + chain);
      const bool is_fresh = chain % 2 == 1 || !incumbent.exists();
      const double temperature = kParams.first_temperature * std::exp2(3 * random.uniform() - 1) *
                                 std::min(1.0, 0.2 + moves / n_chains / n_sites / 100);
      found[chain] = Annealing(searched(), table_, unserved, annealing_prices(),
                               incumbent.plan.cost, is_fresh ? start : incumbent.plan.open, meter)
                         .run(temperature, moves / n_chains, random);
    });
    for (const std::vector<Index>& open : found) incumbent.offer(open);
  });
}

/// Tries to do without each site in turn, from the least load for its cost, until the work `end`.
void Solver::drop_spare_sites(double end) {
  const Instance& instance = *instance_;
  const std::vector<Index> open = incumbent.plan.open;
  std::vector<double> loads(open.size() + instance.replicas);
  for (Index at = 0; at < length(incumbent.plan.flow.columns); ++at)
    loads[incumbent.plan.flow.columns[at]] += instance.demands[at / instance.replicas];
  loads.resize(open.size());
  for (Index j = 0; j < length(open); ++j) loads[j] /= instance.opening_costs[open[j]] + 1e-200;
  for (const Index site : pick(open, lowest_first(loads, length(open)))) {
    if (meter_->spent() >= end || is_done()) return;
    if (site >= instance.n_fixed) incumbent.offer(difference(incumbent.plan.open, {&site, 1}));
  }
}

/// Looks for sites that cost less and still serve enough.
void Solver::cheapen_cover(double effort) {
  const double end = meter_->spent() + effort * kParams.flow_search_work;
  drop_spare_sites(end);
  while (meter_->spent() < end && !is_done()) {
    Instance cheaper = *cover_;
    cheaper.rules.push_back(
        {SiteRule::Kind::budget, -1, instance_->opening_costs, incumbent.plan.cost * (1 - 1e-9)});
    const std::vector<Index> start =
        Annealing(cheaper, table_, cheaper.weights, {}, kInfinity, incumbent.plan.open, *meter_)
            .run(0, 0, random_);
    if (start.empty()) return;
    Incumbent trial(cheaper, *meter_);
    tabu_search(cheaper, table_, start, 20, end - meter_->spent(), trial, random_, *meter_);
    trial.polish(1);
    const double before = incumbent.plan.cost;
    if (trial.is_enough()) incumbent.offer(trial.plan.open, flow::kQuick, trial.plan.flow.columns);
    if (incumbent.plan.cost >= before) return;
  }
}

void Solver::decompose(double effort) {
  const auto solve = [](const Instance& part, const Plan& start, Meter& meter) {
    Solver solver(part, {}, meter);
    solver.is_part_ = true;
    solver.start_from(start);
    solver.improve(kParams.part_effort);
    return solver.incumbent.plan;
  };
  const double gap = 1 - bound() / incumbent.plan.cost;
  const double work = std::clamp(kParams.decomposition_work_per_row * instance_->n(),
                                 kParams.min_decomposition_work, kParams.max_decomposition_work) *
                      std::clamp(gap / kParams.usual_decomposed_gap, 0.05, 2.0);
  facility::decompose(*instance_, table_, solve, effort * work, incumbent, random_, *meter_);
  record();
}

void Solver::search(Indices start, double effort) {
  const Instance& instance = *instance_;
  if (instance.max_open == instance.n_fixed) return incumbent.polish(1);
  const std::vector<Index> given(start.begin(), start.end());
  const double pairs = 1.0 * instance.n() * start.size();
  if (!instance.is_capacitated || pairs <= kParams.max_polished_pairs) incumbent.offer(given);
  // One move changes little of a plan with many clusters, and its flow is the whole plan's.
  if (pairs > kParams.max_tabu_pairs && !is_part_ && suits_decomposition(instance, incumbent.plan))
    return;
  if (!instance.is_capacitated || cover_ || !incumbent.exists()) anneal(start, effort);
  if (instance.is_capacitated && cover_ && incumbent.exists()) cheapen_cover(effort);
  if (instance.is_capacitated && !cover_) {
    double work = effort * kParams.flow_search_work / 2;
    const auto patience = static_cast<Index>(effort * std::min<Index>(200, 2 * instance.m()));
    std::vector<Index> fresh = instance.allows(start) ? given : descend(start);
    if (suits_location_allocation(instance, start.size())) {
      for (const std::vector<Index>& open : {std::exchange(fresh, {}), incumbent.plan.open})
        location_allocation(instance, table_, open, 0.7 * work, incumbent, random_, *meter_);
      work /= 2;
    }
    if (!fresh.empty())
      tabu_search(instance, table_, fresh, patience, work, incumbent, random_, *meter_);
    if (incumbent.exists() && !is_done()) {
      tabu_search(instance, table_, incumbent.plan.open, patience, work, incumbent, random_,
                  *meter_);
    }
  }
  if (!is_part_) incumbent.polish(1);
  record();
}

}  // namespace bwca::facility
