#pragma once

#include <utility>
#include <vector>

#include "bwca/distance/source.hpp"
#include "core/ranking.hpp"

namespace bwca {

/// The medoid step: the `count` sites j of least Σᵢ cost(i, dᵢⱼ) over a cluster's points, best
/// first. `cost` takes a position in `points`, and the earlier site wins a tie.
template <class Cost>
std::vector<Index> best_medoids(const DistanceSource& source, Indices points, Indices sites,
                                Index count, const Cost& cost, Run& run) {
  using Total = decltype(cost(0, 0.0));
  constexpr Index kMaxCells = Index{1} << 17;  // of a table of distances
  const Index m = sites.size();
  const Index chunk = source.walks() ? points.size() + 1 : 512;  // a graph walks anew for each
  std::vector<std::vector<Total>> parts(ceil_div(points.size(), chunk));
  const double work = source.pair_work() * points.size() * m;
  run.parallel_chunks(points.size(), chunk, work, [&](Index first, Index size) {
    std::vector<Total>& totals = parts[first / chunk] = std::vector<Total>(m);
    const Index step = source.walks() ? m : kMaxCells / size;
    for (Index begin = 0; begin < m; begin += step) {
      const Indices some = sites.slice(begin, step);
      const std::vector<double> table =
          distance_table(source, points.slice(first, size), some, run);
      for (Index j = 0; j < some.size(); ++j) {
        Total total = 0;
        for (Index i = 0; i < size; ++i) total += cost(first + i, table[j * size + i]);
        totals[begin + j] = total;
      }
    }
  });
  std::vector<Total> totals = parts.empty() ? std::vector<Total>(m) : std::move(parts[0]);
  for (Index part = 1; part < length(parts); ++part) {
    for (Index j = 0; j < m; ++j) totals[j] += parts[part][j];
  }
  return pick(sites, lowest_first(totals, count));
}

/// The `count` sites that are nearest to a point, nearest first.
inline std::vector<Index> nearest_sites(const DistanceSource& source, Index point, Indices sites,
                                        Index count, Run& run) {
  return pick(sites, lowest_first(distance_table(source, {&point, 1}, sites, run), count));
}

}  // namespace bwca
