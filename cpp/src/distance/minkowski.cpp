#include <cmath>

#include "distance/derived.hpp"
#include "distance/derived_kernels.hpp"
#include "distance/metrics.hpp"
#include "distance/ranges.hpp"

namespace bwca {
namespace {

/// From here on, the norm is the largest difference to the last bit.
constexpr double kLargestP = 1e18;

}  // namespace

MinkowskiSource::MinkowskiSource(const CoordinateSource& rows, double p)
    : DerivedSource(rows), coordinates_(&unmapped(rows)), p_(std::min(p, kLargestP)) {
  if (!(p > 0)) throw InputError("the p of minkowski must be above 0, not " + detail::show(p));
  const double log_largest =
      std::log(coordinates_->dims + 1.0) / p + std::log(std::max(1.0, 2 * coordinates_->magnitude));
  if (log_largest > 700) {
    throw InputError("minkowski distances could overflow at p = " + detail::show(p) +
                     "; use a larger p, or smaller coordinates");
  }
}

Geometry MinkowskiSource::geometry() const { return info_of("minkowski").geometry_at(p_); }

Tolerance MinkowskiSource::tolerance() const {
  // Each power is off by a few ε of the sum, and the root multiplies that by 1 / p.
  return {8 * (coordinates_->dims + 8) * std::numeric_limits<double>::epsilon() / std::min(p_, 1.0),
          0};
}

double MinkowskiSource::rounded_up(double limit) const {
  return tolerance().above(limit + input_error(*coordinates_, limit, p_));
}

double MinkowskiSource::pair_work() const {
  return 8 + (is_short_power(p_) ? 0.6 : 5) * coordinates_->dims;
}

void MinkowskiSource::block(Indices points, Indices sites, double* out) const {
  const Coordinates& own = *coordinates_;
  const auto kernel = derived_kernels().minkowski;
  block_in_lanes<double>(
      points, sites, own.dims,
      [&](Indices some, double* to, Index row_step, Index axis_step) {
        own.load(some, to, row_step, axis_step);
      },
      [&](const double* axes, Index count, const double* query, double* found) {
        kernel(axes, count, query, own.dims, p_, 1 / own.scale, found);
      },
      out);
}

}  // namespace bwca
