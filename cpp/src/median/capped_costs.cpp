#include "median/capped_costs.hpp"

#include <utility>

namespace bwca::median {

CappedCosts::CappedCosts(const Instance& instance, const CostScale& cost_scale,
                         std::vector<Cost> caps)
    : instance_(&instance),
      cost_scale_(&cost_scale),
      row_bits_(row_bits(instance.n())),
      caps_(std::move(caps)),
      columns_(instance.m()),
      homes_(instance.m(), -1),
      is_loaded_(instance.m()) {
  for (Index row = 0; row < n(); ++row) set_cap(row, caps_[row]);
}

void CappedCosts::set_cap(Index row, Cost cap) {
  // Beyond the greatest allowed distance there are no pairs, so a higher cap is free.
  const bool lists_all = cost_scale_->radius(row, cap) >= instance_->objective.max_distance;
  caps_[row] = lists_all ? ceiling(row) : std::min(cap, ceiling(row));
}

std::vector<Cost> CappedCosts::payments(Indices open) const {
  std::vector<Cost> paid = caps_;
  for (const Index column : open) {
    for_each(column, [&](Index row, Cost cost) { paid[row] = std::min(paid[row], cost); });
  }
  return paid;
}

Cost CappedCosts::granularity() const {
  Cost bits = cost_scale_->penalty();
  for (const Cost cap : caps_) bits |= cap;
  for (const Index column : loaded_) {
    if ((bits & 1) == 0) for_each(column, [&](Index, Cost cost) { bits |= cost; });
  }
  return bits & -bits;
}

void CappedCosts::read(Indices rows, Indices columns, Run& run) {
  std::vector<double> radii(rows.size());
  for (Index i = 0; i < rows.size(); ++i) radii[i] = cost_scale_->radius(rows[i], caps_[rows[i]]);
  const auto store = [this, columns](Index row, Index site, Cost cost) {
    if (cost >= caps_[row]) return;
    columns_[columns[site]].push_back(static_cast<Entry>(cost) << row_bits_ |
                                      static_cast<Entry>(row));
  };
  const std::vector<Index> points = pick(instance_->points, rows);
  const std::vector<Index> sites = pick(instance_->candidates, columns);
  const auto visitor = [&](const auto& use) {
    return [this, use, rows](const Pairs& pairs) {
      cost_scale_->for_each_cost(pairs, use, rows.data());
    };
  };
  const DistanceSource& source = *instance_->source;
  const double n_pairs = 1.0 * rows.size() * columns.size();
  if (!instance_->is_sparse()) {
    for_each_pair(source, points, radii, sites, run, visitor(store));
  } else if (8 * n_pairs < 1.0 * n() * instance_->m()) {
    // So few pairs are cheap to count first. More are trimmed, a batch of columns at a time.
    std::vector<Index> counts(columns.size());
    for_each_pair(source, points, radii, sites, run, visitor([&](Index row, Index site, Cost cost) {
                    counts[site] += static_cast<Index>(cost < caps_[row]);
                  }));
    for (Index j = 0; j < columns.size(); ++j)
      columns_[columns[j]].reserve(size(columns[j]) + counts[j]);
    for_each_pair(source, points, radii, sites, run, visitor(store));
  } else {
    const auto search = source.within(points, radii, sites, run);
    run.parallel_chunks(columns.size(), search->batch_size(), source.pair_work() * n_pairs,
                        [&](Index first, Index count) {
                          search->visit(first, count, visitor(store));
                          for (const Index column : columns.slice(first, count))
                            columns_[column].shrink_to_fit();
                        });
  }
  for (const Index column : columns) {
    const std::vector<Entry>& entries = columns_[column];
    if (entries.empty() || homes_[column] >= 0) continue;
    const Entry cheapest = *std::min_element(entries.begin(), entries.end());
    homes_[column] = static_cast<Index>(cheapest & ((Entry{1} << row_bits_) - 1));
  }
}

void CappedCosts::load(Indices columns, Run& run) {
  std::vector<Index> fresh = sorted_unique(columns);
  drop_if(fresh, [&](Index column) { return is_loaded(column); });
  const Index expected = loaded_.empty() ? 0 : n_pairs_ / length(loaded_) * 5 / 4;
  if (!fresh.empty() && length(fresh) > 0.9 * instance_->m()) {
    // A matrix is read much faster whole than with gaps.
    unload(std::vector<Index>(loaded_));
    fresh = iota(instance_->m());
  }
  if (!instance_->is_sparse()) {
    for (const Index column : fresh) columns_[column].reserve(expected);
  }
  read(iota(n()), fresh, run);
  for (const Index column : fresh) {
    is_loaded_[column] = 1;
    n_pairs_ += size(column);
  }
  const auto middle = loaded_.insert(loaded_.end(), fresh.begin(), fresh.end());
  std::inplace_merge(loaded_.begin(), middle, loaded_.end());
}

void CappedCosts::unload(Indices columns) {
  for (const Index column : columns) {
    n_pairs_ -= size(column);
    is_loaded_[column] = 0;
    columns_[column] = std::vector<Entry>();
  }
  drop_if(loaded_, [&](Index column) { return !is_loaded(column); });
}

void CappedCosts::raise(Indices rows, Span<Cost> caps, Run& run) {
  // Reading only the new pairs could lose one at the old cap, since a graph's queries round apart.
  std::vector<char> is_raised(n());
  for (Index i = 0; i < rows.size(); ++i) {
    is_raised[rows[i]] = 1;
    set_cap(rows[i], caps[i]);
  }
  const Entry mask = (Entry{1} << row_bits_) - 1;
  run.parallel_chunks(length(loaded_), 64, n_pairs_, [&](Index first, Index count) {
    for (const Index column : Indices(loaded_).slice(first, count)) {
      std::vector<Entry>& entries = columns_[column];
      Index kept = 0;
      for (const Entry entry : entries) {
        entries[kept] = entry;
        kept += 1 - is_raised[entry & mask];
      }
      entries.resize(kept);
    }
  });
  read(rows, loaded_, run);
  n_pairs_ = 0;
  for (const Index column : loaded_) n_pairs_ += size(column);
}

OutlierChoice choose_outlier_rows(const Instance& instance, Span<Cost> payments) {
  constexpr double kAboveAnyPayment = 0x1p50;  // keeps a density finite in any unit of weight
  OutlierChoice chosen;
  chosen.total = sum_of(payments);
  if (instance.outliers <= 0) return chosen;
  std::vector<double> densities(instance.n());
  for (Index i = 0; i < instance.n(); ++i)
    densities[i] = payments[i] / kAboveAnyPayment / instance.weights[i];
  chosen.rows = choose_outliers(densities, instance.weights, instance.outliers, 1, &chosen.proven);
  for (const Index row : chosen.rows) chosen.total -= payments[row];
  return chosen;
}

}  // namespace bwca::median
