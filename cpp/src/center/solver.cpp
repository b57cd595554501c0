#include "center/solver.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "center/start.hpp"
#include "core/check.hpp"
#include "core/messages.hpp"
#include "model/result.hpp"

namespace bwca::center {

Solver::Solver(const Objective& objective, Bounds start, Run& run, bool is_coarse)
    : objective_(objective), run_(&run), bounds_(std::move(start)), is_coarse_(is_coarse) {
  charge_nearest(meter_, *objective.model->source, length(objective.model->points),
                 typical_k_);  // for the start
  if (!is_pooled_) {
    heuristic_.emplace(objective_, typical_k_, is_coarse_, seed_, heuristic_meter_);
    return;
  }
  averaged_.emplace(objective_, typical_k_, coreset_, balls_, bounding_meter_);
  heuristic_.emplace(objective_, typical_k_, Pooling{&balls_, &coreset_, &averaged_->core()}, seed_,
                     heuristic_meter_);
}

bool Solver::has_many_sites() const {
  return length(objective_.model->candidates) > RestrictedCover::pool_limit(typical_k_);
}

LowerBounding& Solver::bounding() {
  if (!bounding_) bounding_.emplace(objective_, typical_k_, bounding_meter_);
  return *bounding_;
}

Index Solver::coarse_size(Index k) {
  return std::clamp<Index>(kParams.coarse_per_center * k, 1500, std::max(kParams.max_pool, 12 * k));
}

bool Solver::is_closed(const Bounds& bounds) const {
  if (bounds.is_closed(objective_)) return true;
  // The default tolerance gives way to an exact optimum, which takes no longer to prove.
  if (run_->closed_gap() < RunOptions::kOptimalGap || bounds.upper == kInfinity) return false;
  return bounds.upper - bounds.lower <= run_->closed_gap() * objective_.reported(bounds.upper);
}

Meter Solver::total() const {
  Meter all = meter_;
  all.add(heuristic_meter_.counts());
  all.add(bounding_meter_.counts());
  return all;
}

void Solver::record_progress() {
  records_ = true;
  check_and_record();
}

void Solver::free_searches() {
  heuristic_.reset();
  count_search_.reset();
  bounding_.reset();
  averaged_.reset();
}

void Solver::attach_evidence(Clustering& plan, const Presolve& presolve) {
  const Model& model = presolve.given();
  if (objective_.counts_centers) {
    plan.lower_bound = checked_bound(objective_.reported(bounds_.lower), plan.cost);
  } else {
    attach_bound(plan, model.safely_below(bounds_.lower), model.clients);
  }
  attach_certificate(plan,
                     best_certificate(bounds_.proof.get(), presolve, objective_.counts_centers));
  attach_stats(plan, coreset_.empty() ? "set covers" : "coreset", total());
}

void Solver::check_and_record() const {
  const Model& model = *objective_.model;
  const std::vector<Index>& chosen = bounds_.chosen;
  BWCA_ASSERT(length(chosen) <= model.n_new && sorted_unique(chosen).size() == chosen.size());
  BWCA_ASSERT(!contains(positions_among(model.candidates, chosen), -1));
  if (bounds_.lower > given_lower_)
    checked_bound(model.source->tolerance().below(bounds_.lower), bounds_.upper);
  if (!records_) return;
  run_->record(objective_.reported(bounds_.upper), objective_.reported(bounds_.lower),
               total().spent());
}

Coreset Solver::draw_coreset() {
  Coreset coreset;
  const Model& model = *objective_.model;
  Index few = RestrictedCover::pool_limit(typical_k_);
  if (!model.source->walks()) few = std::clamp<Index>(150 * typical_k_, 4000, few);
  if (is_coarse_ || is_closed() || length(model.candidates) <= few) return coreset;
  run_->within_time([&] { coreset = Coreset(model, coarse_size(typical_k_), meter_); });
  return coreset;
}

/// Solves the problem on the first points of the coreset, where moving a center far costs little.
Plan Solver::coarse_plan(const Objective& fine, Meter& meter) {
  const Index k = fine.counts_centers ? typical_k_ : fine.model->n_new;
  const Index wanted = kParams.coarse_per_center * k;
  const Index size = coarse_size(k);
  const Model coarse = coreset_.coarsen(*fine.model, size, meter);
  const Objective objective{&coarse, fine.counts_centers};
  Solver solver(objective, initial_bounds(objective, *run_), *run_, true);
  // With few points for each center, a better coarse plan is little better on all the points.
  const double fineness = std::min(1.0, 1.0 * size / wanted);
  // With a fixed radius the coarse one is smaller, so its plan has too many centers anyway.
  const double share = fine.counts_centers ? kParams.coarse_count_work : kParams.coarse_work;
  // On a graph, finding its pairs takes about half of the work.
  const double work = std::min(2 * fineness * fineness * solver.usual_work(),
                               (fine.model->source->walks() ? 2 : 1) * share * usual_work());
  // Under a short time limit, a rough plan must leave time for a bound.
  const double reserved = 0.8 * run_->seconds_left();
  constexpr Index kSlices = 32;
  for (Index slice = 0; slice < kSlices && run_->seconds_left() >= reserved; ++slice)
    solver.narrow(work / kSlices);
  meter.add(solver.total().counts());
  Plan plan;
  run_->to_the_end([&] {
    const Bounds& found = solver.bounds();
    const bool is_whole =
        !fine.counts_centers && length(found.chosen) == k && found.upper < kInfinity;
    plan = is_whole ? balls_.plan(found.chosen, found.upper, kInfinity, meter)
                    : traverse(fine, found.chosen, *run_);
  });
  return plan;
}

/// With a pool, 2 s and some passes over the points. Otherwise quadratic in n up to 3.5 s, plus
/// 0.1 ms for each point up to 10 s, plus 12 µs for each point.
double Solver::usual_work() const {
  const double n = (length(objective_.model->points) + length(objective_.model->candidates)) / 2.0;
  if (is_pooled_) {
    const DistanceSource& source = *objective_.model->source;
    const double pass = n * std::min(source.pair_work(), 12.0);
    const double usual = 2e9 * std::clamp(typical_k_ / 100.0, 1.0, 5.0) + 1800 * pass;
    // Without an index each row takes a pass.
    return run_->effort() * std::max(usual, source.is_indexed() ? 0 : 7000 * pass);
  }
  return run_->effort() *
         (2e7 + std::min(6e5 * n + 300 * n * n, 3.5e9) + std::min(1e5 * n, 1e10) + 1.2e4 * n);
}

void Solver::narrow(double work) {
  const double begin = allowed_;
  // A step on a graph takes many walks. In shorter rounds, one task would wait for the other's.
  const DistanceSource& source = *objective_.model->source;
  const double least =
      source.walks() && !takes_turns_ ? 600 * source.pair_work() * source.n_sites() : 0;
  run_->within_time([&] {
    if (std::exchange(needs_coarse_start_, false)) {
      const Plan plan = coarse_plan(objective_, meter_);
      bounds_.offer(objective_.cost(plan), plan.chosen);
    }
    while (!is_closed() && allowed_ < begin + work) {
      const double clock = run_->elapsed() / (run_->elapsed() + run_->seconds_left());
      run_->report("Improving and bounding", std::max(clock, (allowed_ - begin) / work));
      // Short rounds at first, so that an easy problem ends early.
      const double usual = std::clamp(allowed_ / 4, kParams.min_round_work, kParams.max_round_work);
      const double length = std::min(std::max(least, usual), begin + work - allowed_ + 1);
      // More effort goes on where less would stop.
      if (!share_out(length,
                     allowed_ - begin >= work * (1 - 1 / run_->effort()) && work < kInfinity))
        return;
      if (takes_turns_) {
        balls_.expect_at_most(bounds_.upper);
        improve(bounds_);
        balls_.expect_at_most(bounds_.upper);
        raise_bound(bounds_);
      } else {
        run_two_tasks(length);
      }
      check_and_record();
    }
  });
  check_and_record();
}

/// Gives the heuristic and the bounding their work for a round, and says whether either has any.
bool Solver::share_out(double length, bool may_stop) {
  allowed_ += length;
  upper_pacing_.note(heuristic_meter_.spent(), bounds_.upper);
  lower_pacing_.note(bounding_meter_.spent(), bounds_.lower);
  start_count_search_if_due();
  const double stalled = may_stop && is_pooled_ ? 0 : kParams.stalled_share;
  const double upper_share = has_heuristic_stalled() ? stalled
                             : count_search_         ? kParams.count_search_share
                                                     : 1;
  // Without a coreset the first plans are poor, and the balls at their radius needlessly large.
  const bool waits = is_pooled_ && coreset_.empty() && !heuristic_->has_failed() &&
                     allowed_ < usual_work() / std::max(1.0, run_->effort()) / 3 &&
                     3 * run_->elapsed() < run_->seconds_left();
  const bool has_bound_stalled = averaged_ && averaged_->has_settled() &&
                                 has_stalled(lower_pacing_, kParams.min_bounding_work);
  const double lower_share = is_coarse_ || waits ? 0 : has_bound_stalled ? stalled : 1;
  upper_pacing_.allowed += upper_share * length;
  lower_pacing_.allowed += lower_share * length;
  return upper_share + lower_share > 0;
}

bool Solver::has_stalled(const Pacing& pacing, double min_work_share) const {
  return pacing.has_stalled(bounds_.upper - bounds_.lower,
                            min_work_share * (usual_work() / run_->effort()));
}

bool Solver::has_heuristic_stalled() const {
  if (count_search_) return count_search_->has_stalled();
  if (is_pooled_) return has_stalled(upper_pacing_, kParams.min_heuristic_work);
  // Among few sites the best plan comes early, and the rest of the work is its proof.
  const Model& model = *objective_.model;
  return !is_coarse_ && kParams.points_per_site * length(model.candidates) < length(model.points) &&
         has_stalled(upper_pacing_, kParams.min_few_sites_work);
}

/// On a graph it would spend its work on walks, and gain nothing.
void Solver::start_count_search_if_due() {
  if (count_search_ || !objective_.counts_centers || coreset_.empty()) return;
  if (objective_.model->source->walks() || !has_heuristic_stalled()) return;
  count_search_.emplace(
      objective_, Pooling{&balls_, &coreset_, &averaged_->core()},
      [this](const Objective& fine) { return coarse_plan(fine, heuristic_meter_); },
      kParams.count_review_work * usual_work(), heuristic_meter_);
}

void Solver::improve(Bounds& bounds) {
  const double until = upper_pacing_.allowed;
  while (heuristic_meter_.spent() < until && !is_closed(bounds)) {
    if (count_search_ && bounds.upper > 1) {
      count_search_->step(bounds, until);
    } else {
      heuristic_->step(bounds, until);
    }
  }
}

void Solver::raise_bound(Bounds& bounds) {
  const double until = lower_pacing_.allowed;
  while (bounding_meter_.spent() < until && !is_closed(bounds)) {
    const double before = bounding_meter_.spent();
    // Where branching can hold all the sites it has half of the work, since it may end the search.
    if (averaged_ && (has_many_sites() || 2 * averaging_work_ <= before)) {
      if (coreset_.empty() && averaging_work_ == 0 && !balls_.is_dear())
        averaged_->add_rows(heuristic_->points());
      averaged_->step(bounds);
      averaging_work_ += bounding_meter_.spent() - before;
    } else {
      bounding().step(bounds, until);
    }
  }
}

void Solver::run_two_tasks(double length) {
  std::array<Bounds, 2> own{bounds_, bounds_};
  const std::array before{heuristic_meter_.spent(), bounding_meter_.spent()};
  const auto merge = [&] {
    for (const Bounds& bounds : own) bounds_.merge(bounds);
    // The shorter task ran beside the longer.
    meter_.add(
        {0, -std::min(heuristic_meter_.spent() - before[0], bounding_meter_.spent() - before[1])});
  };
  try {
    run_->parallel_for(2, length / 4,
                       [&](Index task) { task == 0 ? improve(own[0]) : raise_bound(own[1]); });
  } catch (...) {
    merge();
    throw;
  }
  merge();
}

void Solver::accept(std::vector<Index> sites) {
  bounding().accept(bounds_, std::move(sites));
  check_and_record();
}

void Solver::refute() {
  bounding().refute(bounds_);
  check_and_record();
}

void Solver::narrow_by(const std::function<bool(Bounds&, Meter&)>& step) {
  run_->within_time([&] {
    while (!is_closed() && step(bounds_, meter_)) {
      run_->report("Closing the gap", bounds_.lower / bounds_.upper);
      check_and_record();
    }
  });
}

void require_plan(const Model& model, const Solver& solver, Run& run) {
  if (solver.bounds().upper < kInfinity) return;
  try {
    static_cast<void>(model.finish(model.all_centers(solver.bounds().chosen), kInfinity, run));
  } catch (const UndecidedError& error) {
    if (!solver.is_closed()) throw;
    throw UnreachableError(
        "with " + setting("n_clusters", std::to_string(length(model.fixed) + model.n_new)) +
            " these points cannot be served" + model.within(),
        error.points());
  }
}

std::vector<Index> serving_centers(const Model& model, Run& run,
                                   const std::function<void(Solver&)>& decide) {
  if (model.source->all_finite() && model.clients.max_distance == kInfinity) return {};
  const Presolve presolve(model, true, run);
  // With this lower bound the solver stops at the first plan within `max_distance`.
  Bounds start = initial_bounds({&presolve.model()}, run);
  start.lower = std::max(start.lower, std::min(model.clients.max_distance, kLargestFinite));
  Solver solver({&presolve.model()}, std::move(start), run);
  solver.narrow(solver.usual_work());
  if (decide) decide(solver);
  require_plan(model, solver, run);
  return solver.bounds().chosen;
}

}  // namespace bwca::center
