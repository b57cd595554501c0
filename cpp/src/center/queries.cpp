#include "center/queries.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <utility>

#include "core/ranking.hpp"
#include "core/vectors.hpp"

namespace bwca::center {

void range_search(Meter& meter, const DistanceSource& source, Indices points, double radius,
                  Indices sites, const PairVisitor& visitor) {
  if (points.empty() || sites.empty()) return;
  const double each = source.pair_work();
  const bool is_indexed = source.is_indexed();
  // A graph walks a whole ball to find a few listed nodes.
  const double walked = 1.0 * source.n_sites() / std::max(points.size(), sites.size());
  const double indexed = 6 + (source.walks() ? 2 * (each - 4) * walked : 0);
  const double per_pair = is_indexed ? indexed : 4 + 8 * each;
  const double per_site = is_indexed ? 150 : each * points.size() / 2;
  const std::vector<double> radii(points.size(), radius);
  const auto search = source.within(points, radii, sites, meter.run());
  meter.spend(2e3 + 80.0 * points.size());
  // A ball of an indexed source is taken to hold one point in a hundred.
  const double expected = sites.size() * (per_site + per_pair * points.size() / 100);
  const Index n_tasks = meter.n_tasks(expected / 4);
  // Kernels for many dimensions take whole panels of sites.
  const Index range = round_up(ceil_div(sites.size(), n_tasks), is_indexed ? 1 : 32);
  meter.fork(ceil_div(sites.size(), range), expected, [&](Index task, Meter& own) {
    const RangeSearch::Visitor paying = [&](const Pairs& pairs) {
      own.spend((per_pair + visitor.work_per_pair) * pairs.count);
      visitor.visit(task, pairs);
    };
    const Index last = std::min(sites.size(), (task + 1) * range);
    for (Index first = task * range; first < last; first += search->batch_size()) {
      const Index count = std::min(search->batch_size(), last - first);
      search->visit(first, count, paying);
      if (visitor.end_batch) visitor.end_batch(task);
      own.spend(per_site * count);
    }
  });
}

std::vector<double> coverage(const DistanceSource& source, Indices points,
                             const WeightedBalls& balls, Meter& meter) {
  std::vector<double> covered(points.size());
  const Index n = length(covered);
  if (source.walks()) {
    // Tasks take ranges of sites, so that no walk is repeated. Whole numbers add up in any order.
    constexpr double kUnit = 0x1p-32;
    std::vector<std::atomic<std::int64_t>> units(n);
    const auto add = [&](Index, const Pairs& pairs) {
      for (Index at = 0; at < pairs.count; ++at)
        units[pairs.points[at]] +=
            static_cast<std::int64_t>(balls.weights[pairs.sites[at]] / kUnit);
    };
    range_search(meter, source, points, balls.radius, balls.middles, {add});
    for (Index i = 0; i < n; ++i) covered[i] = kUnit * static_cast<double>(units[i]);
    return covered;
  }
  // Tasks take ranges of points, so that they also share the building of an index.
  const Index range = ceil_div(n, meter.n_tasks(25.0 * n));
  meter.fork(ceil_div(n, range), 100.0 * n, [&](Index task, Meter& own_meter) {
    double* own = &covered[task * range];
    const auto add = [&](Index, const Pairs& pairs) {
      for (Index at = 0; at < pairs.count; ++at)
        own[pairs.points[at]] += balls.weights[pairs.sites[at]];
    };
    range_search(own_meter, source, points.slice(task * range, range), balls.radius, balls.middles,
                 {add});
  });
  return covered;
}

std::vector<Load> heaviest_sites(const DistanceSource& source, const WeightedBalls& balls,
                                 Indices sites, Meter& meter) {
  /// For each ball, the heaviest among one task's sites.
  struct alignas(64) Maxima {
    std::vector<Load> loads;
    std::vector<std::pair<std::int32_t, std::int32_t>>
        batch;  // pairs whose site's sum is not yet complete
    void offer(Index ball, const Load& load) {
      if (load.sum > loads[ball].sum || (loads[ball].position < 0 && load.position >= 0))
        loads[ball] = load;
    }
  };
  const Index n = balls.middles.size();
  std::vector<Maxima> tasks(meter.n_tasks(kInfinity), {std::vector<Load>(n), {}});
  std::vector<double> sums(sites.size());
  const auto add = [&](Index task, const Pairs& pairs) {
    for (Index at = 0; at < pairs.count; ++at) {
      sums[pairs.sites[at]] += balls.weights[pairs.points[at]];
      tasks[task].batch.emplace_back(pairs.points[at], pairs.sites[at]);
    }
  };
  const auto compare = [&](Index task) {
    for (const auto& [ball, site] : tasks[task].batch) tasks[task].offer(ball, {site, sums[site]});
    tasks[task].batch.clear();
  };
  range_search(meter, source, balls.middles, balls.radius, sites, {add, compare});
  for (const Maxima& task : tasks) {
    for (Index i = 0; i < n; ++i) tasks[0].offer(i, task.loads[i]);
  }
  return std::move(tasks[0].loads);
}

std::vector<Index> highest_by_label(Indices among, Indices labels, Span<double> keys) {
  std::vector<Index> bests;
  for (const Index i : among) {
    if (labels[i] + 1 >= length(bests)) bests.resize(labels[i] + 2, -1);
    Index& best = bests[labels[i] + 1];
    if (best < 0 || keys[i] > keys[best]) best = i;
  }
  drop_if(bests, [](Index i) { return i < 0; });
  return bests;
}

std::vector<Index> best_apart(const DistanceSource& source, Indices places, Span<double> keys,
                              Indices anchors, Index count, Meter& meter) {
  meter.spend(10.0 * places.size());
  if (!source.is_indexed() || anchors.empty()) return highest_of(keys, count);
  const Nearest nearest = find_nearest(meter, source, places, anchors);
  const std::vector<Index> bests = highest_by_label(iota(places.size()), nearest.labels, keys);
  return pick(bests, highest_of(pick(keys, bests), count));
}

void charge_nearest(Meter& meter, const DistanceSource& source, Index n_points, Index n_centers) {
  const double plain = source.pair_work() * n_points * (n_centers + 4) / 2;
  if (source.walks()) return meter.charge(1e3 + 2 * source.pair_work() * source.n_sites());
  if (source.is_indexed())
    return meter.charge(1e3 + std::min(plain, 100.0 * std::max(n_points, n_centers)));
  // Without an index, sources share out the points in chunks of a few hundred.
  meter.charge(1e3 + plain, std::min(meter.n_tasks(plain), ceil_div(n_points, 256)));
}

Nearest find_nearest(Meter& meter, const DistanceSource& source, Indices points, Indices centers) {
  if (points.empty() || centers.empty()) return Nearest(points.size());
  charge_nearest(meter, source, points.size(), centers.size());
  return source.nearest(points, centers, meter.run());
}

}  // namespace bwca::center
