#include "center/outline.hpp"

#include <algorithm>

namespace bwca::center {
namespace {

Index size_for(const Problem& problem, Index k) {
  const Index fine = std::clamp<Index>(300 * k, 6000, std::max<Index>(30000, 60 * k));
  if (!problem.source->walks()) return fine;
  // On a graph, each point of the outline costs a walk through a whole cluster.
  const double walk = problem.source->pair_work() * problem.source->n_points() / k;
  return std::clamp(static_cast<Index>(6e8 / walk), 10 * k, fine);
}

}  // namespace

Outline::Outline(const Problem& problem, Index k, Meter& meter) {
  const DistanceSource& source = *problem.source;
  if (!source.is_indexed() || !source.points_are_sites()) return;
  const Index size = size_for(problem, k);
  const auto frontier = source.frontier(problem.points, meter.run());
  Frontier::Farthest next{0, kInfinity};
  while (length(points) < size && next.distance > source.tolerance().above(0)) {
    points.push_back(next.point);
    frontier->open(problem.points[next.point]);
    next = frontier->farthest();
    spacings.push_back(next.distance);
    meter.spend(1e4);
  }
  sites = nearest_candidates(problem, pick(problem.points, points), meter);
  if (sites.empty()) points.clear();
}

Problem Outline::coarsen(const Problem& problem, Index size, Run& run) const {
  Problem coarse = problem;
  coarse.points = pick(problem.points, rising(first_points(size)));
  coarse.candidates = rising(first_sites(size));
  coarse.n_new = std::min(problem.n_new, length(coarse.candidates));
  if (problem.points_are_candidates) {
    // What serves the outline within this serves everyone within the limit.
    double& limit = coarse.service.max_distance;
    if (limit < kInfinity) limit -= std::min(limit / 2, spacings[length(coarse.points) - 1]);
  }
  const Nearest nearest = problem.source->nearest(problem.points, coarse.points, run);
  coarse.weights = pick(problem.weights, rising(first_points(size)));
  for (Index i = 0; i < length(problem.points); ++i) {
    const Index label = nearest.labels[i];
    if (label >= 0 && coarse.points[label] != problem.points[i])
      coarse.weights[label] += problem.weights[i];
  }
  return coarse;
}

std::vector<Index> nearest_candidates(const Problem& problem, Indices points, Meter& meter) {
  std::vector<Index> sites(points.size(), -1);
  std::vector<Index> elsewhere;
  for (Index i = 0; i < points.size(); ++i) {
    const bool is_candidate =
        problem.source->points_are_sites() && position_in(problem.candidates, points[i]) >= 0;
    if (is_candidate && problem.source->distance(points[i], points[i]) == 0) {
      sites[i] = points[i];
    } else {
      elsewhere.push_back(i);
    }
  }
  const Nearest nearest =
      meter.nearest(*problem.source, pick(points, elsewhere), problem.candidates);
  for (Index i = 0; i < length(elsewhere); ++i) {
    if (nearest.labels[i] >= 0) sites[elsewhere[i]] = problem.candidates[nearest.labels[i]];
  }
  sites.erase(std::remove(sites.begin(), sites.end(), -1), sites.end());
  return sites;
}

}  // namespace bwca::center
