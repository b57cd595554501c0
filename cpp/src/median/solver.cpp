#include "median/solver.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "core/memory.hpp"
#include "core/messages.hpp"
#include "core/pace.hpp"
#include "distance/coordinates.hpp"
#include "distance/tabulated.hpp"
#include "median/passes.hpp"
#include "median/recenter.hpp"

namespace bwca::median {
namespace {

constexpr Index kMaxPasses = 1000;

void check_start(const Model& model, Indices start) {
  const std::vector<Index> sites = sorted_unique(start);
  check_sites(*model.source, sites, "starting centers");
  if (length(sites) == start.size() && length(sites) <= model.n_new &&
      std::includes(model.candidates.begin(), model.candidates.end(), sites.begin(), sites.end()))
    return;
  throw InputError("the start must hold distinct candidates, and no more than are to open");
}

/// A local optimum, then kicks for about half as long again.
void search_by_swaps(RestrictedProblem& restricted, double effort) {
  restricted.optimise_roughly();
  restricted.perturb(effort * std::max(0.5 * restricted.work(), kParams.min_kick_work));
  restricted.optimise(kMaxPasses);
}

}  // namespace

Solver::Solver(const Model& model, const Objective& objective, Indices start,
               const FeasibleCenters& feasible_centers, Run& run)
    : run_(&run),
      meter_(run),
      random_(model.seed),
      // Outliers may be some of the points at a place, so then those stay apart.
      presolve_(model, model.outliers == 0, run),
      instance_(presolve_, objective, run) {
  check_start(model, start);
  const auto seed_from = [&](Indices sites) {
    const std::vector<Index> open =
        sites.empty() ? std::vector<Index>()
                      : sorted_unique(instance_.columns_of(presolve_.representatives(sites)));
    plan_ = seed_plan(instance_, open, random_, run);
    return instance_.left_out(plan_).has_value();
  };
  if (!seed_from(start) && !seed_from(feasible_centers())) {
    throw UndecidedError("rounding decides whether `max_distance` can be met; raise it a little");
  }
  pairs_per_column_ = estimate_pairs_per_column();
}

double Solver::estimate_pairs_per_column() {
  const auto& radius = instance_.objective.cover_radius;
  if (!radius) return instance_.n() * std::min(1.0, 3.0 / (1 + instance_.k));
  const std::vector<Index> sites = random_.sample(instance_.candidates, 32);
  std::atomic<Index> count{0};
  for_each_pair(*instance_.source, instance_.points, std::vector<double>(instance_.n(), *radius),
                sites, *run_, [&count](const Pairs& pairs) { count += pairs.count; });
  return 1 + count / (1.0 + length(sites));
}

/// A search reads the same pairs many times, and on a graph finding them once can be cheaper.
void Solver::tabulate_if_worthwhile() {
  constexpr Index kMaxColumns = 20'000;  // more take longer to scan than a neighbourhood to walk
  if (instance_.m() > kMaxColumns) return;
  table_ =
      Tabulated::if_worthwhile(*instance_.source, instance_.points, instance_.candidates, *run_);
  if (table_) instance_.source = table_.get();
}

SampleSize Solver::sample_size(double max_pairs, double max_work) const {
  double size = std::sqrt(max_pairs * instance_.n() / pairs_per_column_);
  if (!instance_.source->is_indexed())
    size = std::min(size, std::sqrt(max_work / instance_.source->pair_work()));
  const auto at_least_useful = [&](double count) {
    return std::max(static_cast<Index>(std::min<double>(count, instance_.n())), 20 * instance_.k);
  };
  const Index columns = at_least_useful(size);
  if (!instance_.source->walks()) return {columns, columns};
  // Each row costs a walk through a few clusters, which passes any number of columns for free.
  const double walk = pairs_per_column_ / instance_.n() * instance_.source->n_sites() *
                      instance_.source->pair_work();
  return {at_least_useful(std::min(size, 3 * max_work / walk)), columns};
}

void Solver::restrict(double max_pairs) {
  restricted_.emplace(instance_, plan_, max_pairs, random_, meter_);
}

void Solver::search_sample(SampleSize size, double max_pairs, const SampleSearch& improve) {
  constexpr Index kAttempts = 6;
  // Storing fewer pairs takes more passes over the sample, which matter little beside such inputs.
  const DistanceSource& source = *instance_.source;
  const bool saves_memory =
      instance_.is_sparse() ||
      (!source.is_indexed() && !source.has_expensive_pairs() && instance_.n() > 100 * size.rows);
  max_pairs *= saves_memory ? 0.15 : 1.5;
  std::vector<Index> sure;
  for (Index attempt = 0; attempt < kAttempts; ++attempt) {
    const Sample sample = draw_sample(instance_, plan_, size, sure, random_, *run_);
    const Plan start = sample.instance.serve(positions_among(sample.columns, plan_.open), *run_);
    if (!sample.instance.left_out(start)) break;
    Plan found;
    {  // The pairs are freed before all the points are served.
      RestrictedProblem restricted(sample.instance, start, max_pairs, random_, meter_);
      run_->within_time([&] { improve(sample, restricted); });
      found.open = pick(sample.columns, restricted.best());
    }
    const CostScale cost_scale(instance_, plan_);
    run_->to_the_end([&] { found = instance_.serve(found.open, *run_); });
    if (instance_.left_out(found)) {
      if (cost_scale.total(found) < cost_scale.total(plan_)) plan_ = std::move(found);
      break;
    }
    // The sample missed points that its plan cannot serve. The next one keeps some of them.
    const std::vector<Index> missed = where(
        instance_.n(), [&](Index row) { return instance_.forbids(found.nearest.distances[row]); });
    sure = concat(sure, random_.sample(missed, size.rows / 4));
  }
}

void Solver::polish(Index sample_rows, Index max_rounds) {
  recenter(instance_, plan_, instance_.m() / sample_rows, max_rounds, random_, *run_);
}

void Solver::swap(Index swap_size, bool is_hemmed_in) {
  if (has_no_choice()) return;
  route_ = "interchange";
  swap_size = std::min({swap_size, instance_.k, instance_.m() - instance_.k});
  double sweep = instance_.m() * pairs_per_column_;
  for (Index size = 1; size < swap_size; ++size)
    sweep *= (instance_.m() - instance_.k) * instance_.k / (size + 1.0) / size;
  if (swap_size > 1 && sweep > kParams.max_exchange_work && !run_->has_time_limit()) {
    throw InputError(setting("swap_size", std::to_string(swap_size)) + " would take about " +
                     show(sweep) + " steps on this input; lower it, or set a `time_limit`");
  }
  // Pairs that are expensive to find are worth more memory.
  const double max_pairs = kParams.swap_pairs * (instance_.source->has_expensive_pairs() ? 4 : 1);
  const SampleSize size = sample_size(max_pairs, kParams.swap_pass_work);
  const bool is_large = 2 * size.rows < instance_.n() &&
                        pass_work(instance_, pairs_per_column_) > kParams.swap_pass_work;
  // Even with few sites, a swap that moves very many points is better made on a sample.
  const bool starts_on_sample = is_large || 16 * size.columns < instance_.n();
  run_->within_time([&] {
    if (is_large && is_hemmed_in) return polish(size.rows, kParams.hemmed_in_rounds);
    if (starts_on_sample) {
      search_sample(size, max_pairs, [&](const Sample&, RestrictedProblem& restricted) {
        search_by_swaps(restricted, run_->effort());
      });
      polish(size.rows);
    }
    if (is_large && swap_size == 1) return;
    restrict(max_pairs);
    starts_on_sample ? restricted_->optimise(kMaxPasses)
                     : search_by_swaps(*restricted_, run_->effort());
    if (swap_size > 1) restricted_->optimise_exchanges(swap_size);
  });
}

/// Alternates ascent with the plans that it suggests, while the gap keeps falling.
void Solver::relax(LowerBounding& bounding, double max_work, double gap_per_work,
                   double enough_gap) {
  const double max_rounds = kParams.max_rounds * std::min(1.0, run_->effort());
  const double start = meter_.spent();
  for (Index round = 0, idle = 0; idle < 2 && round < max_rounds && !bounding.is_done(); ++round) {
    const double before = bounding.gap();
    const double spent = meter_.spent();
    const bool has_grown = bounding.relax(kParams.steps_per_round, 1);
    if (bounding_) record();  // and not for a sample
    const double work = meter_.spent() - spent;
    if (bounding.gap() <= std::max(enough_gap, gap_per_work * work)) return;
    idle = !has_grown && bounding.gap() > kParams.stalled * before ? idle + 1 : 0;
    const bool gained_little = before - bounding.gap() < gap_per_work * work / 4;
    if (round > 1 && work > kParams.long_round_work && gained_little && !has_grown) return;
    // Without scouting, the first round does little more than choose the columns.
    if ((round > 0 || bounding.scouts()) && meter_.spent() - start > max_work) return;
  }
}

LowerBounding& Solver::bounding() {
  if (!restricted_) restrict(kParams.proof_pairs);
  if (!bounding_) bounding_.emplace(*restricted_, random_);
  return *bounding_;
}

std::optional<Branch> Solver::reduce() {
  constexpr double kBytesPerPair = 2000;  // in an integer programme
  std::optional<Branch> rest;
  if (has_no_choice() || is_closed_by_sample()) return rest;
  run_->within_time([&] {
    LowerBounding& lower = bounding();
    restricted_->allow_pairs(kParams.proof_pairs);
    relax(lower, kInfinity, 0);
    lower.branch(4 * kParams.branch_work);
    rest = lower.reduced(std::min(available_memory() / kBytesPerPair, pairs_in_time(*run_)));
    if (rest || lower.is_done() || run_->has_time_limit()) return;
    throw MemoryLimitError(
        "what remains after bounding is too large to solve exactly in the memory available; use "
        "`method=\"auto\"`");
  });
  return rest;
}

void Solver::bound_the_only_plan() {
  const CostScale cost_scale(instance_, plan_);
  std::vector<Cost> payments(instance_.n());
  for (Index row = 0; row < instance_.n(); ++row)
    payments[row] = cost_scale.cost(row, plan_.nearest.distances[row]);
  const OutlierChoice served = choose_outlier_rows(instance_, payments);
  bound_.raise({instance_, cost_scale, std::move(payments), {}, *run_});
  if (served.proven) bound_.raise(cost_scale.true_bound(served.total));
}

std::optional<SampleMultipliers> Solver::solve_sample(SampleSize size, double max_pairs,
                                                      bool is_hurried) {
  std::optional<SampleMultipliers> guide;
  search_sample(size, max_pairs, [&](const Sample& sample, RestrictedProblem& restricted) {
    restricted.optimise_roughly();
    restricted.optimise(2);
    LowerBounding bounding(restricted, random_);
    const bool has_all_columns = sample.instance.m() == instance_.m();
    const double noise =
        has_all_columns ? 0 : kParams.sample_noise * instance_.k / sample.instance.n();
    relax(bounding, (is_hurried ? 200 : 400) * max_pairs, 0, noise);
    if (!bounding.multipliers().empty() && !sample.representatives.labels.empty())
      guide = {sample, levelled(restricted.costs(), bounding.multipliers()),
               restricted.costs().cost_scale().log2_scale()};
    if (!is_hurried && bounding.gap() > kParams.kick_gap)
      restricted.perturb(0.3 * restricted.work());
  });
  record();
  return guide;
}

void Solver::search_large(bool until_the_limit) {
  const DistanceSource& source = *instance_.source;
  const double pass = pass_work(instance_, pairs_per_column_);
  const double speedup = pricing_speedup(instance_);
  const double millions = std::max(1.0, instance_.n() / 1e6);
  const double full_work = millions * kParams.large_work / std::sqrt(speedup);
  // A larger sample is mostly for the sake of its multipliers, which need an index to spread.
  const double full_pairs =
      kParams.swap_pairs * (source.is_indexed() ? std::clamp(instance_.n() / 4e5, 1.0, 2.5) : 1);
  // Under a time limit, a first bound comes early and then each round does more.
  double effort = until_the_limit
                      ? std::clamp(2.5e8 * run_->seconds_left() / full_work, 1e-3, 0.125)
                      : std::min(1.0, run_->effort());
  double left = until_the_limit ? kInfinity : run_->effort();
  for (bool is_hurried = until_the_limit; left > 0; is_hurried = false) {
    const double pairs = std::min(4 * kParams.proof_pairs, effort * full_pairs);
    SampleSize size = sample_size(pairs, kParams.swap_pass_work * pairs / kParams.swap_pairs);
    size.centering_rounds = is_hurried ? 0 : 2;
    const auto guide = solve_sample(size, pairs, is_hurried);
    const bool proves_first = is_hurried && guide;
    if (!proves_first) polish(size.rows);
    record();
    const double work = effort * full_work;
    const auto prove = [&] {
      if (guide) bound_from_sample(instance_, plan_, *guide, pass, work, random_, meter_, bound_);
    };
    // A first bound that takes a moment is worth finishing.
    const Coordinates* space = coordinates_of(source);
    const bool is_brief =
        proves_first && speedup > 1 && space != nullptr && space->dims <= 3 && millions < 2;
    is_brief ? run_->to_the_end(prove) : prove();
    record();
    if (proves_first) polish(size.rows);
    const Index group_size = 500 + 30 * instance_.k;
    if (bound_.value < kParams.weak_bound * cost())
      bound_by_groups(instance_, plan_, group_size, work, random_, meter_, bound_);
    record();
    if (is_closed_by_sample()) return;
    left -= effort;
    effort = std::min(3 * effort, left);
  }
}

void Solver::start_whole(bool starts_on_sample) {
  const bool walks = instance_.source->walks();
  const QuickPricing* quick = quick_pricing(instance_);
  std::optional<SampleMultipliers> guide;
  if (starts_on_sample) {
    const double pairs = quick != nullptr && !walks ? kParams.guide_pairs : kParams.swap_pairs;
    SampleSize size = sample_size(pairs, kParams.swap_pass_work * pairs / kParams.swap_pairs);
    size.centering_rounds = 1;
    guide = solve_sample(size, pairs, false);
    polish(size.rows, walks ? 4 : kParams.polishing_rounds);
  }
  tabulate_if_worthwhile();
  double max_pairs = instance_.is_sparse() ? kParams.complete_pairs : kParams.proof_pairs;
  if (quick != nullptr && instance_.m() * pairs_per_column_ > kParams.complete_pairs) {
    max_pairs = std::clamp(quick->loaded_per_center * instance_.k * pairs_per_column_,
                           kParams.complete_pairs / 2, max_pairs);
  }
  restrict(max_pairs);
  // Where pricing is quick, the relaxation finds good columns sooner than passes for swaps do.
  if (!starts_on_sample || quick == nullptr) restricted_->optimise_roughly();
  if (!starts_on_sample) restricted_->optimise(2);
  if (guide && !restricted_->is_too_coarse()) {
    bounding().start_from(spread_multipliers(instance_, restricted_->costs().cost_scale(),
                                             iota(instance_.n()), *guide));
  }
}

void Solver::search_whole(bool starts_on_sample, bool until_the_limit) {
  const double pass = pass_work(instance_, pairs_per_column_);
  start_whole(starts_on_sample);
  LowerBounding& lower = bounding();
  record();
  // Branching is soon done on a tiny instance, and seldom closes the gap of a large one.
  const double branch_share = std::clamp(
      std::min(instance_.n() * instance_.m() / 5e5, kParams.branching_rows / instance_.n()), 0.1,
      1.0);
  // With large clusters a kick is expensive, and seldom finds what the relaxation did not suggest.
  const double kick_share = 0.5 * std::min(1.0, 100.0 * instance_.k / instance_.n());
  // On a graph, reading a round's columns takes about as long as the work that is counted.
  double gap_per_work = kParams.gap_per_work * (instance_.source->walks() ? 1.8 : 1);
  const auto pays = [&](double work) {
    return !lower.is_done() && lower.gap() > gap_per_work * work;
  };
  bool is_first = true;
  in_doubling_rounds(until_the_limit ? kInfinity : run_->effort(), [&](double effort) {
    if (lower.is_done()) return false;
    if (!std::exchange(is_first, false)) {
      gap_per_work = 0;
      restricted_->double_pairs();
    }
    relax(lower, kParams.proof_work * std::min(1.0, effort), gap_per_work);
    const double kicks =
        effort * kick_share * std::min(restricted_->work(), kParams.proof_work / 3);
    if (pays(kicks) && lower.gap() > kParams.kick_gap) restricted_->perturb(kicks);
    lower.branch(effort * kParams.branch_work * branch_share);
    record();
    return true;
  });
  // A pass for swaps goes pair by pair, and must not dwarf the rounds.
  const bool is_affordable = pass * pricing_speedup(instance_) < kParams.expensive_pass_work;
  if (!lower.is_done()) restricted_->optimise(is_affordable && pays(3 * pass) ? 2 : 0);
}

void Solver::search_and_prove(bool until_the_limit) {
  if (has_no_choice()) return bound_the_only_plan();
  const DistanceSource& source = *instance_.source;
  const Index n = instance_.n();
  const Index m = instance_.m();
  const double pairs = m * pairs_per_column_;
  const double pass = pass_work(instance_, pairs_per_column_);
  const double speedup = pricing_speedup(instance_);
  const SampleSize size = sample_size(kParams.swap_pairs, kParams.swap_pass_work);
  const bool has_many_pairs = 2 * size.rows < n && pass > kParams.swap_pass_work;
  bool is_large =
      source.is_indexed() ? pairs > 3 * kParams.proof_pairs : pass > 1.5 * kParams.large_work;
  if (speedup > 1) {
    const double first_bound = 4e3 * n + 2 * pass / speedup;
    is_large = n > kParams.max_whole_rows || pass / speedup > kParams.large_work ||
               (until_the_limit && first_bound > 5e8 * run_->seconds_left());
  }
  // A sample that keeps every candidate gives multipliers that are nearly as good as those of all
  // points.
  const bool has_few_sites = source.is_indexed() && !source.walks() &&
                             !instance_.objective.cover_radius && 16 * m < n &&
                             pairs > kParams.swap_pairs && m <= size.columns;
  const bool wants_guide = speedup > 1 && pairs > kParams.complete_pairs && n > 60 * instance_.k;
  const bool samples = (has_many_pairs && is_large) || has_few_sites;
  route_ = samples ? "interchange and Lagrangian relaxation on a sample"
                   : "interchange, Lagrangian relaxation, and branch and bound";
  run_->within_time([&] {
    if (samples) return search_large(until_the_limit);
    search_whole(has_many_pairs || wants_guide, until_the_limit);
  });
}

std::vector<Index> Solver::chosen() const {
  return sorted_unique(pick(instance_.candidates, restricted_ ? restricted_->best() : plan_.open));
}

double Solver::cost() const {
  if (restricted_) return restricted_->costs().cost_scale().true_bound(restricted_->best_cost());
  const CostScale cost_scale(instance_, plan_);
  return cost_scale.true_bound(cost_scale.total(plan_));
}

double Solver::bound() const {
  return instance_.objective.constant + (bounding_ && bounding_->bound().value > bound_.value
                                             ? bounding_->bound().value
                                             : bound_.value);
}

Certificate Solver::certificate() const {
  const bool is_better = bounding_ && bounding_->bound().duals.bound > bound_.duals.bound;
  return (is_better ? bounding_->bound() : bound_).duals.certificate(presolve_);
}

void Solver::record() {
  run_->record(instance_.objective.constant + cost(), bound(), meter_.spent());
}

}  // namespace bwca::median
