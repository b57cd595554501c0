#include "center/blend.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "center/cover_bound.hpp"

namespace bwca::center {
namespace {

constexpr Index kMostFits = 40;
constexpr Index kStepsPerFit = 96;
constexpr double kOptimism = 1.012;  // of a count from a sample of the sites, in dense data

}  // namespace

Blend::Blend(const Goal& goal, Index k, const Outline& outline, double guess, double work,
             Meter& meter)
    : goal_(goal),
      outline_(&outline),
      meter_(&meter),
      random_(goal.problem->seed + 2),
      working_(*goal.problem, k, Pool::as_given, meter),
      radius_(goal.at(guess).radius),
      work_left_(work) {}

void Blend::step(Bracket& bracket) {
  const bool is_late = n_fits_ > 0 && meter_->run().elapsed() > meter_->run().seconds_left();
  if (n_fits_ >= kMostFits || work_left_ <= 0 || is_late) return prove(bracket);
  const double before = meter_->spent();
  fit(bracket);
  work_left_ -= meter_->spent() - before;
}

double Blend::radius_within(const Bracket& bracket) const {
  if (goal_.counts_centers) return radius_;
  return std::min(std::max(radius_, bracket.lower), goal_.just_below(bracket.upper));
}

void Blend::fit(const Bracket& bracket) {
  const Problem& problem = *goal_.problem;
  const Index size = length(outline_->points);
  if (n_fits_ == 0) {
    working_.add(outline_->points);
    working_.set_pool(outline_->first_sites((size + 5) / 6));
    mean_.resize(working_.rows().size());
  }
  radius_ = radius_within(bracket);
  Cover cover = working_.cover(radius_, radius_);
  cover.spare = problem.outliers;  // a row that this pool misses has its sites in another
  relax_cover(cover, std::nullopt, kStepsPerFit, *meter_);
  working_.remember(cover);
  const double weight = 2 / (1.0 + ++n_fits_);  // later fits are better
  for (Index i = 0; i < length(mean_); ++i)
    mean_[i] += weight * (working_.rows()[i].dual - mean_[i]);

  const auto any_candidates = [&](Index count) {
    return pick(problem.candidates, random_.draws(length(problem.candidates), count));
  };
  Pricing sampled = price(priced_rows(radius_), radius_,
                          rising(concat(outline_->sites, any_candidates(3 * size / 2))));
  std::vector<Index>& pool = sampled.fullest_sites;
  for (Index j = 0; j < cover.columns.size(); ++j) {
    if (100 * cover.shares[j] > random_.uniform()) pool.push_back(cover.sites[j]);
  }
  working_.set_pool(
      concat(concat(pool, random_.sample(outline_->sites, size / 10)), any_candidates(size / 12)));
  if (goal_.counts_centers || n_fits_ < 4) return;
  radius_ *= std::pow(std::clamp(sampled.needed / (kOptimism * problem.n_new), 0.7, 1.2), 0.25);
}

/// A ball holds multipliers about as its area does, which says what radius to try next.
void Blend::prove(Bracket& bracket) {
  const double radius = radius_within(bracket);
  const std::vector<Index> rows = priced_rows(radius);
  const Pricing proof = price(rows, radius, goal_.problem->candidates);
  const double needed = proof.needed;
  support_ = length(rows) / std::max(1.0, needed);
  --proofs_left_;
  if (goal_.counts_centers) {
    bracket.lower = std::max(bracket.lower, std::ceil(needed));
    proofs_left_ = 0;
    return;
  }
  const double excess = needed / goal_.problem->n_new;
  if (excess > 1) bracket.lower = std::nextafter(radius, kInfinity);
  if (excess > 1 || !has_proof_) {
    // Scaling leaves room around many points, which the next proof takes up.
    for (Index i = 0; i < length(rows); ++i) mean_[rows[i]] = proof.duals[i];
  }
  has_proof_ |= excess > 1;
  // Multipliers fit the radius that they were made for, and hold up worse above it than below.
  radius_ = radius * std::pow(std::clamp(excess, 0.5, 1.5), excess > 1 ? 0.25 : 0.5);
  constexpr std::array kRetreats{1.0, 0.7, 0.96, 0.997};  // by the proofs that are left
  if (!has_proof_) radius_ *= kRetreats[proofs_left_];
  if (radius_ < 1.0005 * bracket.lower) proofs_left_ = 0;
}

std::vector<Index> Blend::priced_rows(double radius) {
  constexpr double kNegligible = 1e-5;
  std::vector<Index> rows;
  for (Index i = 0; i < length(mean_); ++i) {
    if (mean_[i] > kNegligible && working_.rows()[i].fixed_distance > radius) rows.push_back(i);
  }
  return rows;
}

Pricing Blend::price(Indices rows, double radius, Indices sites) {
  return price_sites(*goal_.problem, pick(outline_->points, rows), pick(mean_, rows), radius, sites,
                     *meter_);
}

}  // namespace bwca::center
