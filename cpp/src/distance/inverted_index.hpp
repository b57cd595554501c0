#pragma once

#include <cstdint>
#include <vector>

#include "distance/sparse_kernels.hpp"

namespace bwca {

/// Some sparse rows, stored by column, to measure another row against all of them at once. Only the
/// columns that it shares with them cost time. Their entries must outlive the index.
class InvertedIndex {
 public:
  InvertedIndex(Norm norm, Index dims, std::vector<SparseRow> rows);

  /// The number of rows, padded.
  [[nodiscard]] Index width() const { return static_cast<Index>(totals_.size()); }

  /// Writes `width()` values: what `raw_distance` gives for each row, and then infinities.
  void measure(const SparseRow& query, double* out) const;

 private:
  static constexpr std::int32_t kFree = -1;

  struct Column {
    std::int32_t id = kFree;
    std::int32_t count = 0;
    Index start = 0;  // in `full_` or in `listed_`
  };
  struct [[gnu::packed]] Posting {
    std::int32_t row;
    double value;
  };

  /// The column's slot, or else the free one where it would go.
  [[nodiscard]] std::size_t slot_of(std::int32_t id) const;

  /// Whether so many rows have it that whole vectors are faster than a list, as with centroids.
  [[nodiscard]] bool is_full(const Column& column) const {
    return norm_ == Norm::squares && full_share_ * column.count >= width();
  }

  template <Norm kNorm>
  void add_overlaps(const SparseRow& query, double* out) const;

  Norm norm_;
  std::vector<SparseRow> rows_;
  std::vector<double> totals_;
  // An open hash table, or if that is no smaller a slot for each column.
  std::vector<Column> slots_;
  std::uint64_t multiplier_ = 1;
  unsigned shift_ = 0;
  Index full_share_ = 6;  // A full column has one in so many rows, or more.
  std::vector<double> full_;
  std::vector<Posting> listed_;
  const SparseKernels* kernels_ = &sparse_kernels();
};

}  // namespace bwca
