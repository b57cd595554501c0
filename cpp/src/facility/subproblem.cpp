#include "facility/subproblem.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "core/ranking.hpp"
#include "facility/params.hpp"

namespace bwca::facility {
namespace {

constexpr Index kMaxKnapsackSteps = 3000;
constexpr double kWiderRoom = 1 + 1e-12;  // so that rounding turns no item away

/// Keeps only the items of the best 0-1 knapsack, and returns their profit. Returns nothing, and
/// keeps all, if that takes too long.
std::optional<double> keep_best_whole(std::vector<KnapsackItem>& items, double room, double& work) {
  std::sort(items.begin(), items.end(), [](const KnapsackItem& a, const KnapsackItem& b) {
    return a.ratio > b.ratio || (a.ratio == b.ratio && a.id < b.id);
  });
  const WholeKnapsack found = solve_knapsack(items, room * kWiderRoom, kMaxKnapsackSteps);
  work += 200 + 30.0 * length(items) + 5.0 * found.steps;
  if (!found.is_proven) return std::nullopt;
  double profit = 0;
  for (Index at = 0; at < length(found.taken); ++at) {
    items[at] = items[found.taken[at]];
    profit += items[at].ratio * items[at].size;
  }
  items.resize(found.taken.size());
  return profit;
}

}  // namespace

Subproblem::Subproblem(const Instance& instance, const PairTable& table, Meter& meter)
    : instance_(&instance),
      table_(&table),
      meter_(&meter),
      n_(instance.n()),
      savings_(instance.m()),
      linear_savings_(instance.m()),
      values_(instance.m()),
      taken_(instance.m()),
      is_solved_(instance.m()),
      served_(instance.m()) {}

void Subproblem::restrict_to(std::vector<State> states, std::vector<RegionLimit> limits) {
  const Instance& instance = *instance_;
  states_ = std::move(states);
  limits_ = std::move(limits);
  std::stable_sort(limits_.begin(), limits_.end(), [](const RegionLimit& a, const RegionLimit& b) {
    return a.sites.size() < b.sites.size();
  });
  solves_first_rule_ = limits_.empty() && !instance.rules.empty() && instance.rules[0].group < 0 &&
                       !instance.rules[0].is_search_only && instance.max_open == instance.m() &&
                       instance.min_open <= std::max(instance.replicas, instance.n_fixed);
}

/// With any price μ, a site saves at most Σᵢ max(0, λᵢ − cᵢⱼ − μ qᵢ) + μ Uⱼ. Rows are sorted, so
/// only the pairs with cᵢⱼ < λᵢ are read.
void Subproblem::estimate_savings() {
  const Instance& instance = *instance_;
  const Index m = instance.m();
  const Index n_tasks = std::clamp<Index>(table_->n_pairs() / (400'000 + 20 * m), 1, 16);
  std::vector<double> sums(n_tasks * m);
  std::vector<double> work(n_tasks);
  const auto add_up = [&](Index task) {
    double* own = &sums[task * m];
    const double* prices = duals.prices.data();
    Index count = 0;
    for (Index row = task * n_ / n_tasks; row < (task + 1) * n_ / n_tasks; ++row) {
      const double multiplier = duals.multipliers[row];
      const double demand = instance.is_capacitated ? instance.demands[row] : 0;
      for (const auto [site, cost] : table_->row(row)) {
        if (cost >= multiplier) break;
        own[site] += demand > 0 ? std::max(0.0, multiplier - cost - prices[site] * demand)
                                : multiplier - cost;
        ++count;
      }
    }
    work[task] = 1.5 * count;
  };
  n_tasks > 1 ? meter_->run().parallel_for(n_tasks, table_->n_pairs(), add_up) : add_up(0);
  for (const Index site : live_) {
    double sum = duals.prices[site] * instance.capacities[site];
    for (Index task = 0; task < n_tasks; ++task) sum += sums[task * m + site];
    savings_[site] = linear_savings_[site] = sum;
    is_solved_[site] = 0;
  }
  meter_->spend(sum_of(work) + 25.0 * n_ + 10.0 * length(live_) + m, n_tasks);
}

/// Sets the site's price and savings to the optimal ones. Returns the work.
double Subproblem::solve_site(Index site, Column column, Served& served) {
  const Instance& instance = *instance_;
  std::vector<KnapsackItem>& items = served.items;
  const double room = instance.is_capacitated ? instance.capacities[site] : kInfinity;
  const bool is_whole = duals.is_integral && !instance.is_split;
  items.clear();
  served.last_share = 1;
  double load = 0;
  double total = 0;
  for (const auto [row, cost] : column) {
    const double profit = duals.multipliers[row] - cost;
    if (profit <= 0) continue;
    const double size = std::max(instance.demands[row], kLeastDemand);
    items.push_back({profit / size, size, row});
    load += size;
    total += profit;
  }
  double work = 1.5 * column.size() + (load <= room ? 4.0 : 40.0) * length(items);
  duals.prices[site] = 0;
  savings_[site] = linear_savings_[site] = total;
  if (load <= room * kWiderRoom + 1e-9) return work;
  const KnapsackSplit split = fill_knapsack(items, room + 1e-20);
  total = split.ratio * (room + 1e-20);
  for (const KnapsackItem& item : items)
    total += std::max(0.0, item.ratio - split.ratio) * item.size;
  duals.prices[site] = split.ratio;
  savings_[site] = linear_savings_[site] = total;
  if (is_whole && split.n_whole <= kParams.max_whole_items && split.share > 1e-12) {
    std::vector<KnapsackItem> whole = items;
    if (const auto profit = keep_best_whole(whole, room + 1e-20, work)) {
      savings_[site] = *profit;
      items = std::move(whole);
      return work;
    }
  }
  items.resize(std::min(length(items), split.n_whole + 1));
  served.last_share = split.share;
  return work;
}

/// Opens each region's best free sites up to its lower limit, and closes its worst beyond the upper
/// one. From the inside out, that is optimal for nested regions. False if a limit cannot be kept.
bool Subproblem::keep_region_limits(std::vector<State>& settled) const {
  for (const RegionLimit& limit : limits_) {
    std::vector<Index> free;
    Index n_open = 0;
    for (const Index site : limit.sites) {
      n_open += static_cast<Index>(settled[site] == State::open);
      if (settled[site] == State::free) free.push_back(site);
    }
    if (n_open > limit.max_open || n_open + length(free) < limit.min_open) return false;
    std::sort(free.begin(), free.end(), [&](Index a, Index b) { return is_better(a, b); });
    for (Index at = 0; at < length(free); ++at) {
      if (n_open + at < limit.min_open) settled[free[at]] = State::open;
      if (n_open + at >= limit.max_open) settled[free[at]] = State::closed;
    }
    meter_->charge(40.0 * length(free));
  }
  return true;
}

/// Takes the sites of least value, as many as lower the sum and the counts allow.
double Subproblem::select_by_count() {
  std::vector<State> settled = states_;
  if (!keep_region_limits(settled)) return kInfinity;
  std::vector<Index> free;
  Index n_open = 0;
  Index n_gaining = 0;
  for (const Index site : live_) {
    taken_[site] = settled[site] == State::open ? 1 : 0;
    n_open += static_cast<Index>(settled[site] == State::open);
    if (settled[site] != State::free) continue;
    free.push_back(site);
    n_gaining += static_cast<Index>(values_[site] < 0);
  }
  const Index least = std::max<Index>(0, instance_->min_open - n_open);
  const Index most = std::min(length(free), instance_->max_open - n_open);
  if (least > most) return kInfinity;
  const Index count = std::clamp(n_gaining, least, most);
  std::nth_element(free.begin(), free.begin() + count, free.end(),
                   [&](Index a, Index b) { return is_better(a, b); });
  for (const Index site : Indices(free).slice(0, count)) taken_[site] = 1;
  displaced_ = n_open + count < instance_->max_open ? 0 : -kInfinity;
  replacing_ = n_open + count > instance_->min_open ? 0 : kInfinity;
  double total = 0;
  for (const Index site : live_) {
    total += taken_[site] > 0 ? values_[site] : 0;
    if (states_[site] != State::free) continue;
    if (taken_[site] > 0) displaced_ = std::max(displaced_, values_[site]);
    if (taken_[site] == 0) replacing_ = std::min(replacing_, values_[site]);
  }
  return linear_bound_ = total;
}

/// A site with a negative coefficient is complemented: it starts open, and its item closes it.
double Subproblem::select_by_knapsack() {
  const SiteRule& rule = instance_->rules[0];
  std::vector<KnapsackItem> items;
  double room = rule.limit;
  double total = 0;
  for (const Index site : live_) {
    const double size = rule.coefficients[site];
    const bool is_free = states_[site] == State::free;
    const bool is_taken = !is_free || size < 0 || (size == 0 && values_[site] < 0);
    taken_[site] = is_taken ? 1 : 0;
    room -= is_taken ? size : 0;
    total += is_taken ? values_[site] : 0;
    if (is_free && values_[site] * size < 0)
      items.push_back({std::abs(values_[site] / size), std::abs(size), site});
  }
  room += 1e-13 * std::abs(rule.limit);
  if (room < 0) return kInfinity;
  const KnapsackSplit split = fill_knapsack(items, room);
  duals.multipliers[n_] = split.ratio;
  linear_bound_ = -split.ratio * rule.limit * (1 + (rule.limit > 0 ? 1e-13 : -1e-13));
  for (const Index site : live_) {
    values_[site] += split.ratio * rule.coefficients[site];
    linear_bound_ += states_[site] == State::open ? values_[site] : std::min(0.0, values_[site]);
  }
  displaced_ = replacing_ = 0;
  const auto flip = [&](Index site, double share) {
    taken_[site] = std::abs(taken_[site] - share);
  };
  if (duals.is_integral && split.n_whole < length(items)) {
    std::vector<KnapsackItem> whole = items;
    double work = 0;
    const auto profit = keep_best_whole(whole, room, work);
    meter_->charge(work);
    if (profit) {
      for (const KnapsackItem& item : whole) flip(item.id, 1);
      return total - *profit - 1e-15 * length(live_) * (std::abs(total) + *profit);
    }
  }
  for (Index at = 0; at < length(items) && at <= split.n_whole; ++at)
    flip(items[at].id, at < split.n_whole ? 1 : split.share);
  return linear_bound_;
}

/// L from the savings, less its rounding.
double Subproblem::select() {
  const Instance& instance = *instance_;
  if (solves_first_rule_) duals.multipliers[n_] = 0;
  const Span<double> rule_multipliers = Span(duals.multipliers).slice(n_, length(instance.rules));
  for (const Index site : live_) values_[site] = instance.opening_costs[site] - savings_[site];
  double size = instance.replicas * sum_of(Span(duals.multipliers).slice(0, n_));
  const double for_outliers = instance.outliers > 0 ? duals.outlier_rate * instance.outliers : 0;
  double base = instance.constant + size - for_outliers;
  for (Index t = 0; t < rule_multipliers.size(); ++t) {
    const SiteRule& rule = instance.rules[t];
    if (rule_multipliers[t] == 0) continue;
    base -= rule_multipliers[t] * rule.limit;
    for (const Index site : live_) values_[site] += rule_multipliers[t] * rule.coefficients[site];
  }
  const double total = solves_first_rule_ ? select_by_knapsack() : select_by_count();
  meter_->charge(3.0 * n_ + 20.0 * length(live_));
  if (total == kInfinity) return linear_bound_ = kInfinity;
  size += instance.constant + for_outliers;
  for (Index t = 0; t < rule_multipliers.size(); ++t)
    size += 2 * rule_multipliers[t] * (std::abs(instance.rules[t].limit) + 1e-300);
  for (const Index site : live_)
    size += taken_[site] > 0 ? savings_[site] + std::abs(values_[site]) : 0;
  margin_ = 4e-16 * (8 + n_ + length(live_)) * size;
  linear_bound_ += base - margin_;
  return base + total - margin_;
}

void Subproblem::solve(std::vector<double>& subgradient) {
  const Instance& instance = *instance_;
  live_.clear();
  for (const Index site : table_->sites) {
    if (states_[site] != State::closed) live_.push_back(site);
  }
  taken_.assign(taken_.size(), 0);
  estimate_savings();
  // Solving a site's knapsack can only raise its value, so only those that open need it.
  for (bool is_settled = false; !is_settled;) {
    duals.bound = select();
    is_settled = true;
    for (const Index site : live_) {
      if (taken_[site] == 0 || is_solved_[site] != 0) continue;
      is_solved_[site] = 1;
      meter_->charge(solve_site(site, table_->column(site), served_[site]));
      is_settled = !instance.is_capacitated;
    }
  }
  subgradient.assign(n_, instance.replicas);
  for (const SiteRule& rule : instance.rules) subgradient.push_back(-rule.limit);
  for (const Index site : live_) {
    if (taken_[site] == 0) continue;
    const Served& served = served_[site];
    for (const KnapsackItem& item : served.items)
      subgradient[item.id] -=
          taken_[site] * (&item == &served.items.back() ? served.last_share : 1);
    for (Index t = 0; t < length(instance.rules); ++t)
      subgradient[n_ + t] += taken_[site] * instance.rules[t].coefficients[site];
  }
  if (solves_first_rule_) subgradient[n_] = 0;
}

std::vector<Index> Subproblem::chosen() const {
  std::vector<Index> open;
  std::copy_if(live_.begin(), live_.end(), std::back_inserter(open),
               [&](Index site) { return taken_[site] > 0; });
  return open;
}

double Subproblem::bound_with(Index site, State state) const {
  const double more =
      state == State::open ? values_[site] - displaced_ : replacing_ - values_[site];
  return linear_bound_ + std::max(0.0, more * (1 - 1e-9) - 2 * margin_);
}

double Subproblem::bound_with(Index row, Index site, double cost) const {
  const double opened =
      states_[site] == State::free ? bound_with(site, State::open) : linear_bound_;
  const double reduced =
      cost - duals.multipliers[row] + duals.prices[site] * instance_->demands[row];
  const double more = reduced - (linear_savings_[site] - savings_[site]);
  return opened + std::max(0.0, more * (1 - 1e-9) - 2 * margin_);
}

Duals Subproblem::price_all(std::vector<Index>& ranking) {
  const Instance& instance = *instance_;
  live_ = iota(instance.m());
  const std::vector<State> kept = std::exchange(states_, filled(instance.m(), State::free));
  std::fill_n(states_.begin(), instance.n_fixed, State::open);
  const ColumnSearch search(instance, {duals.multipliers.begin(), duals.multipliers.begin() + n_},
                            live_, meter_->run());
  search.for_each(*meter_, [this](Index site, Column column) {
    thread_local Served served;
    solve_site(site, column, served);
  });

  // savings(tλ) ≤ t savings(λ) for t ≤ 1, so scaling needs no further pass.
  Duals best = duals;
  best.bound = select();
  best.multipliers = duals.multipliers;
  const std::vector<Index> order = lowest_first(values_, instance.m());
  double cut = 1e-3;
  while (cut < 1) {
    for (auto* values : {&duals.multipliers, &duals.prices, &savings_}) {
      for (double& value : *values) value *= 1 - cut;
    }
    duals.outlier_rate *= 1 - cut;
    duals.bound = select();
    if (duals.bound <= best.bound) break;
    best = duals;
    cut *= 1.3;
  }
  states_ = kept;

  // The best sites overall lie close together, so each row names its own best (Caprara, Fischetti
  // and Toth 1999).
  const std::vector<Index> ranks = positions_of(order, instance.m());
  std::vector<std::atomic<Index>> named(n_);
  for (auto& rank : named) rank.store(instance.m(), std::memory_order_relaxed);
  search.for_each(*meter_, [&](Index site, Column column) {
    for (const Entry& entry : column) {
      std::atomic<Index>& rank = named[entry.other];
      for (Index seen = rank.load(std::memory_order_relaxed);
           ranks[site] < seen && !rank.compare_exchange_weak(seen, ranks[site]);) {
      }
    }
  });
  std::vector<Index> found = sorted_unique(std::vector<Index>(named.begin(), named.end()));
  if (found.back() == instance.m()) found.pop_back();
  ranking = pick(order, found);
  return best;
}

}  // namespace bwca::facility
