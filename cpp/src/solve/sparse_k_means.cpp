#include "solve/sparse_k_means.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "assign/capacitated.hpp"
#include "core/check.hpp"
#include "core/memory.hpp"
#include "means/params.hpp"
#include "means/sparse_lloyd.hpp"
#include "means/sparse_seeding.hpp"
#include "model/result.hpp"
#include "solve/exact.hpp"
#include "solve/packing.hpp"

namespace bwca {
namespace means {
namespace {

SparseFit fit_once(const Task& task, Index start, Random& random, Meter& meter) {
  return sparse_lloyd(task, sparse_seed(task, start, random, meter), meter);
}

/// Takes the fit's labels.
Assignment to_assignment(const Task& task, SparseFit& fit, Run& run) {
  const auto& [source, sites] = fit.centroids;
  if (task.capacities) {
    flow::require(fit.integral, *task.capacities);
    return flow::to_assignment(source, task.points, sites, *task.capacities, fit.integral,
                               task.clients, run);
  }
  fit.integral = {};
  if (task.n() < source.n_points())
    fit.nearest = source.nearest(iota(source.n_points()), sites, run);
  return serve(std::move(fit.nearest), length(sites), task.clients, task.power());
}

/// The best of several starts: as many as were asked for, times the effort, or as time allows.
SparseMeansClustering search(const Task& task, Random& random, Meter& meter) {
  Run& run = meter.run();
  const KMeansOptions& options = *task.options;
  const bool is_seeded = options.start.empty() && task.n_fixed() < options.k;
  // Several fits of a small input cost too little to notice.
  const double cheap_fits = std::floor(std::clamp(1e6 / sparse_round_work(task), 1.0, 10.0));
  const double n_starts = (options.n_starts > 0 ? options.n_starts : cheap_fits) * run.effort();
  SparseMeansClustering best;
  std::optional<SparseFit> kept;
  Index last_gain = 0;
  const auto goes_on = [&](Index start) {
    if (run.out_of_time()) return false;
    if (!is_seeded) return start * (options.k - task.n_fixed()) < length(options.start);
    return start < n_starts ||
           (run.has_time_limit() && start < (last_gain + 1) << kParams.max_stalls);
  };
  for (Index start = 0; start == 0 || goes_on(start); ++start) {
    SparseFit fit = fit_once(task, start, random, meter);
    if (kept && !fit.integral.exists()) continue;
    Assignment served = to_assignment(task, fit, run);
    if (kept && scaled_cost(task, served) >= (1 - 1e-12) * scaled_cost(task, best)) continue;
    static_cast<Assignment&>(best) = std::move(served);
    best.cost = objective_value(best, task.clients.weights, task.power());
    run.record(best.cost, 0, meter.spent());
    kept = std::move(fit);
    last_gain = start;
  }
  best.n_rounds = kept->n_rounds;
  best.prices = kept->potentials.values;
  best.prices.resize(options.k);
  for (double& price : best.prices) price *= kept->potential_unit;
  best.rows = kept->centroids.rows();
  best.rows.multiply(1 / task.coordinates->scale);
  best.floats = std::move(kept->floats);
  BWCA_ASSERT(!options.float_centers || length(best.floats) == best.rows.n_entries());
  best.dims = task.coordinates->dims;
  best.are_floats = options.float_centers;
  return best;
}

SparseMeansClustering best_fit(const SparseSource& source, const KMeansOptions& options,
                               Meter& meter) {
  Run& run = meter.run();
  Task task(source, source.coordinates(), options, run);
  const Index dims = task.coordinates->dims;
  require_memory(
      8.0 * std::max<Index>(options.k, 4) * dims,
      std::to_string(options.k) + " dense centers of " + std::to_string(dims) + " columns",
      "drop the unused columns, or use k-median, whose centers are sparse");
  Random random(options.seed);
  if (task.capacities && task.capacities->follows_outliers) {
    task.capacities.reset();
    SparseFit fit = fit_once(task, 0, random, meter);
    const std::vector<Index> outliers = unserved_points(to_assignment(task, fit, run));
    task.capacities.emplace(source, task.clients, task.points, options.k, run, outliers);
  }
  SparseMeansClustering best = search(task, random, meter);
  attach_stats(best, task.capacities ? "sparse lloyd with flows" : "sparse lloyd", meter);
  return best;
}

}  // namespace
}  // namespace means

SparseMeansClustering sparse_k_means(const SparseSource& source, const KMeansOptions& options) {
  if (options.bound) throw InputError("`bound` needs dense points, and these are sparse");
  Run run(options);
  Meter meter(run);
  const auto solve = [&](const KMeansOptions& given) {
    SparseMeansClustering fit = means::best_fit(source, given, meter);
    if (given.packing != options.packing) fit.stats.route += kMipRoute;
    return fit;
  };
  const std::vector<Index> any_centers = iota(std::clamp<Index>(options.k, 0, source.n_sites()));
  return with_packing(source, any_centers, options, kInfinity, run, solve);
}

MeansClustering k_means(const SparseSource& source, const KMeansOptions& options) {
  SparseMeansClustering fit = sparse_k_means(source, options);
  fit.centers = filled<double>(options.k * fit.dims);
  fit.write_centers(fit.centers.data());
  return std::move(static_cast<MeansClustering&>(fit));
}

}  // namespace bwca
