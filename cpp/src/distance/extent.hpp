#pragma once

#include <algorithm>
#include <cmath>
#include <mutex>

#include "bwca/core/random.hpp"
#include "bwca/core/run.hpp"
#include "bwca/distance/matrix_view.hpp"
#include "distance/kernels.hpp"

namespace bwca {

/// Whether the values of a row lie closer together in memory than those of a column.
template <class T>
bool is_row_major(const MatrixView<T>& matrix) {
  return std::abs(matrix.col_stride) <= std::abs(matrix.row_stride);
}

/// The range of a matrix's values, in one pass in memory order.
template <class T>
Extent extent_of(MatrixView<T> matrix, Run& run) {
  if (!is_row_major(matrix)) matrix = matrix.transposed();
  const auto merge = [](Extent& into, const Extent& part) {
    into = {std::min(into.lowest, part.lowest), std::max(into.highest, part.highest),
            into.has_nan || part.has_nan};
  };
  const auto extent = kernels().of<T>().extent;
  Extent whole;
  std::mutex lock;
  const Index chunk = 1 + (Index{1} << 18) / (1 + matrix.cols);
  const double work = 0.2 * matrix.rows * matrix.cols;
  run.parallel_chunks(matrix.rows, chunk, work, [&](Index first, Index count) {
    Extent part;
    if (matrix.col_stride == 1 && matrix.row_stride == matrix.cols) {
      part = extent(matrix.data + first * matrix.cols, count * matrix.cols);
    } else {
      std::vector<T> row(matrix.cols);
      for (Index i = first; i < first + count; ++i) {
        for (Index j = 0; j < matrix.cols; ++j) row[j] = matrix(i, j);
        merge(part, extent(row.data(), matrix.cols));
      }
    }
    const std::lock_guard guard(lock);
    merge(whole, part);
  });
  return whole;
}

/// The size of a rounding error in this matrix. It follows the median entry, because a few huge
/// values that stand for "far" must not excuse a real negative.
template <class T>
double rounding_of(const MatrixView<T>& matrix) {
  Random random(0);
  std::vector<double> sample{0};
  for (int draw = 0; draw < 255; ++draw) {
    const Index row = random.below(matrix.rows);
    const double value = matrix(row, random.below(matrix.cols));
    if (value > 0 && value < kInfinity) sample.push_back(value);
  }
  const auto middle = sample.begin() + length(sample) * 5 / 8;
  std::nth_element(sample.begin(), middle, sample.end());
  return 128 * std::numeric_limits<T>::epsilon() * *middle;
}

/// The rows that hold a value which `is_bad`.
template <class T, class Predicate>
std::vector<Index> rows_with(const MatrixView<T>& matrix, Predicate is_bad) {
  std::vector<Index> rows;
  for (Index i = 0; i < matrix.rows; ++i) {
    Index j = 0;
    while (j < matrix.cols && !is_bad(matrix(i, j))) ++j;
    if (j < matrix.cols) rows.push_back(i);
  }
  return rows;
}

}  // namespace bwca
