#include "limited/improver.hpp"

#include <algorithm>
#include <utility>

#include "assign/limited.hpp"

namespace bwca::limited {
namespace {

std::uint64_t name_of(Indices centers, const flow::Quota& quota) {
  std::uint64_t name = 0;
  for (Index j = 0; j < centers.size(); ++j) {
    const std::uint64_t limits = Random(Random(quota.lowest[j]).next() + quota.highest[j]).next();
    name += Random(limits + centers[j]).next();
  }
  return name;
}

}  // namespace

Improver::Improver(const Instance& instance, const flow::CostRule& rule, Random& random, Run& run,
                   std::function<double(const Plan&)> on_plan)
    : instance_(&instance),
      rule_(rule),
      random_(&random),
      run_(&run),
      on_plan_(std::move(on_plan)),
      recentering_(instance, rule, run) {}

void Improver::try_centers(Indices centers) {
  const flow::Quota& quota = instance_->quota;
  std::vector<Index> order = iota(quota.k);
  if (!quota.is_uniform_from(instance_->n_fixed())) {
    descend(concat(centers, {}), {});
    const Nearest nearest = instance_->source->nearest(instance_->points, centers, *run_);
    std::vector<double> loads(quota.k);
    for (Index i = 0; i < quota.n(); ++i) {
      if (nearest.labels[i] >= 0) loads[nearest.labels[i]] += quota.masses[i];
    }
    order = order_for_limits(loads, quota, instance_->n_fixed());
  }
  descend(pick(centers, order), {});
}

/// The walk may stray this far from the best plan. One cluster's share of the cost sets the scale.
double Improver::acceptable() const {
  return best_.cost * (1 + 0.08 * rule_.power / instance_->quota.k);
}

void Improver::consider(const Plan& plan) {
  if (plan.cost > acceptable()) return;
  current_ = plan;
  if (plan.cost < best_.cost) best_ = plan;
  work_ += on_plan_(plan);
}

/// Split points are far cheaper to place than whole ones, so the centers settle on those first.
void Improver::descend(std::vector<Index> centers, flow::Prices prices) {
  constexpr Index kMostRounds = 60;
  constexpr double kMostWork = 3e9;
  constexpr double kWorthwhile = 1e-4;
  const double start = work();
  const flow::Quota& quota = instance_->quota;
  Plan plan{std::move(centers), {}, std::move(prices)};
  if (current_.centers.empty()) current_ = plan;
  bool is_whole = false;
  double last = kInfinity;
  for (Index round = 0;; ++round) {
    if (!is_whole && seen_.count(name_of(plan.centers, quota)) > 0) return;
    const auto costs = costs_of(*instance_->source, instance_->points, plan.centers, rule_, *run_);
    flow::Menu menu(*costs, quota);
    plan.prices.work = 0;
    const std::optional<flow::Flow> flow = relax(menu, quota, plan.prices, *run_);
    work_ +=
        5e3 + plan.prices.work + quota.n() * (30 + quota.k * (2 + instance_->source->pair_work()));
    if (!flow) return;
    const auto goes_on = [&](double cost, Indices columns) {
      const bool gains = cost < (1 - kWorthwhile) * std::exchange(last, cost);
      return gains && round < kMostRounds && work() - start < kMostWork && !run_->out_of_time() &&
             recentering_.move(plan.centers, columns);
    };
    if (!is_whole) {
      const double cost = cost_of(menu, quota, *flow, *run_);
      if (goes_on(cost, flow->columns)) continue;
      seen_.insert(name_of(plan.centers, quota));
      if (cost > acceptable()) return;
      is_whole = true;
      last = kInfinity;
    }
    plan.allotment = make_whole(menu, quota, *flow, plan.prices, {3, flow::kQuick.repack_work, 0},
                                plan.allotment.columns, *run_);
    work_ += plan.allotment.work;
    if (!plan.allotment.exists()) return;
    plan.cost = cost_of(menu, quota, plan.allotment, *run_);
    const Plan settled = plan;
    if (!plan.allotment.is_proven && goes_on(plan.cost, plan.allotment.columns)) continue;
    return consider(settled);
  }
}

/// A site in the cluster itself, or else one near a point that pays much.
Index Improver::random_site(Index cluster) {
  const Instance& instance = *instance_;
  const std::vector<Index>& columns = current_.allotment.columns;
  if (instance.own_sites.empty() || columns.empty() || random_->below(8) == 0)
    return instance.candidates[random_->below(length(instance.candidates))];
  const bool stays = random_->below(2) == 0;
  Index chosen = -1;
  double most = -1;
  for (const Index at : random_->draws(length(columns), stays ? 4 * instance.quota.k : 3)) {
    const Index row = at / instance.quota.replicas;
    if (stays && columns[at] == cluster) return instance.own_sites[row];
    if (stays || columns[at] >= instance.quota.k) continue;
    const double distance =
        instance.source->distance(instance.points[row], current_.centers[columns[at]]);
    const double paid = instance.quota.weight(row) * rule_(distance);
    if (paid > most) chosen = instance.own_sites[row];
    most = std::max(most, paid);
  }
  return chosen;
}

void Improver::kick(double most_work, const std::function<bool()>& is_done) {
  const Instance& instance = *instance_;
  if (instance.n_new() == 0) return;
  const bool has_roles = !instance.quota.is_uniform_from(instance.n_fixed());
  const Index patience = 40 + 8 * instance.n_new() * length(instance.candidates);
  const double start = work();
  for (Index idle = 0; idle < patience && work() - start < most_work && !is_done(); ++idle) {
    run_->report("Searching within the limits", (work() - start) / most_work);
    std::vector<Index> centers = current_.centers;
    flow::Prices prices = current_.prices;
    const auto random_cluster = [&] {
      return instance.n_fixed() + random_->below(instance.n_new());
    };
    for (Index moves = 1 + random_->below(4) / 3; moves > 0; --moves) {
      const Index cluster = random_cluster();
      if (has_roles && random_->below(3) == 0)
        std::swap(centers[cluster], centers[random_cluster()]);
      const Index site = random_site(cluster);
      if (site < 0 || contains(centers, site)) continue;
      centers[cluster] = site;
    }
    work_ += 1e3;
    const double before = best_.cost;
    if (best_.centers.empty()) current_.centers = centers;
    descend(std::move(centers), std::move(prices));
    if (best_.cost < before) idle = 0;
  }
}

}  // namespace bwca::limited
