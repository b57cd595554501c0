#include <algorithm>

#include "bwca/distance/source.hpp"
#include "center/solver.hpp"
#include "distance/mapped_search.hpp"
#include "median/solver.hpp"
#include "solve/searches.hpp"

namespace bwca {
namespace {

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

  void block(Indices points, Indices sites, double* out) const override {
    source_->block(points, sites, out);
    for (Index at = 0; at < points.size() * sites.size(); ++at) out[at] = charged(out[at]);
  }

  [[nodiscard]] Nearest nearest(Indices points, Indices centers, Run& run) const override {
    Nearest found = source_->nearest(points, centers, run);
    for (double& distance : found.distances) distance = charged(distance);
    return found;
  }

  [[nodiscard]] std::unique_ptr<RangeSearch> within(Indices points, Span<double> radii,
                                                    Indices sites, Run& run) const override {
    const auto reach = [this](double radius) {
      return std::min(radius, std::max(radius_, radius * (1 + 1e-15) - surcharge_));
    };
    const auto map = [this](double distance, Index, Index) { return charged(distance); };
    return std::make_unique<MappedSearch<decltype(map)>>(*source_, points, radii, sites, reach, map,
                                                         run);
  }

 private:
  [[nodiscard]] double charged(double distance) const {
    return distance > radius_ ? distance + surcharge_ : distance;
  }

  const DistanceSource* source_;
  double radius_;
  double surcharge_;
};

}  // namespace

std::vector<Index> lower_total_distance(const Model& model, Indices chosen, double radius, Run& run,
                                        bool is_hemmed_in) {
  if (model.n_new == 0) return {};
  // Queries of a graph may round one pair apart.
  const double limit =
      model.source->all_finite() ? radius : model.source->tolerance().above(radius);
  median::Solver solver(
      model, {1, limit, std::nullopt}, chosen, [&] { return center::serving_centers(model, run); },
      run);
  solver.swap(1, is_hemmed_in);
  return solver.chosen();
}

std::vector<Index> lower_travel_at_equal_cover(const Model& model, Indices chosen, double radius,
                                               Run& run) {
  const std::vector<Index> centers = model.all_centers(chosen);
  const Nearest served = model.source->nearest(model.points, centers, run);
  Model reached = model;
  reached.points.clear();
  reached.weights.clear();
  double travel = 0;
  for (Index i = 0; i < length(model.points); ++i) {
    if (served.labels[i] < 0) continue;
    reached.points.push_back(model.points[i]);
    reached.weights.push_back(model.weights[i]);
    travel += model.weights[i] * served.distances[i];
  }
  if (travel == 0 || model.n_new == 0) return concat(chosen, {});
  // All the travel is worth less than the cover of any point, or of 2^-24 of the weight.
  const double lightest = *std::min_element(reached.weights.begin(), reached.weights.end());
  const double surcharge = 2 * travel / std::min(lightest, 0x1p-24 * sum_of(reached.weights));
  const Surcharged source(*model.source, radius, std::min(surcharge, 0x1p1000));
  reached.source = &source;
  return lower_total_distance(reached, Indices(centers).slice(length(model.fixed), model.n_new),
                              kInfinity, run);
}

}  // namespace bwca
