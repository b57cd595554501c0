#pragma once

#include <functional>

#include "bwca/distance/source.hpp"
#include "center/params.hpp"
#include "core/meter.hpp"

// Loops and queries of a source that count their work. How a loop is cut into tasks depends on its
// work alone, and never on the threads.
namespace bwca::center {

inline constexpr Index kMaxTasks = Counts::kThreads;

/// Calls `body(task, first, last)` for `meter.n_tasks(work)` equal ranges of [0, count).
template <class Body>
void for_ranges(Meter& meter, Index count, double work, const Body& body) {
  const Index n_tasks = meter.n_tasks(work);
  if (n_tasks == 1) return body(0, 0, count);
  meter.run().parallel_for(n_tasks, work, [&](Index task) {
    body(task, count * task / n_tasks, count * (task + 1) / n_tasks);
  });
}

/// A range search by ranges of sites, of which each is a task below `kMaxTasks`. A task shows the
/// pairs of one batch of sites after another to `visit`, and calls `end_batch` after each.
struct PairVisitor {
  std::function<void(Index task, const Pairs&)> visit;
  std::function<void(Index task)> end_batch = nullptr;
  double work_per_pair = 0;
};

void range_search(Meter& meter, const DistanceSource& source, Indices points, double radius,
                  Indices sites, const PairVisitor& visitor);

/// Balls of one radius, each with a weight.
struct WeightedBalls {
  Indices middles;  ///< points or sites of the source
  Span<double> weights;
  double radius;
};

/// A position in some list, with the weight of the balls that hold it.
struct Load {
  Index position = -1;
  double sum = 0;
};

/// For each point, the weight of the balls around sites that hold it.
std::vector<double> coverage(const DistanceSource& source, Indices points,
                             const WeightedBalls& balls, Meter& meter);

/// For each ball around a point, the site in it with the largest load, if it holds any.
std::vector<Load> heaviest_sites(const DistanceSource& source, const WeightedBalls& balls,
                                 Indices sites, Meter& meter);

/// Of the positions `among`, the first with the highest key for each label, by label from -1 up.
std::vector<Index> highest_by_label(Indices among, Indices labels, Span<double> keys);

/// The positions of up to `count` of the `places` with the highest `keys`. With an index, only one
/// is taken of those nearest to each of the `anchors`, so that they do not all fill the same hole.
std::vector<Index> best_apart(const DistanceSource& source, Indices places, Span<double> keys,
                              Indices anchors, Index count, Meter& meter);

/// Counts the work of `DistanceSource::nearest`.
void charge_nearest(Meter& meter, const DistanceSource& source, Index n_points, Index n_centers);

Nearest find_nearest(Meter& meter, const DistanceSource& source, Indices points, Indices centers);

}  // namespace bwca::center
