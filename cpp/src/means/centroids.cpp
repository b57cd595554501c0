#include "means/centroids.hpp"

#include <algorithm>

#include "core/buffer.hpp"
#include "means/kernels.hpp"

namespace bwca::means {
namespace {

class WithCentroids final : public Coordinates {
 public:
  WithCentroids(const Coordinates& base, const Centroids& centroids)
      : Coordinates(base), base_(&base), centroids_(&centroids) {
    n_sites = n_points + centroids.k;
  }

  /// No query mixes points and centroids in one list.
  void load(Indices sites, double* out, Index row_step, Index axis_step) const override {
    if (sites.empty() || sites[0] < n_points) return base_->load(sites, out, row_step, axis_step);
    for (Index i = 0; i < sites.size(); ++i) {
      const double* row = centroids_->row(sites[i] - n_points);
      for (Index axis = 0; axis < dims; ++axis) out[i * row_step + axis * axis_step] = row[axis];
    }
  }

 private:
  const Coordinates* base_;
  const Centroids* centroids_;
};

}  // namespace

Centroids Centroids::in_order(Indices order) const {
  Centroids ordered = *this;
  for (Index j = 0; j < k; ++j) std::copy_n(row(order[j]), width, ordered.row(j));
  return ordered;
}

std::vector<double> raw_distances(const Coordinates& coordinates, Indices points, Indices columns,
                                  Index replicas, const Centroids& centroids, Run& run) {
  const Index width = centroids.width;
  const Index batch = 1 + 1024 / width;
  const auto squared = kernels().squared;
  std::vector<double> raw(points.size());
  const double work = 0.5 * points.size() * width;
  run.parallel_chunks(points.size(), 64 * batch, work, [&](Index first, Index count) {
    const Buffer<double> rows(batch * width);
    for (Index i = first; i < first + count; i += batch) {
      const Indices some = points.slice(i, batch);
      coordinates.load_rows(some, rows.data());
      for (Index row = 0; row < some.size(); ++row) {
        const Index column = columns[(i + row) * replicas];
        if (column < centroids.k)
          raw[i + row] = squared(&rows[row * width], centroids.row(column), width);
      }
    }
  });
  return raw;
}

CentroidSource::CentroidSource(const Coordinates& coordinates, const Centroids& centroids)
    : CoordinateSource(std::make_unique<WithCentroids>(coordinates, centroids)) {}

std::vector<Index> CentroidSource::centers() const {
  std::vector<Index> sites = iota(n_sites() - n_points());
  for (Index& site : sites) site += n_points();
  return sites;
}

}  // namespace bwca::means
