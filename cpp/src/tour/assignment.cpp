#include "tour/assignment.hpp"

#include <algorithm>
#include <utility>

namespace bwca::tours {

// The Hungarian method: each entrance is matched to an exit along a shortest augmenting path.
std::vector<Weight> assignment_penalties(const Graph& graph, Run& run) {
  constexpr Weight kFar = std::numeric_limits<Weight>::max();
  const Index n = graph.size() / 2;
  std::vector<Weight> penalties(2 * n);
  std::vector<Index> mates(2 * n, -1);
  std::vector<Index> reached_from(2 * n);
  std::vector<Weight> row(n);
  Index work_left = std::max<Index>(200'000'000, 20 * n * n);
  for (Index root = 0; root < 2 * n && work_left > 0; root += 2) {
    std::vector<Index> open(n);
    for (Index stop = 0; stop < n; ++stop) open[stop] = 2 * stop + 1;
    std::vector<Index> closed;
    std::vector<Weight> distances(2 * n, kFar);
    Weight radius = 0;
    for (Index entrance = root; entrance >= 0; entrance = mates[closed.back()]) {
      run.report("matching stops", root / (2.0 * n));
      graph.weights(entrance, open, row.data());
      work_left -= length(open);
      Index best = 0;
      for (Index i = 0; i < length(open); ++i) {
        const Index exit = open[i];
        const Weight weight = graph.is_tie(entrance, exit) ? Graph::kBarred : row[i];
        const Weight distance = radius + weight + penalties[entrance] + penalties[exit];
        if (distance < distances[exit]) {
          distances[exit] = distance;
          reached_from[exit] = entrance;
        }
        // Of equally near exits, a free one ends the path.
        if (distances[exit] < distances[open[best]] + (mates[exit] < 0 ? 1 : 0)) best = i;
      }
      radius = distances[open[best]];
      closed.push_back(std::exchange(open[best], open.back()));
      open.pop_back();
    }
    penalties[root] -= radius;
    for (const Index exit : closed) {
      penalties[exit] += radius - distances[exit];
      if (mates[exit] >= 0) penalties[mates[exit]] -= radius - distances[exit];
    }
    for (Index exit = closed.back(); exit >= 0;) {
      mates[exit] = reached_from[exit];
      exit = std::exchange(mates[mates[exit]], Index{exit});
    }
  }
  for (Weight& penalty : penalties)
    penalty = std::clamp(penalty, -Graph::kHeaviest, Graph::kHeaviest);
  return penalties;
}

}  // namespace bwca::tours
