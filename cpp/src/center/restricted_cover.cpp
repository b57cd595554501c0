#include "center/restricted_cover.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/memory.hpp"

namespace bwca::center {

RestrictedCover::RestrictedCover(const Model& model, Index k, Balls* balls, Meter& meter)
    : model_(&model), meter_(&meter), k_(k), balls_(balls), row_of_(model.points.size(), -1) {
  if (balls != nullptr) return;
  set_pool(model.candidates);
  const Index n = length(model.points);
  if (n <= 64 + 12 * k) add(iota(n));
}

std::vector<Index> RestrictedCover::column_starts() const {
  std::vector<Index> starts{0};
  for (const Column& column : columns_) starts.push_back(starts.back() + length(column.rows));
  return starts;
}

Index RestrictedCover::batch_size() const { return 8 + std::max(k_, length(rows_) / 8); }

std::vector<Index> RestrictedCover::source_points(Index first_row) const {
  std::vector<Index> points;
  for (Index i = first_row; i < length(rows_); ++i)
    points.push_back(model_->points[rows_[i].point]);
  return points;
}

void RestrictedCover::add(Indices points) {
  const Nearest fixed =
      find_nearest(*meter_, *model_->source, pick(model_->points, points), model_->fixed);
  for (Index i = 0; i < points.size(); ++i) {
    if (has(points[i])) continue;
    row_of_[points[i]] = static_cast<Id>(rows_.size());
    rows_.push_back({points[i], fixed.distances[i]});
  }
}

void RestrictedCover::add_missed(const Plan& plan, double radius, Random& random) {
  const std::vector<double>& distances = plan.nearest.distances;
  // A graph can round a path differently from its two ends, and the plan's end counts.
  for (const Index j : positions_among(pool_, plan.chosen)) {
    for (Index at = 0;
         plan.listed.empty() && n_gathered_ > 0 && j >= 0 && at < length(columns_[j].rows); ++at) {
      double& kept = columns_[j].distances[at];
      const double found = distances[rows_[columns_[j].rows[at]].point];
      if (kept <= radius && found > radius && kept >= found * (1 - 1e-6)) kept = found;
    }
  }
  std::vector<Index> missed;
  double outlier_budget = model_->outliers;
  for (Index i = 0; i < length(distances); ++i) {
    if (distances[i] <= radius) continue;
    if (has(plan.point(i))) {
      outlier_budget -= model_->weights[plan.point(i)];
      continue;
    }
    missed.push_back(i);
  }
  meter_->spend(2.0 * length(distances) + 10.0 * length(missed));
  std::vector<Index> added = concat(highest_by_label(missed, plan.nearest.labels, distances),
                                    random.sample(missed, batch_size() - k_));
  if (outlier_budget > 0) {
    const auto is_farther = [&](Index a, Index b) { return distances[a] > distances[b]; };
    std::stable_sort(missed.begin(), missed.end(), is_farther);
    for (auto next = missed.begin(); next != missed.end() && outlier_budget >= 0; ++next) {
      added.push_back(*next);
      outlier_budget -= model_->weights[plan.point(*next)];
    }
  }
  add(plan.listed.empty() ? added : pick(plan.listed, added));
}

void RestrictedCover::add_apart(Indices points, Span<double> urgencies, Index count) {
  add(pick(points, best_apart(*model_->source, pick(model_->points, points), urgencies,
                              source_points(0), count, *meter_)));
}

double RestrictedCover::dimension() const {
  constexpr double kShrunk = 0.97;
  double n_all = 1;
  double n_inner = 1;
  for (Index j = 0; j < length(columns_); j += 4) {
    n_all += length(columns_[j].distances);
    for (const double distance : columns_[j].distances)
      n_inner += static_cast<double>(distance <= kShrunk * horizon_);
  }
  return std::log(n_inner / n_all) / std::log(kShrunk);
}

std::vector<Index> RestrictedCover::points() const {
  std::vector<Index> all;
  all.reserve(rows_.size());
  for (const Row& row : rows_) all.push_back(row.point);
  return all;
}

void RestrictedCover::drop_rows(const std::function<bool(Index row)>& is_needless) {
  for (const Row& row : rows_) row_of_[row.point] = -1;
  rows_ = pick(rows_, where(length(rows_), std::not_fn(is_needless)));
  for (Id i = 0; i < length(rows_); ++i) row_of_[rows_[i].point] = i;
  n_gathered_ = 0;
}

void RestrictedCover::set_pool(Indices given) {
  std::vector<Index> sites = sorted_unique(given);
  std::vector<double> openings(sites.size());
  for (Index j = 0; j < length(pool_); ++j) {
    const Index kept = openings_[j] > 0 ? position_in(sites, pool_[j]) : -1;
    if (kept >= 0) openings[kept] = openings_[j];
  }
  meter_->spend(40.0 * length(sites));
  if (sites != pool_) n_gathered_ = 0;
  pool_ = std::move(sites);
  openings_ = std::move(openings);
}

void RestrictedCover::gather() {
  const DistanceSource& source = *model_->source;
  const std::vector<Index> points = source_points(n_gathered_);
  columns_.resize(pool_.size());
  for (Index j = 0; n_gathered_ == 0 && j < length(columns_); ++j) {
    columns_[j].rows.clear();
    columns_[j].distances.clear();
  }
  const double limit = model_->clients.max_distance;
  const auto keep = [&](Index point, Index site, double distance) {
    // A pair that misses the limit by a rounding is measured from the site, as a plan's are.
    if (distance > limit) distance = source.distance(points[point], pool_[site]);
    columns_[site].rows.push_back(static_cast<Id>(n_gathered_ + point));
    columns_[site].distances.push_back(distance);
  };
  const auto keep_all = [&](Index, const Pairs& pairs) {
    for (Index at = 0; at < pairs.count; ++at)
      keep(pairs.points[at], pairs.sites[at], pairs.distances[at]);
  };
  const double reach = horizon_ * (1 + 2 * source.tolerance().relative);
  if (balls_ == nullptr || !balls_->for_each_listed(points, reach, pool_, *meter_, keep))
    range_search(*meter_, source, points, reach, pool_, {keep_all, nullptr, 8});
  n_gathered_ = length(rows_);
}

void RestrictedCover::trim(double horizon) {
  const double work = pass_work(column_starts().back());
  for_ranges(*meter_, length(columns_), work, [&](Index, Index first, Index last) {
    for (Index j = first; j < last; ++j) {
      auto& [rows, distances] = columns_[j];
      Index count = 0;
      for (Index at = 0; at < length(rows); ++at) {
        rows[count] = rows[at];
        distances[count] = distances[at];
        count += static_cast<Index>(distances[at] <= horizon);
      }
      rows.resize(count);
      distances.resize(count);
    }
  });
  horizon_ = horizon;
}

Cover RestrictedCover::cover(double radius, double horizon) {
  horizon = std::min(horizon, model_->clients.max_distance);
  if (horizon > horizon_) n_gathered_ = 0;
  if (n_gathered_ == 0) horizon_ = horizon;
  if (horizon < 0.97 * horizon_) trim(horizon);
  gather();
  const std::vector<Index> room = column_starts();
  const auto entries = static_cast<double>(room.back());
  if (entries > 5e7) {
    require_memory(24 * entries, "a cover of " + std::to_string(rows_.size()) + " points",
                   "use fewer candidates");
  }

  Cover cover;
  cover.outlier_budget = model_->outliers;
  const Gap widest{0, std::nextafter(horizon_, kInfinity)};
  gap_ = widest;
  std::vector<Id> renamed(rows_.size(), -1);
  for (Index i = 0; i < length(rows_); ++i) {
    gap_.exclude(rows_[i].fixed_distance, radius);
    if (rows_[i].fixed_distance <= radius) continue;
    renamed[i] = static_cast<Id>(cover.points.size());
    cover.points.push_back(i);
    cover.weights.push_back(model_->weights[rows_[i].point]);
    cover.multipliers.push_back(rows_[i].multiplier);
  }
  Meter& meter = *meter_;
  std::vector<Index> kept;
  std::vector<Gap> gaps(columns_.size());
  const Lists unsorted = Lists::written(room, meter, kept, [&](Index j, Id* out) {
    const auto& [rows, distances] = columns_[j];
    Gap gap = widest;
    for (Index at = 0; at < length(rows); ++at) {
      *out = renamed[rows[at]];
      if (*out < 0) continue;
      out += static_cast<Index>(distances[at] <= radius);
      gap.exclude(distances[at], radius);
    }
    gaps[j] = gap;
    return out;
  });
  for (const Gap& gap : gaps) gap_ = {std::max(gap_.low, gap.low), std::min(gap_.high, gap.high)};
  cover.sites = pick(pool_, kept);
  cover.openings = pick(openings_, kept);
  cover.rows = unsorted.transposed(length(cover.points), meter);
  cover.columns = cover.rows.transposed(length(kept), meter);
  uncovered_.clear();
  for (Index i = 0; i < cover.rows.size(); ++i) {
    if (cover.rows[i].empty()) uncovered_.push_back(rows_[cover.points[i]].point);
  }
  cover.remove_uncovered(meter);
  meter_->charge(2e3 + 10.0 * length(pool_));
  spend_on_passes(*meter_, 3 * entries + 5 * cover.n_entries(), cover.n_entries());
  return cover;
}

void RestrictedCover::remember(const Cover& cover) {
  for (Row& row : rows_) row.multiplier = 0;
  for (Index i = 0; i < length(cover.points); ++i)
    rows_[cover.points[i]].multiplier = cover.multipliers[i];
  std::fill(openings_.begin(), openings_.end(), 0);
  for (Index j = 0; j < length(cover.sites); ++j) {
    if (cover.openings[j] > 0) openings_[position_in(pool_, cover.sites[j])] = cover.openings[j];
  }
}

}  // namespace bwca::center
