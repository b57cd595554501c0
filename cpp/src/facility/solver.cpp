#include "facility/solver.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "facility/decomposition.hpp"
#include "facility/location_allocation.hpp"
#include "facility/params.hpp"
#include "facility/reduced_mip.hpp"
#include "facility/working_set.hpp"

namespace bwca::facility {

Solver::Solver(const Instance& instance, Indices start, Meter& meter)
    : incumbent(instance, meter),
      instance_(&instance),
      meter_(&meter),
      random_(instance.model->seed),
      start_(start.begin(), start.end()) {
  if (instance.goal.kind == Goal::Kind::set_cover)
    cover_ = instance.shortfall(instance.goal.reach, meter.run());
}

double Solver::bound() const {
  const double found = std::max({instance_->constant, incumbent.rounded_up(best_bound_),
                                 branching_ ? branching_->bound() : 0});
  if (incumbent.exists()) return branching_ ? std::min(found, incumbent.plan.cost) : found;
  return found >= incumbent.cutoff() ? kInfinity : found;
}

void Solver::record() {
  if (!instance_->enough && incumbent.exists())
    meter_->run().record(incumbent.plan.cost, bound(), meter_->spent());
}

std::vector<State> Solver::root_states() const {
  std::vector<State> states(instance_->m(), State::free);
  std::fill_n(states.begin(), instance_->n_fixed, State::open);
  return states;
}

double Solver::granularity() const {
  const Instance& instance = *instance_;
  const auto is_whole = [](double cost) { return cost == std::floor(cost); };
  const auto are_whole = [&](const std::vector<double>& costs) {
    return std::all_of(costs.begin(), costs.end(), is_whole);
  };
  const std::vector<double>& opening = instance.opening_costs;
  if (cover_ && std::equal(opening.begin() + 1, opening.end(), opening.begin())) return opening[0];
  if (!are_whole(opening) || !is_whole(instance.constant)) return 0;
  if (cover_) return 1;
  if (instance.is_split || (instance.goal.is_optional() && !are_whole(instance.weights))) return 0;
  for (Index row = 0; instance.goal.pays_distance() && row < instance.n(); ++row) {
    if (!table_.has_all_sites || table_.caps[row] < kInfinity) return 0;
    for (const Entry& entry : table_.row(row)) {
      if (!is_whole(entry.cost)) return 0;
    }
  }
  return 1;
}

void Solver::start_from(const Plan& plan) {
  incumbent.adopt(plan);
  table_ = first_table(*instance_, plan.open, {}, random_, *meter_);
  incumbent.granularity = granularity();
  record();
}

/// The prices of a plan's capacities can be far above those of the LP, and are then a poor start.
void Solver::start_ascent() {
  duals_ = first_duals(*instance_, table_, incumbent, true);
  relaxation_.start(duals_, root_states());
  if (!instance_->is_capacitated || is_part_) return;
  const Duals priced = relaxation_.best();
  duals_ = first_duals(*instance_, table_, incumbent, false);
  relaxation_.start(duals_, root_states());
  if (priced.bound >= relaxation_.best().bound) relaxation_.start(duals_ = priced, root_states());
}

/// Notes the bound over all sites, where the table lacks some. Returns those worth storing.
std::vector<Index> Solver::price_sites() {
  std::vector<Index> preferred;
  const auto multipliers = duals_.multipliers.begin();
  if (table_.has_all_sites) return preferred;
  if (!can_price(*instance_, {multipliers, multipliers + instance_->n()}, meter_->run()))
    return random_.sample(iota(instance_->m()), length(table_.sites) / 2);
  note(relaxation_.price_all(preferred));
  record();
  return preferred;
}

void Solver::note(const Duals& duals) {
  best_bound_ = std::max(best_bound_, duals.bound);
  if (!duals.is_integral && duals.bound > certified_.bound) certified_ = duals;
}

void Solver::raise_bound(double max_work, Index max_steps) {
  constexpr Index kStepsAtOnce = 24;
  const double end = meter_->spent() + max_work;
  for (Index done = 0; done < max_steps && meter_->spent() < end; done += kStepsAtOnce) {
    meter_->run().report("Proving a bound", 1 - (end - meter_->spent()) / max_work);
    const double cutoff = table_.has_all_sites ? incumbent.cutoff() : incumbent.upper();
    relaxation_.ascend(incumbent.upper() * (1 + 1e-4), cutoff, kStepsAtOnce);
    duals_ = relaxation_.best();
    if (table_.has_all_sites) note(duals_);
    if (relaxation_.has_converged() || duals_.bound >= cutoff) break;
  }
  record();
}

void Solver::take_turns(double effort) {
  const Instance& instance = *instance_;
  if (duals_.multipliers.empty()) start_ascent();
  // A priced round takes a pass over all sites, however little else it does.
  const Index priced_rounds = std::clamp(2 * effort, 0.25, 1.0) * kParams.priced_rounds;
  const Index rounds = is_part_ ? 2 : table_.has_all_sites ? kParams.rounds : priced_rounds;
  bool searches = true;
  for (Index round = 0; round < rounds && !is_done(); ++round) {
    // Branching needs all sites. Without it, the last rounds take whole points for a better bound.
    relaxation_.is_integral =
        !table_.has_all_sites && instance.is_capacitated && 4 * round >= 3 * rounds;
    raise_bound(std::max(effort, 0.02) * kParams.bound_work / rounds,
                kParams.steps_per_round * (table_.has_all_sites ? 1 + round : 1));
    std::vector<Index> preferred = price_sites();
    if (is_done()) break;
    // The sites that the relaxation opens most often make a start.
    const std::vector<double>& shares = relaxation_.shares();
    std::vector<Index> order = table_.sites;
    std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) {
      return std::pair(a < instance.n_fixed, shares[a]) >
             std::pair(b < instance.n_fixed, shares[b]);
    });
    const Index count =
        std::clamp<Index>(std::lround(sum_of(shares)), instance.min_open, instance.max_open);
    // Tighter multipliers make better starts, so the later rounds get more of the work.
    const std::vector<Index> start = sorted_unique(Indices(order).slice(0, count));
    const double before = incumbent.plan.cost;
    if (searches) {
      search(start, effort * 2 * (round + 0.5) / rounds / rounds);
      searches = round == 0 || !has_expensive_steps() || incumbent.plan.cost < before;
    } else {
      incumbent.offer(start);
    }

