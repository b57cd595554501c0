#include "means/task.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include "assign/limited.hpp"

namespace bwca::means {
namespace {

void check(const CoordinateSource& source, const KMeansOptions& options) {
  const Metric metric = source.coordinates().metric;
  if (metric != Metric::euclidean && metric != Metric::cosine)
    throw std::invalid_argument("k-means takes euclidean or cosine distance");
  if (options.bound && (metric == Metric::cosine || options.divisible))
    throw std::invalid_argument("a bound needs euclidean distance and whole points");
  check_sites(source, options.fixed, "fixed centers");
  check_sites(source, options.start, "starting centers");
  const std::string asked = "n_clusters=" + std::to_string(options.k);
  const Index n_new = options.k - length(options.fixed);
  if (options.k < 1) throw std::invalid_argument(asked + ", but there must be at least 1");
  if (n_new < 0) {
    throw std::invalid_argument(asked + " includes the fixed centers, of which there are " +
                                std::to_string(options.fixed.size()));
  }
  if (n_new > source.n_points()) {
    throw std::invalid_argument(asked + " is more than there are points (n_samples=" +
                                std::to_string(source.n_points()) + ")");
  }
  if (!options.start.empty() && length(options.start) != n_new) {
    throw std::invalid_argument("init has " + std::to_string(options.start.size()) +
                                " centers, but " + std::to_string(n_new) + " are to be placed");
  }
  if (options.n_starts < 0 || options.max_rounds < 1 || !(options.tolerance >= 0))
    throw std::invalid_argument("the starts, the rounds or the tolerance are out of range");
}

}  // namespace

Task::Task(const CoordinateSource& distances, const KMeansOptions& given, Run& run)
    : source(&distances),
      coordinates(&distances.coordinates()),
      options(&given),
      service(distances.n_points(), given),
      points(flow::points_that_count(service)),
      weights(pick(service.weights, points)),
      max_rounds(given.max_rounds),
      tolerance(given.tolerance) {
  check(distances, given);
  service.check_outliers_are_weight();
  const double heaviest = *std::max_element(weights.begin(), weights.end());
  if (heaviest == 0) throw std::invalid_argument("all weights are zero");
  const double unit = std::ldexp(1.0, std::ilogb(heaviest));
  if (unit != 1) {
    for (double& weight : weights) weight /= unit;
  }
  outliers = service.outliers / unit;
  if (given.is_limited()) quota.emplace(distances, service, points, given.k, run);
}

Task Task::part(Indices rows) const {
  Task some = *this;
  some.points = pick(points, rows);
  some.weights = pick(weights, rows);
  some.outliers = outliers * rows.size() / n();
  some.quota = quota->part(rows);
  some.max_rounds = 20;
  some.tolerance = 3e-3;
  return some;
}

}  // namespace bwca::means
