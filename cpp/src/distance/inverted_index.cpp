#include "distance/inverted_index.hpp"

#include <algorithm>
#include <utility>

#include "core/vectors.hpp"

namespace bwca {

inline std::size_t InvertedIndex::slot_of(std::int32_t id) const {
  std::size_t slot = (static_cast<std::uint64_t>(id) * multiplier_) >> shift_;
  while (slots_[slot].id != id && slots_[slot].id != kFree) slot = (slot + 1) & (slots_.size() - 1);
  return slot;
}

InvertedIndex::InvertedIndex(Norm norm, Index dims, std::vector<SparseRow> rows)
    : norm_(norm), rows_(std::move(rows)), totals_(round_up(length(rows_), kLanes), kInfinity) {
  Index n_entries = 0;
  for (const SparseRow& row : rows_) n_entries += row.size;
  // Beyond the caches a vector is worth only what it takes to read.
  constexpr Index kCachedEntries = 250'000;
  if (n_entries > kCachedEntries) full_share_ = 3;
  unsigned bits = 6;
  while ((Index{1} << bits) < 3 * n_entries) ++bits;
  if ((Index{1} << bits) < dims) {
    multiplier_ = 0x9E3779B97F4A7C15U;
    shift_ = 64 - bits;
  }
  slots_.resize(std::min(Index{1} << bits, dims));

  std::vector<Column*> used;
  for (const SparseRow& row : rows_) {
    for (Index at = 0; at < row.size; ++at) {
      Column& column = slots_[slot_of(row.columns[at])];
      column.id = row.columns[at];
      if (column.count++ == 0) used.push_back(&column);
    }
  }
  Index n_full = 0;
  Index n_listed = 0;
  // A list is filled from its end, which leaves `start` at its start.
  for (Column* column : used)
    column->start = is_full(*column) ? width()* n_full++ : n_listed += column->count;
  full_.resize(n_full * width());
  listed_.resize(n_listed);
  for (Index j = 0; j < length(rows_); ++j) {
    const SparseRow& row = rows_[j];
    totals_[j] = row.total;
    for (Index at = 0; at < row.size; ++at) {
      Column& column = slots_[slot_of(row.columns[at])];
      if (is_full(column)) {
        full_[column.start + j] = row.values[at];
      } else {
        listed_[--column.start] = {static_cast<std::int32_t>(j), row.values[at]};
      }
    }
  }
}

template <Norm kNorm>
void InvertedIndex::add_overlaps(const SparseRow& query, double* out) const {
  for (Index at = 0; at < query.size; ++at) {
    const Column& column = slots_[slot_of(query.columns[at])];
    const double value = query.values[at];
    if (is_full(column)) {
      kernels_->add_scaled(&full_[column.start], value, width(), out);
      continue;
    }
    for (const Posting& posting : Span<Posting>(listed_.data() + column.start, column.count))
      out[posting.row] += overlap(kNorm, value, posting.value);
  }
}

void InvertedIndex::measure(const SparseRow& query, double* out) const {
  const Index count = length(rows_);
  std::fill_n(out, width(), 0);
  if (norm_ == Norm::largest) {
    add_overlaps<Norm::largest>(query, out);
    for (Index j = 0; j < count; ++j) out[j] = raw_by_overlap(norm_, query, rows_[j], out[j]);
    std::fill(out + count, out + width(), kInfinity);
    return;
  }
  norm_ == Norm::sum ? add_overlaps<Norm::sum>(query, out)
                     : add_overlaps<Norm::squares>(query, out);
  if (!kernels_->combine(query.total, totals_.data(), width(), out)) return;
  for (Index j = 0; j < count; ++j) {
    if (out[j] < 0) out[j] = raw_by_differences(norm_, query, rows_[j]);
  }
}

}  // namespace bwca
