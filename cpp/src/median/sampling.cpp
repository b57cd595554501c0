#include "median/sampling.hpp"

#include <algorithm>

#include "assign/outliers.hpp"

namespace bwca {
namespace {

/// Shares that add up to about 1: part by cost, part by weight, and part evenly by cluster.
std::vector<double> importance(const Instance& whole, const Plan& plan) {
  std::vector<double> paid = plan.nearest.distances;
  if (const auto& radius = whole.objective.cover_radius) {
    for (double& distance : paid) distance = distance > *radius ? 1 : 0;
  }
  const std::vector<Index> outliers = whole.left_out(plan).value();
  for (const Index row : outliers) paid[row] = 0;
  const double farthest = *std::max_element(paid.begin(), paid.end());
  for (const Index row : outliers) paid[row] = farthest;

  std::vector<double> loads(whole.k + 1);
  double total_paid = 0;
  double total_weight = 0;
  for (Index row = 0; row < whole.n(); ++row) {
    if (farthest > 0)
      paid[row] = whole.weights[row] * raised(paid[row] / farthest, whole.objective.power);
    total_paid += paid[row];
    total_weight += whole.weights[row];
    loads[plan.nearest.labels[row] + 1] += whole.weights[row];
  }
  for (Index row = 0; row < whole.n(); ++row) {
    const double weight = whole.weights[row];
    paid[row] = (total_paid > 0 ? 0.4 * paid[row] / total_paid : 0) + 0.3 * weight / total_weight +
                0.3 * weight / loads[plan.nearest.labels[row] + 1] / whole.k;
  }
  return paid;
}

/// Gives each row the weight of the points nearest to it, and drops rows that get none.
Nearest gather(const Instance& whole, std::vector<Index>& rows, std::vector<double>& weights,
               Run& run) {
  Nearest nearest = whole.source->nearest(whole.points, pick(whole.points, rows), run);
  weights.assign(rows.size(), 0);
  for (Index row = 0; row < whole.n(); ++row) {
    if (nearest.labels[row] >= 0) weights[nearest.labels[row]] += whole.weights[row];
  }
  std::vector<Index> kept;
  std::vector<Index> places(rows.size());
  for (Index i = 0; i < length(rows); ++i) {
    places[i] = length(kept);
    if (weights[i] > 0) kept.push_back(i);
  }
  for (Index& label : nearest.labels) label = label < 0 ? label : places[label];
  rows = pick(rows, kept);
  weights = pick(weights, kept);
  return nearest;
}

}  // namespace

std::vector<Index> distinct_columns(std::vector<Index> columns) {
  columns = rising(columns);
  if (!columns.empty() && columns[0] < 0) columns.erase(columns.begin());
  return columns;
}

std::vector<Index> positions_among(Indices columns, Indices some) {
  std::vector<Index> positions;
  for (const Index column : some) {
    positions.push_back(position_in(columns, column));
  }
  return positions;
}

Sample draw_sample(const Instance& whole, const Plan& plan, Index size, Indices sure,
                   Random& random, Run& run) {
  run.report("Sampling", 0);
  std::vector<double> chances = importance(whole, plan);
  for (double& chance : chances) chance = std::min(1.0, chance * size);
  for (const Index row : sure) chances[row] = 1;

  // One draw from each unit of chance along the order. A single offset would beat against a grid.
  std::vector<Index> rows;
  double passed = 0;
  double next = random.uniform();
  Index n_drawn = 0;
  for (Index row = 0; row < whole.n(); ++row) {
    if (chances[row] < 1) passed += chances[row];
    if (chances[row] < 1 && passed <= next) continue;
    if (chances[row] < 1) next = ++n_drawn + random.uniform();
    rows.push_back(row);
  }
  std::vector<double> weights = pick(whole.weights, rows);
  for (Index i = 0; i < length(rows); ++i) weights[i] /= chances[rows[i]];
  Nearest stand_ins;
  if (whole.is_indexed && whole.source->points_are_sites())
    stand_ins = gather(whole, rows, weights, run);

  std::vector<Index> columns =
      whole.m() > size ? distinct_columns(concat(plan.open, whole.nearest_candidates(rows, run)))
                       : iota(whole.m());
  return {whole.part(rows, std::move(weights), columns), std::move(rows), std::move(columns),
          std::move(stand_ins)};
}

}  // namespace bwca
