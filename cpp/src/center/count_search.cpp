#include "center/count_search.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "center/start.hpp"

namespace bwca::center {
namespace {

constexpr double kFirstGuess = 0.25;  // how far it lies from the incumbent towards the bound
// Gains are shares of the radius.
constexpr double kHopedGain = 0.005;  // of a new plan over one that was not searched to its end
constexpr double kGainsToCome = 1.5;  // times the gain since the last review
constexpr double kSmallGain = 0.002;

}  // namespace

CountSearch::CountSearch(const Objective& objective, const Pooling& pooling, Start start,
                         double review_work, Meter& meter)
    : radius_(objective.model->clients.max_distance),
      model_(*objective.model),
      pooling_(pooling),
      start_(std::move(start)),
      review_work_(review_work),
      meter_(&meter),
      random_(model_.seed + 3) {
  model_.clients.max_distance = kInfinity;
}

void CountSearch::step(Bounds& counts, double until) {
  if (meter_->spent() >= next_review_ || radii_.upper == 0) review(counts);
  // Targets lie at most halfway to this, so until the radius is met none is far below it.
  radii_.lower =
      radii_.upper > radius_ ? std::max(0.0, 2 * (1 - kSmallGain) * radius_ - radii_.upper) : 0;
  if (radii_.upper > 0) heuristic_->step(radii_, std::min(until, next_review_));
  if (radii_.upper <= radius_ && radii_.upper < kInfinity)
    counts.offer(Objective{&model_}.count_of(radii_.chosen), radii_.chosen);
}

/// How many centers would do, if the radius falls by this share more.
double CountSearch::estimate(double gain) const {
  // The coreset grows as the d-th power of its spacing falls.
  const std::vector<double>& spacings = pooling_.coreset->spacings;
  const Index many = std::min(4 * model_.n_new + 16, length(spacings) - 1);
  const double shrinkage = spacings[many / 8] / spacings[many];
  const double d = shrinkage > 1 ? std::clamp(std::log(8.0) / std::log(shrinkage), 1.0, 6.0) : 2;
  const double ratio = radii_.upper * (1 - gain) / radius_;
  return ratio > 0 ? std::ceil(model_.n_new * std::pow(ratio, d)) : 0;
}

/// A plan takes more centers well, but with fewer it is better made anew.
void CountSearch::review(const Bounds& counts) {
  const double least = std::max(1.0, counts.lower);
  const double most = counts.upper - 1;
  if (!heuristic_ || model_.n_new > most) {
    const double guess = heuristic_ ? estimate(kHopedGain) : most - kFirstGuess * (most - least);
    model_.n_new = static_cast<Index>(std::clamp(std::round(guess), least, most));
    restart(start_({&model_}));
  } else {
    const double gain = radii_.upper < reviewed_radius_ ? 1 - radii_.upper / reviewed_radius_ : 0;
    const auto k = static_cast<Index>(std::clamp(estimate(kGainsToCome * gain), least, most));
    n_idle_ = gain < kSmallGain ? n_idle_ + 1 : 0;
    if (k > model_.n_new) {
      model_.n_new = k;
      restart(traverse({&model_}, radii_.chosen, meter_->run()));
    }
  }
  reviewed_radius_ = radii_.upper;
  next_review_ = meter_->spent() + review_work_;
}

void CountSearch::restart(const Plan& plan) {
  radii_ = {0, plan.radius, plan.chosen};
  heuristic_.emplace(Objective{&model_}, model_.n_new, pooling_, random_.next(), *meter_);
  n_idle_ = 0;
}

}  // namespace bwca::center
