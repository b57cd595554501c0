#include "center/ascent.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "bwca/core/check.hpp"
#include "center/pricing.hpp"

namespace bwca::center {
namespace {

constexpr double kMostTreeEntries = 3e7;
constexpr double kWorthKeeping = 0.7;  // of multipliers, in a pooled site
constexpr double kScatter = 0.3;       // noise that spreads new rows over all thin places

}  // namespace

Ascent::Ascent(const Goal& goal, Index k, Meter& meter)
    : goal_(goal),
      meter_(&meter),
      random_(goal.problem->seed + 1),
      working_(*goal.problem, k, Pool::complete, meter) {}

void Ascent::step(Bracket& bracket, double until) {
  if (level_ < bracket.lower || level_ > goal_.just_below(bracket.upper)) {
    rounds_left_ = 0;
    deadline_ = 0;
    tree_.reset();
  }
  if (deadline_ == 0 && !is_relaxation_spent(bracket)) {
    relax(bracket);
  } else if (working_.has_all_sites()) {
    branch(bracket, until);
  } else {
    ceiling_ = kInfinity;
    effort_ = std::min<Index>(2 * effort_, 64);
  }
}

Cover Ascent::pose(const Bracket& bracket, double level) {
  working_.set_pool(goal_.problem->candidates);
  level_ = level;
  deadline_ = 0;
  tree_.reset();
  return reduced_cover(bracket);
}

void Ascent::accept(Bracket& bracket, std::vector<Index> sites) {
  const Plan plan = goal_.plan(std::move(sites), *meter_);
  bracket.offer(goal_.cost(plan), plan.chosen);
  working_.add_missed(plan, goal_.at(level_).radius, random_);
}

void Ascent::refute(Bracket& bracket, double needed) {
  BWCA_ASSERT(level_ >= bracket.lower && level_ < bracket.upper);
  if (goal_.counts_centers) {
    bracket.lower = std::max(level_ + 1, std::ceil(needed));
  } else {
    bracket.lower =
        working_.has_all_sites() ? working_.next_radius() : std::nextafter(level_, kInfinity);
  }
}

Cover Ascent::reduced_cover(const Bracket& bracket) {
  const double radius = goal_.at(level_).radius;
  const bool looks_ahead = !goal_.counts_centers && working_.has_all_sites();
  Cover cover = working_.cover(radius, looks_ahead ? bracket.upper : radius);
  cover.reduce(*meter_);
  return cover;
}

bool Ascent::is_relaxation_spent(const Bracket& bracket) const {
  if (ceiling_ == kInfinity) return false;
  if (bracket.upper == kInfinity || goal_.counts_centers) return ceiling_ <= level_;
  return ceiling_ - bracket.lower <= 0.05 * (bracket.upper - bracket.lower);
}

void Ascent::relax(Bracket& bracket) {
  if (rounds_left_ == 0) {
    const double highest = goal_.just_below(bracket.upper);
    const double halfway = bracket.lower + (std::min(ceiling_, highest) - bracket.lower) / 2;
    const bool may_close = bracket.upper == kInfinity || bracket.lower > 0.99 * highest;
    level_ = may_close && ceiling_ > highest ? highest : halfway;
    if (goal_.counts_centers) level_ = bracket.lower;
    rounds_left_ = 12;
  }
  const Question question = goal_.at(level_);
  if (working_.rows().empty())
    working_.add_missed(goal_.plan(bracket.chosen, *meter_), question.radius / 2, random_);
  Cover cover = reduced_cover(bracket);
  const bool stops_early = working_.has_all_sites() && !goal_.counts_centers;
  const CoverBound bound = relax_cover(
      cover, stops_early ? std::optional(question.k) : std::nullopt, 256 * effort_, *meter_);
  working_.remember(cover);
  double needed = bound.needed;
  const bool must_price = needed > question.k && needed < kInfinity && !working_.has_all_sites();
  if (must_price) needed = price_all_sites(cover, bound);
  if (needed > question.k) refute(bracket, needed);
  if (needed > question.k && !goal_.counts_centers) return;
  const double least = std::min(
      0.98, bound.estimate / std::max(1.0, goal_.counts_centers ? bracket.lower : question.k));
  const bool has_grown = add_undercovered(cover, least);
  if (needed > question.k || ((has_grown || must_price) && --rounds_left_ > 0)) return;
  rounds_left_ = 0;
  const bool can_tighten = !goal_.counts_centers && bracket.upper < kInfinity;
  ceiling_ = can_tighten && working_.has_all_sites() ? working_.tight_radius() : level_;
}

/// Checks the multipliers against every candidate, and pools those that hold the most.
double Ascent::price_all_sites(const Cover& cover, const CoverBound& bound) {
  std::vector<Index> points;
  std::vector<double> duals;
  for (Index i = 0; i < cover.rows.size(); ++i) {
    if (bound.duals[i] == 0) continue;
    points.push_back(working_.rows()[cover.points[i]].point);
    duals.push_back(bound.duals[i]);
  }
  const Problem& problem = *goal_.problem;
  Pricing pricing =
      price_sites(problem, points, duals, goal_.at(level_).radius, problem.candidates, *meter_);
  for (Index j = 0; j < cover.columns.size(); ++j) {
    if (sum_over(cover.columns[j], bound.duals.data()) > kWorthKeeping)
      pricing.fullest_sites.push_back(cover.sites[j]);
  }
  working_.set_pool(pricing.fullest_sites);
  return pricing.needed;
}

/// Adds points that the relaxation's shares cover less than `least`, and says if there were any.
bool Ascent::add_undercovered(const Cover& cover, double least) {
  const Problem& problem = *goal_.problem;
  const double radius = goal_.at(level_).radius;
  if (working_.rows().size() == problem.points.size()) return false;
  std::vector<Index> sites = problem.fixed;
  std::vector<double> shares(sites.size(), 1);
  for (Index j = 0; j < cover.columns.size(); ++j) {
    if (cover.shares[j] < 1e-3) continue;
    sites.push_back(cover.sites[j]);
    shares.push_back(cover.shares[j]);
  }
  std::vector<double> covered(problem.points.size());
  meter_->search(*problem.source, problem.points, radius, sites, [&](const Pairs& pairs) {
    for (Index at = 0; at < pairs.count; ++at) covered[pairs.points[at]] += shares[pairs.sites[at]];
  });
  std::vector<std::pair<double, Index>> lacking;
  for (Index i = 0; i < length(covered); ++i) {
    if (covered[i] < least && !working_.has(i))
      lacking.emplace_back(covered[i] + kScatter * random_.uniform(), i);
  }
  const Index count = std::min(length(lacking), 2 * working_.quota());
  std::partial_sort(lacking.begin(), lacking.begin() + count, lacking.end());
  std::vector<Index> added(count);
  for (Index i = 0; i < count; ++i) added[i] = lacking[i].second;
  working_.add(added);
  return count > 0;
}

void Ascent::branch(Bracket& bracket, double until) {
  if (deadline_ == 0) {
    const double highest = goal_.just_below(bracket.upper);
    const bool is_bold = boldness_ >= 1 || bracket.upper == kInfinity;
    level_ = is_bold ? highest : bracket.lower + boldness_ * (highest - bracket.lower);
    if (goal_.counts_centers) level_ = std::floor(level_);
    deadline_ = meter_->spent() * 1.5 + 1e6;
  }
  if (!tree_) tree_.emplace(reduced_cover(bracket), goal_.at(level_).k);
  const double soon = meter_->spent() + 1e7;
  const Verdict verdict = tree_->explore(std::min({until, deadline_, soon}), *meter_);
  if (verdict == Verdict::impossible) {
    refute(bracket);
    boldness_ = std::min(1.0, 2 * boldness_);
  } else if (verdict == Verdict::found) {
    accept(bracket, tree_->sites());
  } else if (meter_->spent() >= deadline_ || tree_->n_entries() > kMostTreeEntries) {
    boldness_ /= 4;
    deadline_ = 0;
  } else {
    return;
  }
  tree_.reset();
}

}  // namespace bwca::center