    const Span<double> multipliers = Span(duals_.multipliers).slice(0, instance.n());
    const Indices kept = Indices(order).slice(0, std::min(4 * count, length(order) / 3));
    if (!table_.has_all_sites) preferred = concat(concat(kept, preferred), order);
    if (round + 1 < rounds &&
        refresh(table_, instance, incumbent.plan.open, multipliers, preferred, *meter_))
      relaxation_.start(duals_, root_states());
  }
}

void Solver::relax(double effort) {
  start_ascent();
  raise_bound(effort * kParams.bound_work, kParams.rounds * kParams.steps_per_round);
  price_sites();
}

/// With few sites for its points, each step reads many pairs, and there are few plans to find.
bool Solver::has_expensive_steps() const {
  return table_.has_all_sites && incumbent.exists() && !instance_->enough &&
         instance_->n() > kParams.many_points_per_site * instance_->m();
}

bool Solver::suits_regions() const {
  return incumbent.exists() && suits_location_allocation(*instance_, length(incumbent.plan.open)) &&
         instance_->m() <= kParams.max_grouped_sites &&
         bound() < incumbent.plan.cost * (1 - kParams.min_regional_gap);
}

void Solver::branch(double max_work) {
  if (!branching_) {
    branching_.emplace(*instance_, table_, incumbent,
                       Node{best_bound_, root_states(), std::make_shared<Duals>(duals_)}, *meter_);
    if (suits_regions()) branching_->use_regions();
  }
  constexpr Index kShares = 4;
  for (Index share = 0; share < kShares && branching_->has_nodes() && !is_done(); ++share) {
    const double gap = incumbent.plan.cost - bound();
    branching_->run(max_work / kShares);
    if (!is_part_) incumbent.polish(2);
    record();
    const bool has_paid = incumbent.plan.cost - bound() <= (1 - kParams.min_gap_closed) * gap;
    if (!has_paid && !is_proving_ && has_expensive_steps()) return;
  }
}

void Solver::improve(double effort) {
  const bool is_whole = instance_->has_whole_loads();
  meter_->run().within_time([&] {
    if (!has_taken_turns_ && cover_ && instance_->is_capacitated && incumbent.exists())
      drop_spare_sites(meter_->spent() + effort * kParams.flow_search_work / 4);
    if (!std::exchange(has_taken_turns_, true) || !table_.has_all_sites) {
      take_turns(effort);
    } else if (!is_done() && incumbent.exists()) {
      search(std::vector<Index>(incumbent.plan.open), effort);
    }
    if (is_done()) return;
    const bool is_decomposed = !is_part_ && suits_decomposition(*instance_, incumbent.plan);
    if (is_decomposed) decompose(effort);
    const double share = is_decomposed ? 1 : is_whole ? 3 : 1;
    if (table_.has_all_sites && !is_done()) branch(effort * kParams.branching_work * share);
    if (!is_done() && !is_part_) incumbent.polish(1 + effort * kParams.polished);
  });
  record();
}

std::optional<ReducedMip> Solver::next_mip(bool limits_work) {
  record();
  const bool is_ready = meter_->run().within_time([&] {
    if (is_done() || limits_work || std::exchange(is_proving_, true)) return;
    if (!table_.has_all_sites)
      table_ = {*instance_, table_.caps, iota(instance_->m()), instance_->m(), kInfinity, *meter_};
    // A MIP solver's cuts and heuristics suit covers, but its LPs are slow on sums.
    const bool is_sum = instance_->goal.kind == Goal::Kind::sum;
    branch(kParams.branching_work * (is_sum ? kParams.exact_branching : 0.1));
  });
  if (!is_ready || !branching_ || is_done()) return std::nullopt;
  return reduced_mip(*instance_, *branching_, incumbent, limits_work, *meter_);
}

}  // namespace bwca::facility
