#include "center/solver.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "bwca/core/check.hpp"
#include "center/start.hpp"

namespace bwca::center {

Solver::Solver(const Goal& goal, Bracket start, Run& run)
    : goal_(goal),
      run_(&run),
      bracket_(std::move(start)),
      usual_k_(goal.counts_centers ? length(bracket_.chosen) : goal.problem->n_new),
      outline_(draw_outline()),
      descent_(goal, usual_k_, outline_, goal.problem->seed, descent_meter_),
      ascent_(goal, usual_k_, ascent_meter_) {}

void Solver::check_bracket() const {
  const Problem& problem = *goal_.problem;
  const std::vector<Index>& chosen = bracket_.chosen;
  BWCA_ASSERT(length(chosen) <= problem.n_new && rising(chosen).size() == chosen.size());
  BWCA_ASSERT(!contains(positions_among(problem.candidates, chosen), -1));
  if (bracket_.lower > given_lower_)
    checked_bound(problem.source->tolerance().below(bracket_.lower), bracket_.upper);
}

Outline Solver::draw_outline() {
  Outline outline;
  const Problem& problem = *goal_.problem;
  Index few = WorkingSet::pool_limit(usual_k_);
  if (!problem.source->walks()) few = std::clamp<Index>(150 * usual_k_, 4000, few);
  if (is_closed() || length(problem.candidates) <= few) return outline;
  Meter unbudgeted(*run_, stop_);
  run_->within_time([&] { outline = Outline(*goal_.problem, usual_k_, unbudgeted); });
  return outline;
}

/// Which centers go where is settled far more cheaply on the outline.
void Solver::start_from_outline() {
  const Index size = std::clamp<Index>(60 * usual_k_, 1500, std::max<Index>(16000, 12 * usual_k_));
  const Problem coarse = outline_.coarsen(*goal_.problem, size, *run_);
  const Goal goal{&coarse, goal_.counts_centers};
  Solver solver(goal, first_bracket(goal, *run_), *run_);
  // With few points for each center, fine work on the outline would be lost on the whole.
  const double fineness = std::min(1.0, size / (60.0 * usual_k_));
  // Under a short time limit, a rough plan is better than none.
  solver.narrow(std::min(
      {fineness * fineness * solver.usual_work(), usual_work() / 4, run_->seconds_left() * 3e8}));
  run_->to_the_end([&] {
    const Plan plan = traverse(goal_, solver.bracket().chosen, *run_);
    bracket_.offer(goal_.cost(plan), plan.chosen);
  });
  blend_.emplace(goal_, usual_k_, outline_, solver.bracket().lower, 0.6 * usual_work(),
                 ascent_meter_);
}

double Solver::usual_work() const {
  const double n = (length(goal_.problem->points) + length(goal_.problem->candidates)) / 2.0;
  // An outline has a budget of its own, and leaves less to do unless the points are very many.
  const double most = outline_.empty() ? 3.5e9 : std::clamp(3e4 * n, 1e9, 3.5e9);
  return 2e7 + std::min(6e5 * n + 300 * n * n, most) + std::min(1e5 * n, 1e10) + 1.2e4 * n;
}

void Solver::narrow(double work) {
  const double begin = worked_;
  // A step on a graph takes many walks. In shorter rounds, one end would wait for the other's.
  const DistanceSource& source = *goal_.problem->source;
  const double least = source.walks() ? 600 * source.pair_work() * source.n_sites() : 0;
  run_->within_time([&] {
    if (!outline_.empty() && !blend_) start_from_outline();
    while (!is_closed() && worked_ < begin + work) {
      const double clock = run_->elapsed() / (run_->elapsed() + run_->seconds_left());
      run_->report("Improving and bounding", std::max(clock, (worked_ - begin) / work));
      // Short rounds at first, so that an easy problem ends early.
      const double length = std::max(least, std::clamp(worked_ / 4, 3e4, 4e8));
      run_round(std::min(length, begin + work - worked_ + 1));
    }
  });
}

void Solver::step_second_thread(Bracket& bracket) {
  // Exact pricing has the first try, since it ends the search where a few points decide.
  const bool is_early = ascent_meter_.spent() <
                        std::min(std::max(usual_work() / 12, 4e8), run_->seconds_left() * 1e8);
  if (blend_ && !blend_->is_done() && !is_early) return blend_->step(bracket);
  if (!blend_ || !blend_->is_diffuse()) return ascent_.step(bracket, worked_);
  // The bound will rise no further, so this thread looks for plans too.
  if (!rival_) rival_.emplace(goal_, usual_k_, outline_, goal_.problem->seed + 3, ascent_meter_);
  rival_->step(bracket, worked_);
}

void Solver::run_round(double length) {
  worked_ += length;
  std::array<Bracket, 2> own{bracket_, bracket_};
  const auto ascend = [&](Bracket& bracket) { step_second_thread(bracket); };
  const auto descend = [&](Bracket& bracket) { descent_.step(bracket, worked_); };
  const auto advance = [&](const auto& step, const Meter& meter, Bracket& bracket) {
    try {
      while (meter.spent() < worked_ && !bracket.is_closed(goal_)) step(bracket);
    } catch (const Meter::Stopped&) {
      return;  // the other end has the reason
    } catch (...) {
      stop_ = true;
      throw;
    }
  };
  const auto merge = [&] {
    for (const Bracket& bracket : own) bracket_.merge(bracket);
    check_bracket();
  };
  try {
    run_->parallel_for(2, length / 4, [&](Index end) {
      if (end == 0) advance(descend, descent_meter_, own[0]);
      if (end == 1) advance(ascend, ascent_meter_, own[1]);
    });
  } catch (...) {
    merge();
    throw;
  }
  merge();
}

Cover Solver::pose() { return ascent_.pose(bracket_, goal_.just_below(bracket_.upper)); }

void Solver::accept(std::vector<Index> sites) {
  ascent_.accept(bracket_, std::move(sites));
  check_bracket();
}

void Solver::refute() {
  ascent_.refute(bracket_);
  check_bracket();
}

}  // namespace bwca::center
