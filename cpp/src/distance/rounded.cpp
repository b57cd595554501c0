#include <array>
#include <cmath>
#include <mutex>

#include "distance/derived.hpp"
#include "distance/mapped_search.hpp"
#include "distance/metrics.hpp"

namespace bwca {
namespace {

double rounded(double distance, Rounding rounding) {
  if (rounding == Rounding::ceil) return std::ceil(distance);
  return std::floor(rounding == Rounding::round ? distance + 0.5 : distance);
}

/// The formula as it is written, where the kernels add in another order and fuse operations.
double plain_distance(const Coordinates& own, Index point, Index site) {
  thread_local std::vector<double> ends;
  ends.resize(2 * own.dims);
  const std::array<Index, 2> pair{point, site};
  own.load({pair.data(), 2}, ends.data(), own.dims, 1);
  double squares = 0;
  for (Index axis = 0; axis < own.dims; ++axis) {
    const double step = ends[axis] - ends[own.dims + axis];
    squares += step * step;
  }
  return std::sqrt(squares) / own.scale;
}

/// Rounds the distances that the rows give, with a second look where their last bits would decide.
class Rounder {
 public:
  Rounder(const CoordinateSource& rows, Rounding rounding)
      : coordinates_(&rows.coordinates()),
        rounding_(rounding),
        error_(2 * rows.tolerance().relative) {}

  double operator()(double distance, Index point, Index site) const {
    const double least = rounded(distance * (1 - error_), rounding_);
    if (least == rounded(distance * (1 + error_), rounding_)) return least;
    return rounded(plain_distance(*coordinates_, point, site), rounding_);
  }

  /// No greater distance is rounded to `radius` or less.
  [[nodiscard]] double reach(double radius) const {
    const double step = rounding_ == Rounding::floor ? 1 : rounding_ == Rounding::round ? 0.5 : 0;
    return radius < 0 ? radius : (std::floor(radius) + step) * (1 + error_);
  }

 private:
  const Coordinates* coordinates_;
  Rounding rounding_;
  double error_;
};

}  // namespace

RoundedSource::RoundedSource(const CoordinateSource& rows, Rounding rounding)
    : DerivedSource(rows), exact_(&rows), rounding_(rounding) {
  if (rows.coordinates().metric != Metric::euclidean)
    throw InputError("a rounded source takes rows under euclidean");
}

Geometry RoundedSource::geometry() const { return info_of("euclidean_floor").geometry; }

void RoundedSource::block(Indices points, Indices sites, double* out) const {
  exact_->block(points, sites, out);
  const Rounder rounder(*exact_, rounding_);
  for (const Index site : sites) {
    for (const Index point : points) {
      *out = rounder(*out, point, site);
      ++out;
    }
  }
}

Nearest RoundedSource::nearest(Indices points, Indices centers, Run& run) const {
  if (!is_indexed() || centers.size() <= 48) return DistanceSource::nearest(points, centers, run);
  Nearest found = exact_->nearest(points, centers, run);
  const Rounder rounder(*exact_, rounding_);
  for (Index i = 0; i < points.size(); ++i)
    found.distances[i] = rounder(found.distances[i], points[i], centers[found.labels[i]]);
  // Rounding makes ties, which the first center wins.
  const std::vector<double> radii = found.distances;
  std::mutex lock;
  for_each_pair(*this, points, radii, centers, run, [&](const Pairs& pairs) {
    const std::lock_guard guard(lock);
    for (Index at = 0; at < pairs.count; ++at) {
      const Index i = pairs.points[at];
      if (pairs.distances[at] < found.distances[i] ||
          (pairs.distances[at] == found.distances[i] && pairs.sites[at] < found.labels[i])) {
        found.distances[i] = pairs.distances[at];
        found.labels[i] = pairs.sites[at];
      }
    }
  });
  return found;
}

std::unique_ptr<RangeSearch> RoundedSource::within(Indices points, Span<double> radii,
                                                   Indices sites, Run& run) const {
  const Rounder rounder(*exact_, rounding_);
  const auto reach = [&](double radius) { return rounder.reach(radius); };
  const auto map = [=](double distance, Index i, Index j) {
    return rounder(distance, points[i], sites[j]);
  };
  return std::make_unique<MappedSearch<decltype(map)>>(*exact_, points, radii, sites, reach, map,
                                                       run);
}

}  // namespace bwca
