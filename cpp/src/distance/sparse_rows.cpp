#include "distance/sparse_rows.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/vectors.hpp"
#include "distance/ranges.hpp"

namespace bwca {
namespace {

double extended(Norm norm, double raw, double difference) {
  if (norm == Norm::squares) return raw + difference * difference;
  return norm == Norm::sum ? raw + std::abs(difference) : std::max(raw, std::abs(difference));
}

/// As a centroid is beside a point. Its columns are then found by bisection.
bool is_far_longer(const SparseRow& many, const SparseRow& few) { return many.size > 8 * few.size; }

/// A long run of values goes to several sums, so that no addition waits for the last.
double sum_of_squares(const double* values, Index count) {
  std::array<double, 8> sums{};
  Index at = 0;
  for (; at + length(sums) <= count; at += length(sums)) {
    for (Index lane = 0; lane < length(sums); ++lane)
      sums[lane] += values[at + lane] * values[at + lane];
  }
  for (; at < count; ++at) sums[0] += values[at] * values[at];
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

double squares_by_runs(const SparseRow& many, const SparseRow& few) {
  double raw = 0;
  Index done = 0;
  for (Index i = 0; i < few.size; ++i) {
    const Index at =
        std::lower_bound(many.columns + done, many.columns + many.size, few.columns[i]) -
        many.columns;
    raw += sum_of_squares(many.values + done, at - done);
    const bool is_shared = at < many.size && many.columns[at] == few.columns[i];
    raw = extended(Norm::squares, raw, few.values[i] - (is_shared ? many.values[at] : 0));
    done = at + static_cast<Index>(is_shared);
  }
  return raw + sum_of_squares(many.values + done, many.size - done);
}

}  // namespace

void SparseRows::reserve(Index n_rows, Index n_entries) {
  starts_.reserve(n_rows + 1);
  totals_.reserve(n_rows);
  columns_.reserve(n_entries);
  values_.reserve(n_entries);
}

void SparseRows::append(Span<SparseEntry> entries) {
  double total = 0;
  for (const auto& [column, value] : entries) {
    if (value == 0) continue;
    columns_.push_back(column);
    values_.push_back(value);
    total = extended(norm_, total, value);
  }
  end_row(total);
}

void SparseRows::append(const SparseRow& row) {
  columns_.insert(columns_.end(), row.columns, row.columns + row.size);
  values_.insert(values_.end(), row.values, row.values + row.size);
  end_row(row.total);
}

void SparseRows::multiply(double factor) {
  for (Index i = 0; i < size(); ++i) {
    double total = 0;
    for (Index at = starts_[i]; at < starts_[i + 1]; ++at)
      total = extended(norm_, total, values_[at] *= factor);
    totals_[i] = total;
  }
}

void SparseRows::end_row(double total) {
  longest_ = std::max(longest_, length(values_) - starts_.back());
  starts_.push_back(length(values_));
  totals_.push_back(total);
}

double raw_by_differences(Norm norm, const SparseRow& a, const SparseRow& b) {
  if (norm == Norm::squares && is_far_longer(a, b)) return squares_by_runs(a, b);
  if (norm == Norm::squares && is_far_longer(b, a)) return squares_by_runs(b, a);
  double raw = 0;
  Index i = 0;
  Index j = 0;
  while (i < a.size && j < b.size) {
    const bool takes_a = a.columns[i] <= b.columns[j];
    const bool takes_b = b.columns[j] <= a.columns[i];
    raw = extended(norm, raw, (takes_a ? a.values[i] : 0) - (takes_b ? b.values[j] : 0));
    i += static_cast<Index>(takes_a);
    j += static_cast<Index>(takes_b);
  }
  for (; i < a.size; ++i) raw = extended(norm, raw, a.values[i]);
  for (; j < b.size; ++j) raw = extended(norm, raw, b.values[j]);
  return raw;
}

double raw_by_overlap(Norm norm, const SparseRow& a, const SparseRow& b, double overlaps) {
  if (norm == Norm::largest)
    return overlaps == 0 ? std::max(a.total, b.total) : raw_by_differences(norm, a, b);
  const double both = a.total + b.total;
  const double raw = both - 2 * overlaps;
  return raw < kCancelled * both ? raw_by_differences(norm, a, b) : raw;
}

double raw_distance(Norm norm, const SparseRow& a, const SparseRow& b) {
  const SparseRow& few = a.size <= b.size ? a : b;
  const SparseRow& many = a.size <= b.size ? b : a;
  const bool should_bisect = is_far_longer(many, few);
  const std::int32_t* const end = many.columns + many.size;
  const std::int32_t* at = many.columns;
  double overlaps = 0;
  for (Index i = 0; i < few.size; ++i) {
    if (should_bisect) at = std::lower_bound(at, end, few.columns[i]);
    while (at != end && *at < few.columns[i]) ++at;
    if (at != end && *at == few.columns[i])
      overlaps += overlap(norm, few.values[i], many.values[at - many.columns]);
  }
  return raw_by_overlap(norm, a, b, overlaps);
}

bool normalize(std::vector<SparseEntry>& entries) {
  double magnitude = 0;
  for (const SparseEntry& entry : entries) magnitude = std::max(magnitude, std::abs(entry.value));
  if (magnitude == 0) return false;
  const double scale = scale_for(magnitude);
  double squares = 0;
  for (SparseEntry& entry : entries)
    squares = extended(Norm::squares, squares, entry.value *= scale);
  const double root = std::sqrt(squares);
  for (SparseEntry& entry : entries) entry.value /= root;
  return true;
}

}  // namespace bwca
