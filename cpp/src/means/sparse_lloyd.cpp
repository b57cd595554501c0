#include "means/sparse_lloyd.hpp"

#include <algorithm>
#include <utility>

#include "assign/sparse_costs.hpp"
#include "core/pace.hpp"
#include "core/random.hpp"
#include "means/lloyd.hpp"

namespace bwca::means {
namespace {

std::unique_ptr<flow::Costs> squared_costs(const Task& task, const SparseCentroids& centroids) {
  const SparseCoordinates& own = centroids.source.coordinates();
  const double unit = 1 / own.largest / own.largest;
  auto costs = flow::sparse_costs(centroids.source, task.points, centroids.sites,
                                  [unit](double* raw, Index count) {
                                    for (Index j = 0; j < count; ++j) raw[j] *= unit;
                                  });
  costs->row_work = sparse_round_work(task) / task.n();
  costs->cost_scale = own.metric == Metric::cosine ? 0.5 : raised(own.largest / own.scale, 2);
  return costs;
}

/// As `round_to_floats`, if the options ask for it and it has not been done.
void settle_centers(const Task& task, SparseFit& fit) {
  if (!task.options->float_centers || !fit.floats.empty()) return;
  const double scale = task.coordinates->scale;
  SparseRows rounded;
  rounded.reserve(task.options->k, fit.centroids.rows().n_entries());
  fit.floats.reserve(fit.centroids.rows().n_entries());
  for (Index j = 0; j < task.options->k; ++j) {
    const SparseRow row = fit.centroids.rows()[j];
    std::vector<SparseEntry> entries;
    entries.reserve(row.size);
    for (Index at = 0; at < row.size; ++at) {
      const auto value = static_cast<float>(row.values[at] / scale);
      if (value == 0) continue;
      entries.push_back({row.columns[at], value});
      fit.floats.push_back(value);
    }
    if (task.coordinates->metric == Metric::cosine) normalize(entries);
    rounded.append(entries);
  }
  rounded.multiply(scale);
  fit.centroids = {task, std::move(rounded)};
}

/// The assignment step. Says whether there is an assignment.
bool serve(const Task& task, SparseFit& fit, bool is_last, Meter& meter) {
  if (is_last) settle_centers(task, fit);
  meter.charge(sparse_round_work(task) * (task.capacities ? 4 : 1), ceil_div(task.n(), 2048));
  if (task.capacities) {
    const auto costs = squared_costs(task, fit.centroids);
    assign_round(task, *costs, is_last, fit.potentials, fit.integral, meter);
    fit.potential_unit = costs->cost_scale;
    return fit.integral.exists();
  }
  fit.integral = {};
  fit.nearest = Nearest();
  fit.nearest = fit.centroids.source.nearest(task.points, fit.centroids.sites, meter.run());
  fit.integral.columns = fit.nearest.labels;
  if (task.outliers == 0 || is_last) return true;
  std::vector<double> distances = fit.nearest.distances;
  for (double& distance : distances)
    distance *= task.coordinates->scale / task.coordinates->largest;
  for (const Index row : choose_outliers(distances, task.weights, task.outliers, task.power()))
    fit.integral.columns[row] = task.options->k;
  return true;
}

/// A coordinate's variance in a sample, capped by the distances within clusters as for dense
/// points.
double spread(const Task& task, const SparseFit& fit) {
  const SparseCoordinates& own = fit.centroids.source.coordinates();
  const std::vector<Index> rows = Random(0).draws(task.n(), std::min<Index>(task.n(), 256));
  const std::vector<SparseRow> sample = own.rows(pick(task.points, rows));
  const Index replicas = length(fit.integral.columns) / task.n();
  const Index k = task.options->k;
  double between = 0;
  double within = 0;
  for (Index i = 0; i < length(sample); ++i) {
    between += raw_distance(own.norm, sample[i], sample[(i + 1) % length(sample)]);
    const Index column = fit.integral.columns[rows[i] * replicas];
    if (column < k) within += raw_distance(own.norm, sample[i], own.extra[column]);
  }
  return std::min(between / 2 / own.dims, within * k) / length(sample);
}

}  // namespace

double sparse_round_work(const Task& task) {
  const SparseRows& points = *sparse_coordinates(task).points;
  const double entries = 1.0 * points.n_entries() / points.size();
  return task.n() * (2 + entries) * (8 + 0.15 * task.options->k);
}

SparseFit sparse_lloyd(const Task& task, SparseRows start, Meter& meter) {
  Run& run = meter.run();
  SparseFit fit{{task, std::move(start)}, {}, {}, 0, 0, Nearest(), {}};
  const bool can_move = task.n_fixed() < task.options->k;
  if (!serve(task, fit, !can_move, meter) || !can_move) return fit;
  const double small_move = task.tolerance * spread(task, fit);
  for (bool is_last = false; !is_last && !(task.capacities && is_overdue(run));) {
    run.report("Moving centers", static_cast<double>(++fit.n_rounds) / task.max_rounds);
    meter.count_iteration();
    SparseRows moved = sparse_means(task, fit.centroids.rows(), fit.integral.columns, run);
    double moves = 0;
    for (Index j = 0; j < moved.size(); ++j)
      moves += raw_by_differences(Norm::squares, moved[j], fit.centroids.rows()[j]);
    is_last = fit.n_rounds == task.max_rounds || run.out_of_time() || moves <= small_move;
    if (moves == 0 && task.outliers == 0 && !task.options->float_centers) break;
    fit.centroids = {task, std::move(moved)};
    serve(task, fit, is_last, meter);
  }
  settle_centers(task, fit);  // A fit under limits that ran out of time had no last round.
  return fit;
}

}  // namespace bwca::means
