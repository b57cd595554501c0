#include "center/start.hpp"

#include <algorithm>
#include <utility>

#include "bwca/core/random.hpp"
#include "center/charikar.hpp"
#include "center/greedy.hpp"

namespace bwca::center {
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
  opened = open_unreached(problem, opened, run);
  opened.resize(std::min(length(opened), problem.n_new));
  return opened;
}

}  // namespace

Plan traverse(const Goal& goal, Indices start, Run& run) {
  const Problem& problem = *goal.problem;
  const double enough = goal.counts_centers ? problem.service.max_distance : -1;
  Traversal greedy = farthest_first(problem, start, enough, run);
  greedy.centers.erase(greedy.centers.begin(), greedy.centers.begin() + length(problem.fixed));
  return goal.plan_from(std::move(greedy.centers), std::move(greedy.nearest));
}

Bracket first_bracket(const Goal& goal, Run& run) {
  const Problem& problem = *goal.problem;
  const DistanceSource& source = *problem.source;
  const Plan greedy = traverse(goal, {}, run);
  Bracket bracket{0, goal.cost(greedy), greedy.chosen};
  if (goal.counts_centers) {
    bracket.lower = goal.count_of({});
    return bracket;
  }
  if (problem.n_new == 0 || problem.n_new == length(problem.candidates)) {
    bracket.lower = bracket.upper;
    return bracket;
  }
  if (source.geometry() == Geometry::metric && problem.points_are_candidates &&
      problem.outliers == 0) {
    // The new centers and the farthest point are this far apart, and two must share a center.
    const Tolerance tolerance = source.tolerance();
    bracket.lower = tolerance.below(tolerance.below(greedy.radius) / 2);
  }
  if (greedy.radius == kInfinity && source.obeys_triangle_inequality()) {
    const Plan reaching = traverse(goal, dead_ends(problem, run), run);
    bracket.upper = goal.cost(reaching);
    bracket.chosen = reaching.chosen;
  }
  if (problem.outliers > 0 && bracket.upper > 0) {
    const auto try_dense = [&] {
      const Plan dense = traverse(goal, densest_balls(problem, run), run);
      bracket.offer(goal.cost(dense), dense.chosen);
    };
    // On a graph it takes many walks, where the greedy plan took about one.
    if (source.walks() && bracket.upper < kInfinity) {
      run.within_time(try_dense);
    } else {
      try_dense();
    }
  }
  return bracket;
}

}  // namespace bwca::center
