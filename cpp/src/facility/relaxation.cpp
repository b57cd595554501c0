#include "facility/relaxation.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "facility/params.hpp"

namespace bwca::facility {

Relaxation::Relaxation(const Instance& instance, const PairTable& table, Meter& meter)
    : instance_(&instance),
      table_(&table),
      meter_(&meter),
      n_(instance.n()),
      last_(instance, table, meter) {}

void Relaxation::set_tops() {
  const Instance& instance = *instance_;
  tops_ = table_->caps;
  for (Index row = 0; row < n_; ++row) {
    const double rate = instance.goal.is_optional() ? 1
                        : instance.may_leave(row)   ? last_.duals.outlier_rate
                                                    : kInfinity;
    if (rate < kInfinity)
      tops_[row] = std::min(tops_[row], rate * instance.weights[row] / instance.replicas);
  }
  for (const SiteRule& rule : instance.rules) tops_.push_back(rule.is_search_only ? 0 : kInfinity);
}

void Relaxation::start(const Duals& duals, std::vector<State> states,
                       std::vector<RegionLimit> limits) {
  volume_ = {};
  volume_.step_size = limits.empty() ? kParams.first_step_size : kParams.first_regional_step_size;
  last_.restrict_to(std::move(states), std::move(limits));
  last_.duals = duals;
  best_ = {};
  set_tops();
  volume_.center = duals.multipliers;
  for (Index at = 0; at < length(tops_); ++at) volume_.center[at] = project(at, volume_.center[at]);
  shares_.clear();
  volume_.value = evaluate(volume_.center, volume_.average);
}

void Relaxation::return_to_best() {
  const std::vector<double> kept = shares_;
  const double rate = last_.duals.outlier_rate;
  last_.duals = best_;
  std::vector<double> multipliers = best_.multipliers;
  std::vector<double> subgradient;
  evaluate(multipliers, subgradient);
  shares_ = kept;
  last_.duals.outlier_rate = rate;
}

Duals Relaxation::price_all(std::vector<Index>& ranking) {
  const double rate = last_.duals.outlier_rate;
  last_.duals = best_;
  last_.duals.is_integral = is_integral;
  Duals priced = last_.price_all(ranking);
  last_.duals.outlier_rate = rate;
  return priced;
}

double Relaxation::evaluate(std::vector<double>& multipliers, std::vector<double>& subgradient) {
  Duals& duals = last_.duals;
  duals.multipliers = multipliers;
  duals.is_integral = is_integral;
  last_.solve(subgradient);
  // With `clusters`, the ascent takes the mean by its own weights, which is nearer the LP.
  average_shares(shares_.empty() ? 1 : clusters.empty() ? 0.1 : 0);
  if (duals.bound > best_.bound || best_.multipliers.empty()) best_ = duals;
  return duals.bound;
}

void Relaxation::average_shares(double weight) {
  shares_.resize(instance_->m());
  for (const Index site : last_.live())
    shares_[site] += weight * (last_.taken(site) - shares_[site]);
}

/// A multiplier at the end of its range does not push beyond it.
void Relaxation::precondition(const std::vector<double>& slope,
                              std::vector<double>& direction) const {
  for (Index at = 0; at < length(slope); ++at) {
    const double now = volume_.center[at];
    const bool is_held = slope[at] > 0 ? now >= tops_[at] : now <= 0;
    direction[at] = is_held ? 0 : scales_[at] * slope[at];
  }
  if (clusters.empty()) return;
  const std::vector<double>& demands = instance_->demands;
  std::vector<double> loads(1 + *std::max_element(clusters.begin(), clusters.end()), 1e-300);
  std::vector<double> unserved(loads.size());
  for (Index row = 0; row < n_; ++row) {
    loads[clusters[row]] += demands[row];
    if (direction[row] != 0) unserved[clusters[row]] += demands[row] * slope[row];
  }
  const double scale = kParams.cluster_step * sum_of(Span(scales_).slice(0, n_)) / sum_of(loads);
  for (Index row = 0; row < n_; ++row)
    direction[row] += scale * demands[row] * unserved[clusters[row]] / loads[clusters[row]];
}

/// θ moves by a step that halves whenever the weight left out crosses the budget. The multipliers
/// that it holds down move with it.
void Relaxation::adjust_outlier_rate() {
  const Instance& instance = *instance_;
  std::vector<Index> held;
  double left_out = 0;
  for (Index row = 0; row < n_; ++row) {
    if (!instance.may_leave(row) || volume_.center[row] < tops_[row] ||
        tops_[row] == table_->caps[row])
      continue;
    held.push_back(row);
    left_out += instance.weights[row] * std::max(0.0, volume_.average[row] / instance.replicas);
  }
  const bool rises = left_out > instance.outliers;
  const double size = std::abs(rate_step_) * (rises == (rate_step_ > 0) ? 1.2 : 0.5);
  rate_step_ = std::clamp(size, 1e-4, 1.0) * (rises ? 1 : -1);
  last_.duals.outlier_rate *= std::exp(rate_step_);
  set_tops();
  for (const Index row : held) volume_.center[row] = tops_[row];
  for (Index row = 0; row < n_; ++row) volume_.center[row] = project(row, volume_.center[row]);
  std::vector<double> subgradient;
  volume_.value = evaluate(volume_.center, subgradient);
}

void Relaxation::set_scales(double target) {
  const Instance& instance = *instance_;
  const std::vector<double>& now = volume_.center;
  const double total = sum_of(Span(now).slice(0, n_)) + 1e-3 * target;
  const double k = std::max(1.0, sum_of(shares_));
  const double weight = sum_of(instance.weights);
  const double demand = instance.is_capacitated ? sum_of(instance.demands) : 0;
  const bool is_weighed = instance.goal.kind != Goal::Kind::set_cover || instance.outliers > 0;
  scales_.resize(now.size());
  for (Index row = 0; row < n_; ++row) {
    const double share = (is_weighed ? instance.weights[row] / weight : 1.0 / n_) +
                         (demand > 0 ? instance.demands[row] / demand : 0) + 0.01 / n_;
    scales_[row] = now[row] / total + 0.2 * share;
  }
  for (Index t = 0; t < length(instance.rules); ++t) {
    const double unit = instance.rules[t].scale();
    scales_[n_ + t] = (now[n_ + t] * unit / total + 0.2 / k) / k / unit / unit;
  }
}

bool Relaxation::has_converged() const { return volume_.step_size <= kParams.last_step_size; }

void Relaxation::ascend(double target, double cutoff, Index steps) {
  constexpr Index kStepsPerScaling = 20;
  for (Index step = 0; step < steps && best_.bound < cutoff && !has_converged(); ++step) {
    if (step % kStepsPerScaling == 0) set_scales(target);
    meter_->count_iteration();
    meter_->charge(15.0 * n_);
    const bool has_moved = volume_.step(*this, kParams.ascent, target - volume_.value);
    if (has_moved && !clusters.empty()) average_shares(volume_.last_weight);
    if (instance_->outliers > 0 && (step % 12 == 11 || !has_moved)) {
      adjust_outlier_rate();
    } else if (!has_moved) {
      volume_.step_size = 0;
    }
  }
}

}  // namespace bwca::facility
