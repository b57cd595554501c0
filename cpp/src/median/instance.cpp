#include "median/instance.hpp"

#include <algorithm>
#include <utility>

#include "bwca/distance/sparse.hpp"
#include "distance/kd_tree.hpp"
#include "distance/network.hpp"
#include "distance/projection.hpp"
#include "model/outliers.hpp"

namespace bwca::median {
namespace {

constexpr Index kChunk = 1 << 15;

/// The source's own order, or for a large input one that takes longer to find.
std::vector<Index> local_order(const DistanceSource& source, Indices sites, Run& run) {
  constexpr Index kFewSites = 5000;
  constexpr Index kMaxProjected = 300'000;  // more are only sampled
  if (sites.size() < kFewSites) return source.local_order(sites, run);
  std::vector<Index> order;
  if (const Network* network = network_of(source)) {
    for (const auto& group : network->neighbourhoods(sites, 16, run))
      order.insert(order.end(), group.begin(), group.end());
    return order;
  }
  const Coordinates* space = coordinates_of(source);
  if (space == nullptr || space->has_few_dimensions() || space->norm != Norm::squares ||
      sites.size() > kMaxProjected)
    return source.local_order(sites, run);
  const KdTree tree(Projection(*space, sites, run), iota(sites.size()), run);
  order = concat(tree.positions(), {});
  drop_if(order, [](Index position) { return position < 0; });
  return order;
}

/// Opens more candidates, and lets each point move to one if it is nearer.
void extend(const Instance& instance, Plan& plan, Indices more, Run& run) {
  if (more.empty()) return;
  const Nearest found =
      instance.source->nearest(instance.points, pick(instance.candidates, more), run);
  run.parallel_chunks(instance.n(), kChunk, instance.n(), [&](Index first, Index count) {
    for (Index i = first; i < first + count; ++i) {
      if (found.distances[i] >= plan.nearest.distances[i]) continue;
      plan.nearest.distances[i] = found.distances[i];
      plan.nearest.labels[i] = length(plan.open) + found.labels[i];
    }
  });
  plan.open.insert(plan.open.end(), more.begin(), more.end());
}

/// Running totals of what each point pays. While some cannot be served, only those count.
std::vector<double> cumulative_costs(const Instance& instance, const Plan& plan) {
  const auto left_out = instance.left_out(plan);
  std::vector<double> totals = instance.charged_distances(plan, left_out ? *left_out : Indices());
  if (!left_out) {
    for (double& distance : totals) distance = instance.forbids(distance) ? 1 : 0;
  }
  const double farthest = *std::max_element(totals.begin(), totals.end());
  double total = 0;
  for (Index i = 0; i < instance.n(); ++i) {
    if (totals[i] > 0)
      total += instance.weights[i] * raised(totals[i] / farthest, instance.objective.power);
    totals[i] = total;
  }
  return totals;
}

}  // namespace

Instance::Instance(const Presolve& presolve, const Objective& goal, Run& run)
    : source(presolve.model().source),
      objective(goal),
      outliers(presolve.model().outliers),
      k(presolve.model().n_new),
      has_copies(presolve.given().candidates.size() > presolve.model().candidates.size()) {
  const Model& model = presolve.model();
  // With near points close together in memory, a column's rows share cache lines.
  const std::vector<Index> order = local_order(*source, model.points, run);
  points = pick(model.points, order);
  weights = pick(model.weights, order);
  candidates = model.candidates == model.points
                   ? points
                   : pick(model.candidates, local_order(*source, model.candidates, run));
  ceilings = model.fixed.empty() ? filled(n(), kInfinity)
                                 : source->nearest(points, model.fixed, run).distances;
  if (model.points_are_candidates) own_candidates = columns_of(presolve.representatives(points));
}

bool Instance::is_sparse() const { return dynamic_cast<const SparseSource*>(source) != nullptr; }

std::vector<Index> Instance::columns_of(Indices sites) const {
  return pick(positions_of(candidates, source->n_sites()), sites);
}

Plan Instance::serve(const std::vector<Index>& open, Run& run) const {
  Plan plan{open,
            open.empty() ? Nearest(n()) : source->nearest(points, pick(candidates, open), run)};
  run.parallel_chunks(n(), kChunk, n(), [&](Index first, Index count) {
    for (Index i = first; i < first + count; ++i) {
      if (plan.nearest.distances[i] < ceilings[i]) continue;
      plan.nearest.distances[i] = ceilings[i];
      plan.nearest.labels[i] = -1;
    }
  });
  return plan;
}

std::vector<Index> Instance::nearest_candidates(Indices rows, Run& run) const {
  if (!own_candidates.empty()) return pick(own_candidates, rows);
  return source->nearest(pick(points, rows), candidates, run).labels;
}

Instance Instance::part(Indices rows, std::vector<double> new_weights, Indices columns) const {
  Instance part;
  part.source = source;
  part.objective = objective;
  part.points = pick(points, rows);
  part.weights = std::move(new_weights);
  part.ceilings = pick(ceilings, rows);
  part.outliers = outliers;
  part.candidates = pick(candidates, columns);
  part.k = k;
  part.has_copies = has_copies;
  if (!own_candidates.empty())
    part.own_candidates = positions_among(columns, pick(own_candidates, rows));
  return part;
}

std::optional<std::vector<Index>> Instance::left_out(const Plan& plan) const {
  std::vector<Index> unserved;
  double room = outliers;
  const bool serves_all =
      !plan.open.empty() && source->all_finite() && objective.max_distance == kInfinity;
  for (Index i = 0; !serves_all && i < n(); ++i) {
    if (!forbids(plan.nearest.distances[i])) continue;
    unserved.push_back(i);
    room -= weights[i];
  }
  if (room < 0) return std::nullopt;
  if (room == 0) return unserved;
  std::vector<double> distances = plan.nearest.distances;
  for (const Index i : unserved) distances[i] = 0;
  return concat(unserved, choose_outliers(distances, weights, room, objective.power));
}

std::vector<double> Instance::charged_distances(const Plan& plan, Indices left_out) const {
  std::vector<double> charged = with_room<double>(n());
  charged = plan.nearest.distances;
  if (const auto& radius = objective.cover_radius) {
    for (double& distance : charged) distance = distance > *radius ? 1 : 0;
  }
  for (const Index row : left_out) charged[row] = 0;
  return charged;
}

std::vector<Index> distinct_columns(std::vector<Index> columns) {
  columns = sorted_unique(columns);
  if (!columns.empty() && columns[0] < 0) columns.erase(columns.begin());
  return columns;
}

Plan seed_plan(const Instance& instance, const std::vector<Index>& open, Random& random, Run& run) {
  // Each batch takes a pass over the points. The search's own sample finds any that these miss.
  const Index enough = std::max<Index>(1 << 15, 50 * instance.k);
  if (open.empty() && instance.n() > 8 * enough && instance.source->all_finite() &&
      instance.objective.max_distance == kInfinity && instance.outliers == 0 &&
      !instance.own_candidates.empty()) {
    const std::vector<Index> rows = sorted_unique(random.draws(instance.n(), enough));
    const std::vector<Index> columns = distinct_columns(pick(instance.own_candidates, rows));
    if (length(columns) > instance.k) {
      const Instance part = instance.part(rows, pick(instance.weights, rows), columns);
      return instance.serve(pick(columns, seed_plan(part, {}, random, run).open), run);
    }
  }
  Plan plan = instance.serve(open, run);
  std::vector<char> is_open(instance.m());
  for (const Index column : plan.open) is_open[column] = 1;
  Index spare = 0;
  while (length(plan.open) < instance.k) {
    run.report("Choosing a start", static_cast<double>(plan.open.size()) / instance.k);
    // Batches that grow with the plan keep the number of passes logarithmic in k.
    const Index batch = std::min(instance.k - length(plan.open), 1 + length(plan.open) / 3);
    const std::vector<double> totals = cumulative_costs(instance, plan);
    std::vector<Index> drawn;
    for (Index draw = 0; draw < batch && totals.back() > 0; ++draw) {
      const double mark = (draw + random.uniform()) / batch * totals.back();
      drawn.push_back(std::upper_bound(totals.begin(), totals.end() - 1, mark) - totals.begin());
    }
    std::vector<Index> more;
    const auto take = [&](Index column) {
      if (column >= 0 && std::exchange(is_open[column], 1) == 0) more.push_back(column);
    };
    for (const Index column : instance.nearest_candidates(drawn, run)) take(column);
    while (2 * length(more) < batch) take(spare++);
    extend(instance, plan, more, run);
  }
  return plan;
}

}  // namespace bwca::median
