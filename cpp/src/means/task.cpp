#include "means/task.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include "assign/capacitated.hpp"
#include "core/memory.hpp"
#include "core/messages.hpp"
#include "means/params.hpp"

namespace bwca::means {
namespace {

void check(const DistanceSource& source, Metric metric, const KMeansOptions& options) {
  if (metric != Metric::euclidean && metric != Metric::cosine)
    throw InputError("k-means takes euclidean or cosine distance");
  if (options.bound && metric == Metric::cosine)
    throw InputError("k-means has no lower bound under `metric=\"cosine\"`, so leave out `bound`");
  if (options.bound && options.divisible)
    throw InputError("k-means has no lower bound for `divisible` points, so leave out `bound`");
  check_sites(source, options.fixed, "fixed centers");
  check_sites(source, options.start, "starting centers");
  const std::string asked = setting("n_clusters", std::to_string(options.k));
  const Index n_new = options.k - length(options.fixed);
  if (options.k < 1) throw InputError(asked + ", but there must be at least 1");
  if (n_new < 0) {
    throw InputError(asked + " includes the fixed centers, of which there are " +
                     std::to_string(options.fixed.size()));
  }
  if (n_new > source.n_points()) {
    throw InputError(asked + " is more than there are points (n_samples=" +
                     std::to_string(source.n_points()) + ")");
  }
  const Index n_given = length(options.start);
  if (n_given > 0 && n_given != n_new &&
      (n_new == 0 || n_given % n_new != 0 || n_given / n_new != options.n_starts)) {
    throw InputError("init has " + std::to_string(n_given) + " centers, but " +
                     std::to_string(n_new) + " are to be placed");
  }
  if (options.n_starts < 0 || options.max_rounds < 1 || !(options.tolerance >= 0))
    throw InputError("the starts, the rounds or the tolerance are out of range");
}

}  // namespace

Task::Task(const DistanceSource& distances, const Coordinates& space, const KMeansOptions& given,
           Run& run)
    : source(&distances),
      coordinates(&space),
      options(&given),
      clients(distances.n_points(), given),
      points(flow::points_that_count(clients)),
      weights(pick(clients.weights, points)),
      max_rounds(given.max_rounds),
      tolerance(given.tolerance) {
  check(distances, space.metric, given);
  clients.check_total_weight();
  const double heaviest = *std::max_element(weights.begin(), weights.end());
  const double unit = weight_unit = std::ldexp(1.0, std::ilogb(heaviest));
  if (unit != 1) {
    for (double& weight : weights) weight /= unit;
  }
  outliers = clients.outliers / unit;
  if (given.is_limited()) capacities.emplace(distances, clients, points, given.k, run);
}

double Task::round_work() const {
  const double products = options->k * (0.1 + 0.005 * coordinates->dims);
  // A flow builds and searches arcs for each cluster, however few its points are.
  if (capacities) return n() * (100 + 4 * products) + 3000.0 * options->k;
  return n() * (5 + 0.1 * coordinates->dims + products);
}

double Task::spare_bytes() const {
  // Of a point: for the task and a plan, and for what the allocator keeps of the search's arrays.
  constexpr double kOtherBytes = 128;
  const double each = 1.0 * coordinates->value_bytes * coordinates->dims;
  const bool is_tight = coordinates->value_bytes < 4 && each >= kOtherBytes &&
                        each * n() >= kParams.large_compact_bytes;
  const double spare = std::max(each - kOtherBytes, each / 2) * n();
  return std::min(available_memory(), is_tight ? spare : kInfinity);
}

Task Task::part(Indices rows) const {
  Task some = *this;
  some.points = pick(points, rows);
  some.weights = pick(weights, rows);
  some.outliers = outliers * rows.size() / n();
  some.capacities = capacities->part(rows);
  some.max_rounds = 20;
  some.tolerance = 3e-3;
  return some;
}

double scaled_cost(const Task& task, Assignment served) {
  const double unit = task.coordinates->scale / task.coordinates->largest;
  for (auto* distances : {&served.distances, &served.replica_distances}) {
    for (double& distance : *distances) distance *= unit;
  }
  return objective_value(served, task.clients.weights, task.power());
}

}  // namespace bwca::means
