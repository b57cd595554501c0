#include "median/recenter.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "median/tariff.hpp"
#include "median/workspace.hpp"

namespace bwca {
namespace {

class Recentering {
 public:
  Recentering(const Instance& instance, const Plan& plan, Run& run)
      : instance_(&instance), plan_(&plan), run_(&run), tariff_(instance, plan) {}

  [[nodiscard]] const Tariff& tariff() const { return tariff_; }

  /// The best of a short list of columns for one cluster. The list holds the columns nearest to the
  /// present center or, given a seed, those best for a few random members.
  [[nodiscard]] Index better_center(Index slot, Indices members,
                                    std::optional<std::uint64_t> seed) const {
    constexpr Index kProbes = 48;
    const Index present = plan_->open[slot];
    if (members.empty()) return present;
    std::vector<Index> pool = instance_->own_candidates.empty()
                                  ? iota(instance_->m())
                                  : pick(instance_->own_candidates, members);
    pool.erase(std::remove(pool.begin(), pool.end(), -1), pool.end());

    std::vector<Cost> ranks(pool.size());
    if (seed) {
      ranks = totals(Random(*seed).sample({members.begin(), members.end()}, kProbes), pool);
    } else {
      const std::vector<double>& distances = plan_->nearest.distances;
      const Index core = *std::min_element(members.begin(), members.end(), [&](Index a, Index b) {
        return distances[a] < distances[b];
      });
      const std::vector<double> around =
          distance_table(*instance_->source, {&instance_->points[core], 1},
                         pick(instance_->candidates, pool), *run_);
      // Non-negative doubles sort as their bits do.
      std::memcpy(ranks.data(), around.data(), sizeof(Cost) * ranks.size());
    }
    const Index n_tried = instance_->source->pair_work() > 20 ? 6 : 20;
    const std::vector<Index> tried = concat({&present, 1}, pick(pool, lowest(ranks, n_tried)));
    const std::vector<Cost> costs = totals(members, tried);
    return tried[std::min_element(costs.begin(), costs.end()) - costs.begin()];
  }

 private:
  /// What some rows would pay to each of some columns.
  [[nodiscard]] std::vector<Cost> totals(Indices rows, Indices columns) const {
    const std::vector<double> table =
        distance_table(*instance_->source, pick(instance_->points, rows),
                       pick(instance_->candidates, columns), *run_);
    std::vector<Cost> totals(columns.size());
    for (Index i = 0; i < rows.size(); ++i) {
      const double ceiling = instance_->ceilings[rows[i]];
      for (Index j = 0; j < columns.size(); ++j) {
        totals[j] += tariff_.cost(rows[i], std::min(table[j * rows.size() + i], ceiling));
      }
    }
    return totals;
  }

  const Instance* instance_;
  const Plan* plan_;
  Run* run_;
  Tariff tariff_;
};

std::vector<std::vector<Index>> served_clusters(const Instance& instance, const Plan& plan) {
  std::vector<Index> labels = plan.nearest.labels;
  const auto left_out = instance.left_out(plan);
  for (const Index row : left_out.value()) labels[row] = -1;
  std::vector<std::vector<Index>> clusters(instance.k);
  for (Index row = 0; row < instance.n(); ++row) {
    if (labels[row] >= 0) clusters[labels[row]].push_back(row);
  }
  return clusters;
}

}  // namespace

void recenter(const Instance& instance, Plan& plan, Index most_rounds, Random& random, Run& run) {
  constexpr double kWorthwhile = 5e-5;
  const Recentering recentering(instance, plan, run);
  Cost cost = recentering.tariff().total(plan);
  // In many dimensions the best center need not be near the present one.
  const bool looks_afar = !instance.is_indexed && !instance.own_candidates.empty();
  for (Index round = 0, idle = 0; round < most_rounds && idle <= static_cast<Index>(looks_afar);
       ++round) {
    run.report("Polishing", static_cast<double>(round) / most_rounds);
    const auto clusters = served_clusters(instance, plan);
    const std::uint64_t seed = random.next();
    std::vector<Index> wanted(instance.k);
    run.parallel_for(instance.k, 50.0 * instance.n(), [&](Index slot) {
      wanted[slot] = recentering.better_center(
          slot, clusters[slot],
          looks_afar && round % 2 == 0 ? std::optional(seed + slot) : std::nullopt);
    });
    std::vector<char> is_taken(instance.m());
    for (const Index column : plan.open) is_taken[column] = 1;
    for (Index slot = 0; slot < instance.k; ++slot) {
      if (std::exchange(is_taken[wanted[slot]], 1) != 0) wanted[slot] = plan.open[slot];
    }
    const Cost before = cost;
    if (wanted != plan.open) {
      Plan moved = instance.serve(wanted, run);
      cost = std::min(cost, recentering.tariff().total(moved));
      if (cost < before) plan = std::move(moved);
    }
    idle = before - cost > kWorthwhile * before ? 0 : idle + 1;
  }
}

}  // namespace bwca
