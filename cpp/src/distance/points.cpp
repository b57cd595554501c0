#include "bwca/distance/points.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "distance/filtered_queries.hpp"
#include "distance/kd_tree.hpp"
#include "distance/metrics.hpp"
#include "distance/ranges.hpp"
#include "distance/tree_queries.hpp"

namespace bwca {
namespace {

/// Raw distances in few dimensions: a vector of points at a time against each site.
void block_across_points(const Coordinates& coordinates, Indices points, Indices sites,
                         double* out) {
  constexpr Index kChunk = 256;
  constexpr Index kQueries = 64;
  const Index dims = coordinates.dims;
  // The distance is symmetric, so the longer list may take the lanes.
  const bool swapped = points.size() < kLanes && sites.size() > points.size();
  const Indices many = swapped ? sites : points;
  const Indices few = swapped ? points : sites;
  // On the stack, since searches ask for one pair at a time by the million.
  std::array<double, kFewDimensions * kQueries> queries;
  alignas(64) std::array<double, kFewDimensions * kChunk> axes;
  alignas(64) std::array<double, kChunk> raw;
  for (Index first = 0; first < many.size(); first += kChunk) {
    const Indices some = many.slice(first, kChunk);
    const Index padded = round_up(some.size(), kLanes);
    if (padded > some.size()) std::fill_n(axes.data(), padded * dims, 0);
    coordinates.load(some, axes.data(), 1, padded);
    for (Index j = 0; j < few.size(); ++j) {
      if (j % kQueries == 0 && (first == 0 || few.size() > kQueries))
        coordinates.load(few.slice(j, kQueries), queries.data(), dims, 1);
      kernels().column(coordinates.norm, axes.data(), padded, dims, &queries[j % kQueries * dims],
                       raw.data());
      if (swapped) {
        for (Index i = 0; i < some.size(); ++i) out[(first + i) * few.size() + j] = raw[i];
      } else {
        std::copy_n(raw.data(), some.size(), out + j * many.size() + first);
      }
    }
  }
}

/// Raw distances in many dimensions: register tiles over rows that stay in cache.
void block_along_axes(const Coordinates& coordinates, Indices points, Indices sites, double* out) {
  const Index width = coordinates.width();
  const Index point_chunk = std::clamp<Index>(round_up(2048 / width, 4), 4, 64);
  const Index site_chunk = 64;
  const Buffer<double> point_rows(point_chunk * width);
  const Buffer<double> site_rows(std::min(site_chunk, sites.size()) * width);
  for (Index j = 0; j < sites.size(); j += site_chunk) {
    const Indices some_sites = sites.slice(j, site_chunk);
    coordinates.load_rows(some_sites, site_rows.data());
    for (Index i = 0; i < points.size(); i += point_chunk) {
      const Indices some_points = points.slice(i, point_chunk);
      coordinates.load_rows(some_points, point_rows.data());
      for (const Index next : points.slice(i + some_points.size(), point_chunk))
        coordinates.prefetch(next);
      kernels().tile(coordinates.norm, point_rows.data(), some_points.size(), site_rows.data(),
                     some_sites.size(), width, out + j * points.size() + i, points.size());
    }
  }
}

bool can_filter(const Coordinates& coordinates) {
  return !coordinates.has_few_dimensions() && coordinates.norm == Norm::squares;
}

}  // namespace

CoordinateSource::CoordinateSource(std::unique_ptr<const Coordinates> coordinates)
    : coordinates_(std::move(coordinates)) {}

CoordinateSource::~CoordinateSource() = default;

Index CoordinateSource::n_points() const { return coordinates_->n_points; }
Index CoordinateSource::n_sites() const { return coordinates_->n_sites; }

Geometry CoordinateSource::geometry() const { return info_of(coordinates_->metric).geometry; }

Tolerance CoordinateSource::tolerance() const {
  const double relative = (coordinates_->dims + 8) * std::numeric_limits<double>::epsilon();
  // A chord says little about the arc near the antipode, and unit vectors are themselves rounded.
  if (coordinates_->metric == Metric::haversine) return {3e-8, 2e-11};
  if (coordinates_->metric == Metric::cosine) return {1e-7, 1e7 * relative * relative};
  return {relative, 0};
}

double input_error(const Coordinates& own, double limit, std::optional<double> p) {
  const auto dims = static_cast<double>(own.dims);
  const double epsilon = own.has_float_rounding ? std::numeric_limits<float>::epsilon()
                                                : std::numeric_limits<double>::epsilon();
  // Each end of a difference is off by at most half a unit in the last place.
  double error = epsilon * own.magnitude;
  // Coordinates far from the origin may well be exact, so they excuse only so much.
  const double max_error = limit * (own.has_float_rounding ? 1e-4 : 1e-7);
  if (p && *p < 1 && limit > 0) {
    // The triangle inequality holds only for the p-th powers: (limitᵖ + dims errorᵖ)^(1/p) − limit.
    return std::min(max_error,
                    limit * std::expm1(std::log1p(dims * std::pow(error / limit, *p)) / *p));
  }
  if (p || own.metric == Metric::manhattan) return std::min(max_error, error * dims);
  if (own.norm == Norm::squares) error *= std::sqrt(dims);
  if (own.metric == Metric::sqeuclidean) error *= 2 * std::sqrt(limit);
  if (own.metric == Metric::haversine) error *= kEarthRadiusKm / 57;  // a degree is less
  if (own.metric == Metric::cosine) error = 2 * epsilon * std::sqrt(limit);
  return std::min(max_error, error);
}

double CoordinateSource::rounded_up(double limit) const {
  return tolerance().above(limit) + input_error(*coordinates_, limit);
}

double CoordinateSource::pair_work() const {
  if (can_filter(*coordinates_)) return 0.4 + 0.02 * coordinates_->dims;
  return 1.5 + 0.08 * coordinates_->dims;
}

bool CoordinateSource::is_indexed() const { return coordinates_->dims <= 6; }

void CoordinateSource::block(Indices points, Indices sites, double* out) const {
  if (coordinates_->has_few_dimensions()) {
    block_across_points(*coordinates_, points, sites, out);
  } else {
    block_along_axes(*coordinates_, points, sites, out);
  }
  coordinates_->finish(out, points.size() * sites.size());
}

Nearest CoordinateSource::nearest(Indices points, Indices centers, Run& run) const {
  if (can_filter(*coordinates_) && centers.size() > 4) {
    return filtered_nearest(*coordinates_, points, centers, run);
  }
  if (is_indexed() && centers.size() > 48 && points.size() > 1000) {
    return tree_nearest(*coordinates_, points, centers, run);
  }
  return DistanceSource::nearest(points, centers, run);
}

std::unique_ptr<RangeSearch> CoordinateSource::within(Indices points, Span<double> radii,
                                                      Indices sites, Run& run) const {
  if (can_filter(*coordinates_)) return filtered_search(*coordinates_, points, radii, sites);
  if (coordinates_->has_few_dimensions() && !points.empty()) {
    return tree_search(*coordinates_, points, radii, sites, run);
  }
  return DistanceSource::within(points, radii, sites, run);
}

std::unique_ptr<Frontier> CoordinateSource::frontier(Indices points, Run& run) const {
  if (coordinates_->has_few_dimensions()) return tree_frontier(*coordinates_, points, run);
  return DistanceSource::frontier(points, run);
}

std::vector<Index> CoordinateSource::local_order(Indices sites, Run& run) const {
  if (!coordinates_->has_few_dimensions() || sites.empty()) return iota(sites.size());
  const KdTree tree(*coordinates_, sites, run);
  std::vector<Index> order = filled<Index>(sites.size());
  std::remove_copy(tree.positions().begin(), tree.positions().end(), order.begin(), -1);
  return order;
}

const Coordinates* coordinates_of(const DistanceSource& source) {
  const auto* points = dynamic_cast<const CoordinateSource*>(&source);
  return points != nullptr ? &points->coordinates() : nullptr;
}

template <class T>
PointSource<T>::PointSource(MatrixView<T> points, Metric metric, MatrixView<double> extra_sites,
                            const RunOptions& options)
    : CoordinateSource([&] {
        Run run(options);
        return make_coordinates(points, metric, extra_sites, run);
      }()) {}

template class PointSource<float>;
template class PointSource<double>;
template class PointSource<Half>;
template class PointSource<std::int8_t>;
template class PointSource<std::uint8_t>;

}  // namespace bwca
