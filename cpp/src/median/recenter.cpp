#include "median/recenter.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "median/cost_scale.hpp"
#include "opt/medoid.hpp"

namespace bwca::median {
namespace {

/// The best of a short list of sites for one cluster. The list is drawn from the `reach` sites
/// nearest to the present center or, looking `afar`, holds those best for a few random members.
Index better_center(const Instance& instance, const CostScale& cost_scale, const Plan& plan,
                    Index slot, Indices members, Index reach, bool afar, Random random, Run& run) {
  constexpr Index kProbes = 48;
  const DistanceSource& source = *instance.source;
  const Index present = instance.candidates[plan.open[slot]];
  if (members.empty()) return present;
  std::vector<Index> pool =
      instance.own_candidates.empty() ? iota(instance.m()) : pick(instance.own_candidates, members);
  pool.erase(std::remove(pool.begin(), pool.end(), -1), pool.end());
  for (Index& entry : pool) entry = instance.candidates[entry];

  const auto best_for = [&](Indices rows, Indices sites, Index count) {
    const auto cost = [&](Index i, double distance) {
      return cost_scale.cost(rows[i], std::min(distance, instance.ceilings[rows[i]]));
    };
    return best_medoids(source, pick(instance.points, rows), sites, count, cost, run);
  };
  const Index n_tried = source.has_expensive_pairs() ? 6 : 20;
  if (afar) {
    std::vector<Index> probes = random.sample(concat(members, {}), kProbes);
    probes.shrink_to_fit();
    pool = best_for(probes, pool, n_tried);
  } else {
    const Index innermost = *std::min_element(members.begin(), members.end(),
                                              by_value(plan.nearest.distances, std::less<>()));
    pool = nearest_sites(source, instance.points[innermost], pool, std::max(reach, n_tried), run);
  }
  return best_for(members, concat({&present, 1}, random.sample(pool, n_tried)), 1)[0];
}

std::vector<std::vector<Index>> served_clusters(const Instance& instance, const Plan& plan) {
  const std::vector<Index>& labels = plan.nearest.labels;
  std::vector<char> is_left_out(instance.n());
  const auto left_out = instance.left_out(plan);
  for (const Index row : left_out.value()) is_left_out[row] = 1;
  std::vector<Index> sizes(1 + instance.k);
  for (const Index label : labels) ++sizes[1 + label];
  std::vector<std::vector<Index>> clusters(instance.k);
  for (Index slot = 0; slot < instance.k; ++slot) clusters[slot].reserve(sizes[1 + slot]);
  for (Index row = 0; row < instance.n(); ++row) {
    if (labels[row] >= 0 && is_left_out[row] == 0) clusters[labels[row]].push_back(row);
  }
  return clusters;
}

}  // namespace

void recenter(const Instance& instance, Plan& plan, Index reach, Index max_rounds, Random& random,
              Run& run) {
  constexpr double kWorthwhile = 5e-5;
  const CostScale cost_scale(instance, plan);
  Cost cost = cost_scale.total(plan);
  // In many dimensions the best center need not be near the present one.
  const bool looks_afar = !instance.source->is_indexed() && !instance.own_candidates.empty();
  for (Index round = 0, idle = 0; round < max_rounds && idle <= static_cast<Index>(looks_afar);
       ++round) {
    run.report("Polishing", static_cast<double>(round) / max_rounds);
    auto clusters = served_clusters(instance, plan);
    const std::uint64_t seed = random.next();
    std::vector<Index> wanted(instance.k);
    run.parallel_for(instance.k, 50.0 * instance.n(), [&](Index slot) {
      wanted[slot] = better_center(instance, cost_scale, plan, slot, clusters[slot], reach,
                                   looks_afar && round % 2 == 0, Random(seed + slot), run);
    });
    clusters.clear();
    wanted = instance.columns_of(wanted);
    std::vector<char> is_taken(instance.m());
    for (const Index column : plan.open) is_taken[column] = 1;
    for (Index slot = 0; slot < instance.k; ++slot) {
      if (std::exchange(is_taken[wanted[slot]], 1) != 0) wanted[slot] = plan.open[slot];
    }
    reach = static_cast<Index>(reach * 0.6);
    const Cost before = cost;
    if (wanted != plan.open) {
      Plan moved = instance.serve(wanted, run);
      cost = std::min(cost, cost_scale.total(moved));
      if (cost < before) plan = std::move(moved);
    }
    idle = before - cost > kWorthwhile * before ? 0 : idle + 1;
  }
}

}  // namespace bwca::median
