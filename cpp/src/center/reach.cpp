#include "center/reach.hpp"

#include <algorithm>

#include "bwca/core/errors.hpp"
#include "bwca/core/random.hpp"

namespace bwca {
namespace {

/// Opens each of `points` in turn, unless a center reaches it by then.
std::vector<Index> open_unreached(const Problem& problem, Indices points, Run& run) {
  std::vector<Index> opened;
  if (points.empty()) return opened;
  const auto frontier = problem.source->frontier(points, run);
  for (const Index site : problem.fixed) frontier->open(site);
  for (auto next = frontier->farthest(); next.distance == kInfinity; next = frontier->farthest()) {
    opened.push_back(points[next.point]);
    frontier->open(opened.back());
    run.poll();
  }
  return opened;
}

/// Under the triangle inequality a candidate that another center reaches serves nobody whom that
/// center does not. This leaves one from each dead end, by two passes as in Kosaraju's algorithm.
std::vector<Index> dead_ends(const Problem& problem, Run& run) {
  std::vector<Index> opened = open_unreached(
      problem, Random(problem.seed).sample(problem.candidates, length(problem.candidates)), run);
  std::reverse(opened.begin(), opened.end());
  return open_unreached(problem, opened, run);
}

}  // namespace

std::vector<Index> serving_centers(const Problem& problem, Run& run) {
  const DistanceSource& source = *problem.source;
  std::vector<Index> chosen;
  const bool is_transitive = problem.service.max_distance == kInfinity && !source.all_finite() &&
                             source.obeys_triangle_inequality();
  if (is_transitive) chosen = dead_ends(problem, run);
  chosen.resize(std::min(length(chosen), problem.n_new));
  try {
    static_cast<void>(problem.finish(problem.all_centers(chosen), kInfinity, run));
  } catch (const UnreachableError& error) {
    throw UndecidedError(error.reason(), error.points());
  }
  return chosen;
}

}  // namespace bwca
