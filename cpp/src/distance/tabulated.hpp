#pragma once

#include <memory>
#include <vector>

#include "bwca/distance/matrix.hpp"

namespace bwca {

/// The distances between some points and sites of another source, found once. They are numbered by
/// their positions in those lists.
class Tabulated final : public DistanceSource {
 public:
  /// Null unless the pairs are dear and few, as on a small graph. Both lists rise.
  static std::unique_ptr<Tabulated> if_worthwhile(const DistanceSource& source, Indices points,
                                                  Indices sites, Run& run) {
    const double pairs = 1.0 * points.size() * sites.size();
    if (source.pair_work() < 20 || pairs < 1e3 || pairs > 1.5e6) return nullptr;
    return std::make_unique<Tabulated>(source, points, sites, run);
  }

  static std::unique_ptr<Tabulated> if_worthwhile(const DistanceSource& source, Run& run) {
    return if_worthwhile(source, iota(source.n_points()), iota(source.n_sites()), run);
  }

  Tabulated(const DistanceSource& source, Indices points, Indices sites, Run& run)
      : source_(&source),
        is_whole_(points.size() == source.n_points() && sites.size() == source.n_sites()),
        table_(distance_table(source, points, sites, run)),
        matrix_({table_.data(), sites.size(), points.size()}, Direction::from_center,
                one_thread()) {}

  [[nodiscard]] Index n_points() const override { return matrix_.n_points(); }
  [[nodiscard]] Index n_sites() const override { return matrix_.n_sites(); }
  [[nodiscard]] Geometry geometry() const override {
    return is_whole_ ? source_->geometry() : Geometry::general;
  }
  [[nodiscard]] Tolerance tolerance() const override { return source_->tolerance(); }
  [[nodiscard]] bool points_are_sites() const override {
    return is_whole_ && source_->points_are_sites();
  }
  [[nodiscard]] bool all_finite() const override { return matrix_.all_finite(); }
  [[nodiscard]] double pair_work() const override { return matrix_.pair_work(); }

  void block(Indices points, Indices sites, double* out) const override {
    matrix_.block(points, sites, out);
  }
  [[nodiscard]] std::unique_ptr<RangeSearch> within(Indices points, Span<double> radii,
                                                    Indices sites, Run& run) const override {
    return matrix_.within(points, radii, sites, run);
  }

 private:
  static RunOptions one_thread() {
    RunOptions options;
    options.threads = 1;
    return options;
  }

  const DistanceSource* source_;
  bool is_whole_;
  std::vector<double> table_;
  MatrixSource<double> matrix_;
};

}  // namespace bwca
