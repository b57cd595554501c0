#pragma once

#include "bwca/distance/matrix_view.hpp"
#include "bwca/distance/source.hpp"

namespace bwca {

/// Where the distance of points i < j stands among the n (n - 1) / 2 of a condensed matrix.
inline Index condensed_offset(Index n, Index i, Index j) { return i * (2 * n - i - 3) / 2 + j - 1; }

/// The upper triangle of a symmetric matrix, row by row, as SciPy's `pdist` returns it. It is read
/// in place. A NaN, an infinity or a value that is negative beyond rounding throws.
template <class T>
class CondensedSource final : public DistanceSource {
 public:
  explicit CondensedSource(Span<T> distances, const RunOptions& options = {});
  explicit CondensedSource(MatrixView<T> column, const RunOptions& options = {});

  [[nodiscard]] Index n_points() const override { return n_; }
  [[nodiscard]] Index n_sites() const override { return n_; }
  [[nodiscard]] Geometry geometry() const override { return Geometry::symmetric; }
  [[nodiscard]] bool all_finite() const override { return true; }
  [[nodiscard]] double pair_work() const override { return 2; }

  void block(Indices points, Indices sites, double* out) const override;

 private:
  Span<T> distances_;
  Index n_;
};

extern template class CondensedSource<float>;
extern template class CondensedSource<double>;

}  // namespace bwca
