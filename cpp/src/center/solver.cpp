#include "center/solver.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace bwca::center {
namespace {

Index usual_count(const Goal& goal, const Bracket& start) {
  return goal.counts_centers ? length(start.chosen) : goal.problem->n_new;
}

}  // namespace

Solver::Solver(const Goal& goal, Bracket start, Run& run)
    : goal_(goal),
      run_(&run),
      bracket_(std::move(start)),
      descent_(goal, usual_count(goal, bracket_), descent_meter_),
      ascent_(goal, usual_count(goal, bracket_), ascent_meter_) {}

double Solver::usual_work() const {
  const double n = (length(goal_.problem->points) + length(goal_.problem->candidates)) / 2.0;
  return 2e7 + std::min(6e5 * n + 300 * n * n, 3.5e9) + 3e4 * n;
}

void Solver::narrow(double work) {
  const double begin = worked_;
  run_->within_time([&] {
    while (!is_closed() && worked_ < begin + work) {
      const double clock = run_->elapsed() / (run_->elapsed() + run_->seconds_left());
      run_->report("Improving and bounding", std::max(clock, (worked_ - begin) / work));
      // Short rounds at first, so that an easy problem ends early.
      run_round(std::min(std::clamp(worked_ / 4, 3e4, 4e8), begin + work - worked_ + 1));
    }
  });
}

void Solver::run_round(double length) {
  worked_ += length;
  std::array<Bracket, 2> own{bracket_, bracket_};
  const auto advance = [&](auto& end, const Meter& meter, Bracket& bracket) {
    try {
      while (meter.spent() < worked_ && !bracket.is_closed(goal_)) end.step(bracket, worked_);
    } catch (const Meter::Stopped&) {
      return;  // the other end has the reason
    } catch (...) {
      stop_ = true;
      throw;
    }
  };
  const auto merge = [&] {
    for (const Bracket& bracket : own) bracket_.merge(bracket);
  };
  try {
    run_->parallel_for(2, length / 4, [&](Index end) {
      if (end == 0) advance(descent_, descent_meter_, own[0]);
      if (end == 1) advance(ascent_, ascent_meter_, own[1]);
    });
  } catch (...) {
    merge();
    throw;
  }
  merge();
}

Cover Solver::pose() { return ascent_.pose(bracket_, goal_.just_below(bracket_.upper)); }

}  // namespace bwca::center
