#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "distance/coordinates.hpp"

// The range and the precision of coordinates, dense or sparse.
namespace bwca {

/// Squares of differences below this lose their digits.
inline constexpr double kLeastToSquare = 0x1p-459;

/// Brings the largest value to about 2^480, where its square still leaves room for a long sum.
inline double scale_for(double magnitude) {
  return magnitude == 0 ? 1 : std::ldexp(1.0, std::min(480 - std::ilogb(magnitude), 1000));
}

/// The largest coordinate at which no distance overflows.
inline double max_magnitude(Metric metric, double dims) {
  const double limit = kLargestFinite / 2;
  if (metric == Metric::euclidean) return limit / std::sqrt(dims);
  if (metric == Metric::manhattan) return limit / dims;
  return metric == Metric::sqeuclidean ? std::sqrt(limit / 2 / dims) : limit;
}

/// How far the rounding of the input alone may have put a distance beyond `limit`. A `p` stands for
/// Minkowski's distance in place of the coordinates' own.
double input_error(const Coordinates& own, double limit, std::optional<double> p = std::nullopt);

}  // namespace bwca
