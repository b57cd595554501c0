#include "center/descent.hpp"

#include <algorithm>
#include <cmath>

namespace bwca::center {

Descent::Descent(const Goal& goal, Index k, Meter& meter)
    : goal_(goal), meter_(&meter), random_(goal.problem->seed), working_(*goal.problem, k, meter) {}

void Descent::step(Bracket& bracket, double until) {
  if (level_ > goal_.just_below(bracket.upper)) {
    const bool is_first = level_ == kInfinity;
    sites_ = bracket.chosen;
    aim(bracket);
    if (is_first) learn_from(goal_.plan(sites_, *meter_));
  } else if (level_ < bracket.lower || patience_ == 0) {
    stride_ /= 3;
    aim(bracket);
    if (!working_.has_all_sites()) learn_from(goal_.plan(sites_, *meter_));
  }
  if (!cover_) pose(bracket);
  const Question question = goal_.at(level_);
  const bool found =
      search_cover(*cover_, question.k, attempt_, patience_, until, random_, *meter_);
  keep_attempt();
  if (!found) return;
  const Plan plan = goal_.plan(sites_, *meter_);
  bracket.offer(goal_.cost(plan), plan.chosen);
  if (goal_.cost(plan) <= level_) stride_ = std::min(0.1, stride_ * 1.2);
  learn_from(plan);
}

void Descent::aim(const Bracket& bracket) {
  const double highest = goal_.just_below(bracket.upper);
  const double stride = bracket.upper < kInfinity ? stride_ : 0;
  const double lowest = bracket.lower + (highest - bracket.lower) / 2;
  double level = std::min(highest, std::max(lowest, highest * (1 - stride)));
  if (goal_.counts_centers) level = std::ceil(level);
  if (level != level_) cover_.reset();
  level_ = level;
  patience_ = 200 + 20 * goal_.at(level_).k;
  if (stride_ < 1e-4 && working_.has_all_sites()) {
    stride_ = 0;
    patience_ *= 100;
  }
}

void Descent::pose(const Bracket& bracket) {
  const double radius = goal_.at(level_).radius;
  cover_ = working_.cover(radius, goal_.counts_centers ? radius : bracket.upper);
  const auto columns_of_sites = [&] {
    std::vector<Index> columns;
    for (const Index site : sites_) {
      if (const Index column = position_in(cover_->sites, site); column >= 0)
        columns.push_back(column);
    }
    return columns;
  };
  std::vector<char> pinned(cover_->columns.size());
  for (const Index column : columns_of_sites()) pinned[column] = 1;
  cover_->reduce(*meter_, pinned);
  attempt_.columns = columns_of_sites();
  attempt_.penalties.clear();
  static const double keep = 0.9;
  for (const Index row : cover_->points)
    attempt_.penalties.push_back(static_cast<Id>(working_.rows()[row].penalty * keep));
}

void Descent::keep_attempt() {
  sites_ = pick(cover_->sites, attempt_.columns);
  for (Index i = 0; i < length(cover_->points); ++i)
    working_.rows()[cover_->points[i]].penalty = attempt_.penalties[i];
}

void Descent::learn_from(const Plan& plan) {
  if (!working_.has_all_sites()) choose_pool(plan);
  working_.add_missed(plan, goal_.at(level_).radius, random_);
  cover_.reset();
}

/// Good sites are mostly near the present centers, so most of the pool is drawn from there.
void Descent::choose_pool(const Plan& plan) {
  const Problem& problem = *goal_.problem;
  std::vector<Index> pool = plan.chosen;
  for (Index i = 0; i < working_.pool_limit() / 8; ++i)
    pool.push_back(problem.candidates[random_.below(length(problem.candidates))]);
  working_.set_pool(pool);
}

}  // namespace bwca::center
