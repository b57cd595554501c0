#include "center/representatives.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace bwca::center {
namespace {

constexpr Index kMaxCenters = 100;
// A tree grows steeply as its target nears the optimum. So lower targets cost little, and give
// bounds and plans early.
constexpr double kGapShare = 0.6;
constexpr double kClosingGap = 0.01;  // below it, the target is just under the incumbent
// A MIP solver's cuts do better on some sparse covers, and its time grows quickly with the entries.
constexpr double kWorkPerEntrySquared = 30;
constexpr double kMinTreeWork = 1e9;

}  // namespace

bool Representatives::suit(const Objective& objective, const Bounds& bounds) {
  const double n_new = objective.counts_centers ? bounds.upper : objective.model->n_new;
  return objective.model->outliers == 0 && n_new <= kMaxCenters;
}

double Representatives::next_target(const Bounds& bounds) const {
  const double highest = objective_.just_below(bounds.upper);
  if (bounds.upper == kInfinity || bounds.lower >= (1 - kClosingGap) * highest) return highest;
  const double target = bounds.lower + kGapShare * (highest - bounds.lower);
  return objective_.counts_centers ? std::floor(target) : target;
}

bool Representatives::step(Bounds& bounds, Meter& meter) {
  const Index n_sites = length(objective_.model->candidates);
  if (!tree_) {
    target_ = next_target(bounds);
    points_.clear();
    balls_ = BitCover(n_sites);
    tree_.emplace(Cover{}, 0);
  }
  const Verdict verdict = tree_->explore(deadline_, meter);
  if (verdict == Verdict::unknown) return false;
  if (verdict == Verdict::impossible) {
    bounds.lower = objective_.counts_centers ? target_ + 1 : std::nextafter(target_, kInfinity);
    tree_.reset();
    return true;
  }
  const Plan plan = objective_.plan(tree_->sites(), meter);
  bounds.offer(objective_.cost(plan), plan.chosen);
  const bool is_met = target_ > objective_.just_below(bounds.upper);
  if (is_met) {
    if (bounds.is_closed(objective_)) return true;
    target_ = next_target(bounds);
    balls_ = BitCover(n_sites);
  }
  if (!add_missed(plan, meter) && !is_met) return false;
  const double begin = meter.spent();
  Cover harder = cover(meter);
  const double work = kMinTreeWork + kWorkPerEntrySquared * std::pow(harder.n_entries(), 2);
  deadline_ = begin + meter.run().effort() * work;
  tree_->tighten(std::move(harder), objective_.at(target_).k);
  return meter.spent() < deadline_;
}

/// Adds the farthest point of each cluster, and of those unreached, if it lies beyond the target.
bool Representatives::add_missed(const Plan& plan, Meter& meter) {
  const Model& model = *objective_.model;
  const std::vector<double>& distances = plan.nearest.distances;
  const double radius = objective_.at(target_).radius;
  const auto is_missed = [&](Index i) { return distances[i] > radius; };
  std::vector<Index> farthest =
      highest_by_label(where(length(distances), is_missed), plan.nearest.labels, distances);
  meter.spend(2.0 * length(distances));
  drop_if(farthest, [&](Index i) { return contains(points_, model.points[i]); });
  points_ = concat(points_, pick(model.points, farthest));
  return !farthest.empty();
}

Cover Representatives::cover(Meter& meter) {
  const Model& model = *objective_.model;
  const double radius = objective_.at(target_).radius;
  const double reach = objective_.reach(radius);
  const Index first = balls_.n_rows();
  const Indices added = Indices(points_).slice(first, length(points_));
  balls_.add_rows(added.size());
  const auto set = [&](Index, const Pairs& pairs) {
    for (Index at = 0; at < pairs.count; ++at)
      balls_.set(pairs.sites[at], first + pairs.points[at]);
  };
  range_search(meter, *model.source, added, std::min(reach, kLargestFinite), model.candidates,
               {set});

  const std::vector<Index> kept = balls_.maximal(meter);
  Cover cover;
  cover.columns = balls_.lists(kept);
  cover.sites = pick(model.candidates, kept);
  cover.openings.resize(kept.size());
  cover.rows = cover.columns.transposed(length(points_), meter);
  cover.points = iota(length(points_));
  cover.weights.assign(points_.size(), 1);
  cover.multipliers.resize(points_.size());
  cover.remove_uncovered(meter);
  return cover;
}

}  // namespace bwca::center
