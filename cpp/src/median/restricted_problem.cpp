#include "median/restricted_problem.hpp"

#include <algorithm>
#include <mutex>

#include "core/check.hpp"
#include "core/memory.hpp"
#include "core/ranking.hpp"
#include "median/crossover.hpp"
#include "median/params.hpp"
#include "median/passes.hpp"

namespace bwca::median {
namespace {

/// A sweep that saves a smaller share of the cost is not repeated until the end.
constexpr double kRough = 1e-3;

/// Where a sweep leads. Its tables are freed before the plan is checked, which takes as many.
std::vector<Index> swept(const CappedCosts& costs, Indices open, Index exchange_size,
                         Meter& meter) {
  SwapSearch search(costs, open, meter);
  exchange_size > 1 ? search.descend_by_exchanges(exchange_size)
                    : static_cast<void>(search.sweep());
  return search.open();
}

}  // namespace

RestrictedProblem::RestrictedProblem(const Instance& instance, const Plan& start, double max_pairs,
                                     Random& random, Meter& meter)
    : instance_(&instance), random_(&random), meter_(&meter), max_pairs_(max_pairs) {
  build(start);
}

void RestrictedProblem::build(const Plan& start) {
  constexpr Index kFewPairs = 4096;
  constexpr Index kSample = 24;
  const Instance& instance = *instance_;
  run_->report("Reading distances", 0);
  cost_scale_ = std::make_unique<CostScale>(instance, start);
  best_ = start.open;
  best_cost_ = cost_scale_->total(start);
  const bool is_tiny = instance.n() * instance.m() <= kFewPairs;
  costs_ = std::make_unique<CappedCosts>(
      instance, *cost_scale_,
      fallbacks(iota(instance.n()), best_, is_tiny ? instance.k + 1 : 2).caps);
  if (best_cost_ == 0) return;
  if (static_cast<double>(instance.n()) * instance.m() > max_pairs_) {
    costs_->load(random_->sample(iota(instance.m()), kSample), *run_);
  }
  const Index room = capacity();
  const Index count = room >= instance.m() ? room : std::min(room / 2, 4 * instance.k);
  const double pairs =
      static_cast<double>(costs_->n_pairs()) / kSample * std::min(room, instance.m());
  require_memory(12 * pairs, "the search for " + std::to_string(instance.k) + " centers",
                 "use fewer points or candidates");
  costs_->load(concat(best_, random_->sample(iota(instance.m()), count)), *run_);
}

Index RestrictedProblem::capacity() const {
  const double per_column =
      (costs_->n_pairs() + 1.0) / std::max<Index>(1, length(costs_->loaded()));
  return std::max(4 * instance_->k + 32, static_cast<Index>(max_pairs_ / per_column));
}

bool RestrictedProblem::double_pairs() {
  const double before = max_pairs_;
  allow_pairs(std::min(2 * before, kParams.proof_pairs));
  return max_pairs_ > before;
}

double RestrictedProblem::pass_work() const {
  return median::pass_work(*instance_, costs_->n_pairs() / (1.0 + length(costs_->loaded())));
}

bool RestrictedProblem::rescale() {
  if (!is_too_coarse()) return false;
  const double before = cost_scale_->log2_scale();
  build(instance_->serve(best_, *run_));
  // An inexact knapsack may choose worse outliers for the scale than the search finds, each time.
  can_refine_ = cost_scale_->log2_scale() > before;
  return true;
}

/// Caps as `widen` describes them. Unlike a multiple of the distance to the closest center, they
/// take in few pairs in any dimension.
RestrictedProblem::Fallbacks RestrictedProblem::fallbacks(Indices rows, Indices open, Index parts) {
  Fallbacks found{std::vector<Cost>(rows.size()), std::vector<Cost>(rows.size(), 0)};
  for (Index i = 0; i < rows.size(); ++i) {
    found.nearest[i] = cost_scale_->cost(rows[i], instance_->ceilings[rows[i]]);
    if (parts > open.size()) found.caps[i] = cost_scale_->penalty();
  }
  if (parts > open.size()) parts = 1;
  const std::vector<Index> points = pick(instance_->points, rows);
  const std::vector<Index> sites = random_->sample(pick(instance_->candidates, open), open.size());
  std::mutex mutex;
  // A search of a graph takes one thread, and others share their own.
  run_->parallel_for(
      parts, instance_->source->walks() ? 100.0 * points.size() * parts : 0, [&](Index part) {
        const Index first = part * open.size() / parts;
        const Indices some = Indices(sites).slice(first, (part + 1) * open.size() / parts - first);
        const Nearest nearest = instance_->source->nearest(points, some, *run_);
        const std::scoped_lock lock(mutex);
        for (Index i = 0; i < rows.size(); ++i) {
          const Cost cost = cost_scale_->cost(rows[i], nearest.distances[i]);
          found.nearest[i] = std::min(found.nearest[i], cost);
          found.caps[i] = std::max(found.caps[i], cost);
        }
      });
  if (instance_->objective.cover_radius) found.caps.assign(rows.size(), cost_scale_->penalty());
  return found;
}

void RestrictedProblem::widen(Indices rows, Index parts) {
  const std::vector<Cost> wanted = fallbacks(rows, best_, parts).caps;
  const std::vector<Index> raised_rows = where(rows.size(), [&](Index i) {
    return std::min(wanted[i], costs_->ceiling(rows[i])) > costs_->caps()[rows[i]];
  });
  if (!raised_rows.empty())
    costs_->raise(pick(rows, raised_rows), pick(wanted, raised_rows), *run_);
}

bool RestrictedProblem::offer(Indices open) {
  BWCA_ASSERT(open.size() == instance_->k && length(sorted_unique(open)) == instance_->k);
  BWCA_ASSERT(std::all_of(open.begin(), open.end(), [&](Index j) { return costs_->is_loaded(j); }));
  std::vector<Cost> paid = costs_->payments(open);
  const Cost capped_cost = choose_outlier_rows(*instance_, paid).total;
  if (capped_cost >= best_cost_) return false;
  const std::vector<Index> hidden = where(instance_->n(), [&](Index row) {
    return paid[row] == costs_->caps()[row] && paid[row] < costs_->ceiling(row);
  });
  Fallbacks truth;
  if (!hidden.empty()) truth = fallbacks(hidden, open, 2);
  std::vector<Index> too_low;
  for (Index i = 0; i < length(hidden); ++i) {
    if (truth.nearest[i] <= paid[hidden[i]]) continue;
    paid[hidden[i]] = truth.nearest[i];
    too_low.push_back(i);
  }
  const Cost true_cost = choose_outlier_rows(*instance_, paid).total;
  if (true_cost < best_cost_) {
    best_.assign(open.begin(), open.end());
    best_cost_ = true_cost;
  }
  if (true_cost <= capped_cost || too_low.empty() || run_->out_of_time()) return false;
  costs_->raise(pick(hidden, too_low), pick(truth.caps, too_low), *run_);
  return true;
}

void RestrictedProblem::descend(double negligible, Index exchange_size) {
  for (bool again = true; again && best_cost_ > 0 && !run_->out_of_time();) {
    run_->to_the_end([&] {
      const Cost before = best_cost_;
      const bool raised_caps = offer(swept(*costs_, best_, exchange_size, *meter_));
      const Cost saved = before - best_cost_;
      again = saved > 0 ? saved > negligible * before : raised_caps;
    });
  }
}

void RestrictedProblem::load_best(Span<Cost> ranks, Index count) {
  const Index room = capacity();
  const std::vector<Index> wanted = lowest_of(ranks, std::min(count, room));
  if (length(costs_->loaded()) + length(wanted) > room) {
    std::vector<char> keep(instance_->m());
    for (const Index column : concat(best_, wanted)) keep[column] = 1;
    std::vector<Index> others = costs_->loaded();
    drop_if(others, [&](Index column) { return keep[column] != 0; });
    const Index excess = std::max<Index>(0, length(others) + length(wanted) - room);
    costs_->unload(pick(others, highest_of(pick(ranks, others), excess)));
  }
  costs_->load(wanted, *run_);
}

void RestrictedProblem::settle(double negligible) {
  run_->report("Swapping centers", 0);
  do {
    descend(negligible);
  } while (rescale());
}

double RestrictedProblem::screen(Indices rows) {
  constexpr Cost kPerCenter = 8;
  if (is_complete() || best_cost_ == 0) return 0;
  std::vector<Swap> swaps = best_swaps(*costs_, SwapSearch(*costs_, best_, *meter_), rows, *run_);
  std::sort(swaps.begin(), swaps.end());
  // The best few for each center come in, near misses too: they may pay after the next few swaps.
  std::vector<Cost> ranks(swaps.size(), instance_->m());
  std::vector<Cost> n_seen(instance_->k);
  Cost best_change = 0;
  for (const Swap& swap : swaps) {
    ranks[swap.column] = n_seen[swap.slot];
    if (costs_->is_loaded(swap.column)) continue;
    n_seen[swap.slot] += swap.change < 0 ? 1 : 2;
    best_change = std::min(best_change, swap.change);
  }
  if (best_change == 0) return 0;
  swaps = std::vector<Swap>();
  const double before = costs_->cost_scale().true_bound(best_cost_);
  const auto is_wanted = [](Cost rank) { return rank < kPerCenter; };
  load_best(ranks, std::count_if(ranks.begin(), ranks.end(), is_wanted));
  settle(kRough);
  return before > 0 ? 1 - costs_->cost_scale().true_bound(best_cost_) / before : 0;
}

void RestrictedProblem::optimise_roughly() {
  settle(kRough);
  const Index size = std::max<Index>(100 * instance_->k, instance_->n() / 12);
  if (3 * size > instance_->n()) return;
  for (double gain = 1; gain > kRough;) {
    gain = screen(sorted_unique(random_->sample(iota(instance_->n()), size)));
  }
}

void RestrictedProblem::optimise(Index max_passes) {
  // With k swaps of this share left at most, the cost is within 1% of a local optimum's guarantee.
  const double negligible = 0.01 / std::max<Index>(instance_->k, 10);
  const double last_word = costs_->n_pairs() < 1'000'000 ? 0 : negligible;
  settle(last_word);
  for (Index pass = 0; pass < max_passes; ++pass) {
    const double saved = screen(iota(instance_->n()));
    if (saved > 0) settle(last_word);
    if (saved <= negligible) return;
  }
}

void RestrictedProblem::optimise_exchanges(Index size) {
  do {
    if (best_cost_ == 0) return;
    costs_->load(iota(instance_->m()), *run_);
    descend(0, size);
  } while (rescale());
}

void RestrictedProblem::learn_from(Indices open) {
  const std::vector<Index> rival = swept(*costs_, open, 1, *meter_);
  std::vector<Index> other = best_;
  offer(rival);
  if (best_ == other) other = rival;
  const Cost before = best_cost_;
  const bool raised_caps = offer(crossover(*costs_, best_, other));
  if (raised_caps || best_cost_ < before || other != rival) descend(kRough);
}

void RestrictedProblem::perturb(double work) {
  const Index n_chains = static_cast<Index>(std::clamp<double>(
      work / kParams.chain_work_per_row / instance_->n(), 2, kParams.max_kick_chains));
  if (best_cost_ == 0 || instance_->k == 1 || instance_->k == instance_->m()) return;
  std::vector<std::vector<Index>> ends(n_chains);
  const std::uint64_t seed = random_->next();
  run_->to_the_end([&] {
    meter_->fork(n_chains, work, [&](Index chain, Meter& meter) {
      Random random(seed + chain);
      SwapSearch search(*costs_, best_, meter);
      while (meter.spent() < work / n_chains && !run_->out_of_time()) search.kick(random);
      BWCA_ASSERT(search.cost() ==
                  choose_outlier_rows(*instance_, costs_->payments(search.open())).total);
      ends[chain] = search.open();
    });
    for (const std::vector<Index>& end : ends) offer(end);
    for (const std::vector<Index>& end : ends) offer(crossover(*costs_, best_, end));
  });
}

}  // namespace bwca::median
