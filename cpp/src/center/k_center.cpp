#include "bwca/center/k_center.hpp"

#include <algorithm>
#include <utility>

#include "center/greedy.hpp"
#include "resilient/resilient.hpp"

namespace bwca {
namespace {

/// With a radius to reach, every candidate may open.
Problem pose(const DistanceSource& source, const KCenterOptions& options, Run& run) {
  if (!options.radius) return {source, options, run};
  SitingOptions any_number = options;
  any_number.k = std::max<Index>(1, length(options.fixed));
  Problem problem(source, any_number, run, *options.radius);
  problem.n_new = length(problem.candidates);
  return problem;
}

void name_farthest_point(const Problem& problem, CenterClustering& result) {
  for (const Index point : problem.points) {
    if (result.labels[point] < 0) continue;
    if (result.farthest_point < 0 || result.distances[point] > result.radius) {
      result.farthest_point = point;
      result.radius = result.distances[point];
    }
  }
}

}  // namespace

CenterClustering k_center(const DistanceSource& source, const KCenterOptions& options) {
  const bool is_resilient =
      options.method == CenterMethod::resilient || options.method == CenterMethod::vishwanathan;
  if (options.method == CenterMethod::greedy) MethodTakes{"greedy", true, false}.check(options);
  if (is_resilient) {
    const MethodTakes takes{"resilient", false, false};
    takes.check(options);
    takes.refuse(options.radius.has_value(), "radius");
  }
  Run run(options);
  const Problem problem = pose(source, options, run);
  CenterClustering result;
  Clustering& plan = result;
  if (is_resilient) {
    plan = resilient_k_center(problem, options, run);
  } else {
    Traversal greedy = farthest_first(problem, {}, options.radius.value_or(-1), run);
    plan = problem.finish(std::move(greedy.centers), std::move(greedy.nearest), kInfinity, run);
    result.radii = std::move(greedy.radii);
  }
  name_farthest_point(problem, result);
  if (options.radius) result.cost = static_cast<double>(result.centers.size());
  return result;
}

}  // namespace bwca
