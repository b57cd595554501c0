#include "center/descent.hpp"

#include <algorithm>
#include <cmath>

#include "center/vicinity.hpp"

namespace bwca::center {
namespace {

constexpr double kLongestStride = 0.1;
constexpr double kOutlineStride = 0.01;  // the outline's plan is good, and a pool reaches not far
constexpr double kShortestStride = 1e-4;
constexpr double kPenaltyKept = 0.9;  // from one cover to the next

}  // namespace

Descent::Descent(const Goal& goal, Index k, const Outline& outline, std::uint64_t seed,
                 Meter& meter)
    : goal_(goal),
      outline_(&outline),
      meter_(&meter),
      random_(seed),
      working_(*goal.problem, k, outline.empty() ? Pool::complete : Pool::as_given, meter),
      stride_(outline.empty() || goal.counts_centers ? kLongestStride : kOutlineStride) {}

void Descent::step(Bracket& bracket, double until) {
  const bool is_outdone = level_ > goal_.just_below(bracket.upper);
  if (is_outdone || level_ < bracket.lower || patience_ == 0) {
    const bool is_first = level_ == kInfinity;
    if (!is_outdone) stride_ /= 3;
    if (is_outdone || is_first || !outline_->empty()) sites_ = bracket.chosen;
    aim(bracket);
    if (!outline_->empty()) {
      regroup();
    } else if (is_first || (!is_outdone && !working_.has_all_sites())) {
      learn_from(evaluate());
    }
  }
  if (!cover_) pose(bracket);
  const Question question = goal_.at(level_);
  const bool found =
      search_cover(*cover_, question.k, attempt_, patience_, until, random_, *meter_);
  keep_attempt();
  if (!found) return;
  const Plan plan = evaluate();
  bracket.offer(goal_.cost(plan), plan.chosen);
  if (goal_.cost(plan) <= level_) stride_ = std::min(kLongestStride, stride_ * 1.2);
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
  patience_ = 200 + (outline_->empty() ? 20 : 100) * goal_.at(level_).k;
  if (stride_ >= kShortestStride) return;
  stride_ = working_.has_all_sites() ? 0 : kOutlineStride;
  if (working_.has_all_sites()) patience_ *= 100;
}

void Descent::pose(const Bracket& bracket) {
  const double radius = goal_.at(level_).radius;
  const bool may_rise = !goal_.counts_centers && outline_->empty();
  cover_ = working_.cover(radius, may_rise ? bracket.upper : radius);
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
  if (!outline_->empty()) working_.keep_rows_of(*cover_);
  attempt_.columns = columns_of_sites();
  attempt_.penalties.clear();
  for (const Index row : cover_->points)
    attempt_.penalties.push_back(static_cast<Id>(working_.rows()[row].penalty * kPenaltyKept));
}

void Descent::keep_attempt() {
  sites_ = pick(cover_->sites, attempt_.columns);
  for (Index i = 0; i < length(cover_->points); ++i)
    working_.rows()[cover_->points[i]].penalty = attempt_.penalties[i];
}

Plan Descent::evaluate() {
  if (survey_) return survey_->plan(sites_);
  Plan plan = goal_.plan(sites_, *meter_);
  if (!outline_->empty() && !goal_.problem->source->walks())
    survey_.emplace(goal_, 1.1 * std::max(plan.radius, goal_.at(level_).radius), *meter_);
  return plan;
}

void Descent::learn_from(const Plan& plan) {
  if (!working_.has_all_sites() && outline_->empty()) {
    const Indices candidates = goal_.problem->candidates;
    const Index count = WorkingSet::pool_limit(length(plan.chosen)) / 16;
    working_.set_pool(
        concat(plan.chosen, pick(candidates, random_.draws(candidates.size(), count))));
  }
  working_.add_missed(plan, goal_.at(level_).radius, random_);
  cover_.reset();
}

/// Takes the sites and points that matter near the present plan, and keeps them for this level.
void Descent::regroup() {
  const Plan plan = evaluate();
  const double radius = goal_.at(level_).radius;
  working_.set_pool(sites_near(*goal_.problem, *outline_, plan, radius, random_, *meter_));
  working_.add(points_at_risk(*outline_, plan, radius, random_, *meter_));
  learn_from(plan);
}

}  // namespace bwca::center
