#pragma once

#include <memory>
#include <mutex>

#include "bwca/distance/matrix_view.hpp"
#include "bwca/distance/source.hpp"

namespace bwca {

/// A table of costs, read in place. Under `to_center` rows are points and columns are sites; under
/// `from_center` it is the other way round. Infinity means unreachable. A negative value or an
/// asymmetry within the rounding of T counts as rounding; any other negative value, or a NaN,
/// throws.
template <class T>
class MatrixSource final : public DistanceSource {
 public:
  explicit MatrixSource(MatrixView<T> matrix, Direction direction = Direction::to_center,
                        const RunOptions& options = {});

  [[nodiscard]] Index n_points() const override { return matrix_.rows; }
  [[nodiscard]] Index n_sites() const override { return matrix_.cols; }
  [[nodiscard]] bool points_are_sites() const override { return matrix_.rows == matrix_.cols; }
  [[nodiscard]] bool all_finite() const override { return all_finite_; }
  [[nodiscard]] double pair_work() const override { return 0.5; }
  [[nodiscard]] std::optional<Stored> stored() const override { return matrix_; }
  [[nodiscard]] double rounded_up(double limit) const override;

  /// `symmetric` or `general`. The first call reads the matrix.
  [[nodiscard]] Geometry geometry() const override;

  void block(Indices points, Indices sites, double* out) const override;
  [[nodiscard]] std::unique_ptr<RangeSearch> within(Indices points, Span<double> radii,
                                                    Indices sites, Run& run) const override;

 private:
  MatrixView<T> matrix_;
  bool all_finite_ = true;
  mutable std::once_flag geometry_found_;
  mutable Geometry geometry_ = Geometry::general;
};

extern template class MatrixSource<float>;
extern template class MatrixSource<double>;

}  // namespace bwca
