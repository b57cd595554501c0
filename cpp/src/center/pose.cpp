#include "center/pose.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace bwca::center {

Problem pose(const DistanceSource& source, const KCenterOptions& options, Run& run) {
  if (options.is_limited()) throw std::invalid_argument("size limits need a LimitedSearch");
  if (!options.radius) return {source, options, run};
  SitingOptions any_number = options;
  any_number.k = std::max<Index>(1, length(options.fixed));
  Problem problem(source, any_number, run, *options.radius);
  problem.n_new = length(problem.candidates);
  return problem;
}

CenterClustering present(const Problem& problem, Clustering plan, bool counts_centers) {
  CenterClustering result;
  static_cast<Clustering&>(result) = std::move(plan);
  const Index replicas = length(result.replica_labels) / length(result.labels);
  for (const Index point : problem.points) {
    if (result.labels[point] < 0) continue;
    const double distance = replicas > 0 ? result.replica_distances[(point + 1) * replicas - 1]
                                         : result.distances[point];
    if (result.farthest_point < 0 || distance > result.radius) {
      result.farthest_point = point;
      result.radius = distance;
    }
  }
  if (counts_centers) result.cost = static_cast<double>(result.centers.size());
  return result;
}

}  // namespace bwca::center
