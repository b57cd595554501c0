#pragma once

#include "bwca/distance/source.hpp"

namespace bwca {

/// Another source, with a surcharge added to each distance beyond a radius. The order of distances
/// stays, so that source's index still serves. It must outlive this one.
class Surcharged final : public DistanceSource {
 public:
  Surcharged(const DistanceSource& source, double radius, double surcharge)
      : source_(&source), radius_(radius), surcharge_(surcharge) {}

  [[nodiscard]] Index n_points() const override { return source_->n_points(); }
  [[nodiscard]] Index n_sites() const override { return source_->n_sites(); }
  [[nodiscard]] bool points_are_sites() const override { return source_->points_are_sites(); }
  [[nodiscard]] bool all_finite() const override { return source_->all_finite(); }
  [[nodiscard]] double pair_work() const override { return source_->pair_work(); }
  [[nodiscard]] bool is_indexed() const override { return source_->is_indexed(); }
  [[nodiscard]] bool walks() const override { return source_->walks(); }

  [[nodiscard]] std::vector<Index> local_order(Indices sites, Run& run) const override {
    return source_->local_order(sites, run);
  }

  void block(Indices points, Indices sites, double* out) const override;
  [[nodiscard]] Nearest nearest(Indices points, Indices centers, Run& run) const override;
  [[nodiscard]] std::unique_ptr<RangeSearch> within(Indices points, Span<double> radii,
                                                    Indices sites, Run& run) const override;

 private:
  class Search;

  [[nodiscard]] double charged(double distance) const {
    return distance > radius_ ? distance + surcharge_ : distance;
  }

  const DistanceSource* source_;
  double radius_;
  double surcharge_;
};

}  // namespace bwca
