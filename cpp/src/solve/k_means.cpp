#include "bwca/means/k_means.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "assign/capacitated.hpp"
#include "core/pace.hpp"
#include "means/bisection.hpp"
#include "means/lloyd.hpp"
#include "means/local_search.hpp"
#include "means/params.hpp"
#include "means/priced_rounds.hpp"
#include "means/seeding.hpp"
#include "means/tracker.hpp"
#include "model/model.hpp"
#include "model/result.hpp"
#include "solve/exact.hpp"
#include "solve/k_means_bound.hpp"
#include "solve/packing.hpp"
#include "solve/searches.hpp"

namespace bwca {
namespace means {
namespace {

/// How many fits of a small input cost too little to notice.
double cheap_fits(const Task& task) {
  const double round = task.n() * (8.0 + task.options->k) * (1 + task.coordinates->dims / 16.0);
  return std::floor(std::clamp((task.capacities ? 1e6 : 2e4) / round, 1.0, 10.0));
}

/// Whether the task has limits, and so many points that a fit starts on a sample of them.
bool starts_on_sample(const Task& task) {
  return task.capacities && task.n() >= 4 * kParams.sample_per_center * task.options->k;
}

/// k-means++ gives sparse regions far more centers than tight limits let them keep. Among many
/// centers, the points would then have to be passed a long way.
bool wants_even_seeds(const Task& task) {
  const flow::Capacities& capacities = *task.capacities;
  const double even = 1.0 * sum_of(capacities.demands) * capacities.replicas / capacities.k;
  return capacities.k >= (task.coordinates->dims > 1 ? 100 : 10) && task.n_fixed() == 0 &&
         task.options->seeding == Seeding::greedy && capacities.is_uniform_from(0) &&
         (capacities.highest[0] < 1.5 * even || capacities.lowest[0] > 0.6 * even);
}

/// Seeds whose clusters, left to themselves, would come nearest to their own limits.
Centroids seed_for_limits(const Task& task, bool may_search, Random& random, Meter& meter) {
  if (task.coordinates->has_few_dimensions() && wants_even_seeds(task))
    return seed_evenly(task, meter.run());
  Centroids seeds = seed(task, may_search, random, meter);
  if (task.capacities->is_uniform_from(task.n_fixed())) return seeds;
  Task free = task;
  free.capacities.reset();
  free.max_rounds = 10;
  const Fit fit = lloyd(free, std::move(seeds), {}, meter);
  std::vector<double> loads(task.capacities->k);
  for (Index i = 0; i < task.n(); ++i)
    loads[fit.integral.columns[i]] += task.capacities->demands[i];
  return fit.centroids.in_order(order_for_limits(loads, *task.capacities, task.n_fixed()));
}

/// From one of the starts that the caller gave.
Fit fit_given(const Task& task, Index start, Meter& meter) {
  const KMeansOptions& options = *task.options;
  const Index n_new = options.k - task.n_fixed();
  const Indices own = Indices(options.start).slice(start * n_new, n_new);
  return lloyd(task, {*task.coordinates, concat(options.fixed, own)}, {}, meter);
}

/// One exact assignment, which ends a fit.
Fit assign_exactly(Task task, Centroids centroids, flow::Potentials potentials, Meter& meter) {
  task.max_rounds = 0;
  return lloyd(task, std::move(centroids), std::move(potentials), meter);
}

/// The share of the points that equal limits would take from their nearest seeds, at the least.
double displaced_share(const Task& task, const flow::SizeLimits& limits, const Centroids& seeds,
                       Run& run) {
  std::vector<Index> sizes(seeds.k);
  const auto tracker = make_tracker(*task.coordinates, task.points, seeds, run);
  for (const Index j : tracker->nearest(seeds, run)) ++sizes[j];
  Index excess = 0;
  Index deficit = 0;
  for (const Index size : sizes) {
    excess += std::max<Index>(0, size - limits.highest[0]);
    deficit += std::max<Index>(0, limits.lowest[0] - size);
  }
  return 1.0 * std::max(excess, deficit) / task.n();
}

/// A plan that meets the limits. Small clusters end better from k-means++ than from bisection,
/// unless the limits undo its clusters, which also takes the longest flows.
Fit start_for_auctions(const Task& task, const flow::SizeLimits& limits, bool may_search,
                       Random& random, Meter& meter) {
  const bool is_even = wants_even_seeds(task);
  if (!is_even || task.n() < kParams.priced.min_even_size * task.options->k) {
    Centroids seeds = seed_for_limits(task, may_search, random, meter);
    if (!is_even ||
        displaced_share(task, limits, seeds, meter.run()) <= kParams.priced.max_displaced)
      return assign_exactly(task, std::move(seeds), {}, meter);
  }
  return bisect_evenly(task, limits.lowest[0], limits.highest[0], random, meter);
}

/// Many clusters under limits: rounds with auctions from a plan that meets them, and then a flow.
Fit fit_by_auctions(const Task& task, const flow::SizeLimits& limits, bool may_search,
                    Random& random, Meter& meter) {
  Fit rough = start_for_auctions(task, limits, may_search, random, meter);
  if (!rough.integral.exists()) return rough;
  const bool has_settled = priced_rounds(task, limits, rough, meter);
  Fit fit = assign_exactly(task, rough.centroids, rough.potentials, meter);
  if (!fit.integral.exists()) return fit;
  Task rest = task;
  rest.max_rounds -= rough.n_rounds;
  const auto has_moved = [&](Index i) {
    return fit.integral.columns[i] != rough.integral.columns[i];
  };
  const double moved = 1.0 * length(where(task.n(), has_moved)) / task.n();
  const bool is_done = has_settled && task.tolerance > 0 && moved <= kParams.priced.max_correction;
  if (!is_done && rest.max_rounds > 0 && !meter.run().out_of_time())
    fit = lloyd(rest, std::move(fit.centroids), std::move(fit.potentials), meter);
  fit.n_rounds += rough.n_rounds;
  return fit;
}

/// Under limits the first rounds move most points, and are the expensive ones. So they run on a
/// sample, and there from several seeds, of which the first is improved by local search.
Fit fit_once(const Task& task, Random& random, Meter& meter, bool may_search = true) {
  const KMeansOptions& options = *task.options;
  if (!options.start.empty()) return fit_given(task, 0, meter);
  if (!task.capacities || task.n_fixed() == options.k)
    return lloyd(task, seed(task, may_search, random, meter), {}, meter);
  if (const auto limits = limits_for_auctions(task))
    return fit_by_auctions(task, *limits, may_search, random, meter);
  if (!starts_on_sample(task))
    return lloyd(task, seed_for_limits(task, may_search, random, meter), {}, meter);
  const Index least = kParams.sample_per_center * options.k;
  const Index size = std::max(least, task.n() / 14);
  const Task part = task.part(sorted_unique(random.sample(iota(task.n()), size)));
  const Index n_starts = size < 4 * least ? 4 : 1;
  const std::vector<Index> seeds = random.draws(kMaxItems, n_starts);
  std::vector<std::optional<Fit>> fits(n_starts);
  std::vector<double> costs(n_starts, kInfinity);
  // Long starts take turns and share the threads, because only one thread can see a cancellation.
  meter.fork(n_starts, size * options.k < 1'000'000 ? 1e7 : 0, [&](Index start, Meter& own_meter) {
    Random own(seeds[start]);
    const Fit& fit = fits[start].emplace(fit_once(part, own, own_meter, may_search && start == 0));
    if (!fit.integral.exists()) return;
    const auto squares =
        flow::squared_costs(*task.coordinates, part.points, fit.centroids.values.data(), options.k);
    costs[start] = cost_of(flow::ArcCosts(*squares, *part.capacities), *part.capacities,
                           fit.integral, meter.run());
  });
  Fit& best = *fits[std::min_element(costs.begin(), costs.end()) - costs.begin()];
  best.potentials.expect_sampling_error(task.n());
  return lloyd(task, std::move(best.centroids), std::move(best.potentials), meter);
}

Assignment to_assignment(const Task& task, Fit& fit, Run& run) {
  const CentroidSource source(*task.coordinates, fit.centroids);
  const std::vector<Index> centers = source.centers();
  if (task.capacities) {
    return flow::to_assignment(source, task.points, centers, *task.capacities, fit.integral,
                               task.clients, run);
  }
  Nearest nearest;
  if (task.n() < source.n_points()) {
    nearest = source.nearest(iota(source.n_points()), centers, run);
  } else {
    nearest.labels = std::move(fit.integral.columns);
    nearest.distances =
        raw_distances(*task.coordinates, task.points, nearest.labels, 1, fit.centroids, run);
    task.coordinates->finish(nearest.distances.data(), task.n());
  }
  return serve(std::move(nearest), fit.centroids.k, task.clients, task.power());
}

/// The points that a fit without limits leaves out.
std::vector<Index> likely_outliers(Task task, Random& random, Meter& meter) {
  task.capacities.reset();
  Fit fit = fit_once(task, random, meter);
  return unserved_points(to_assignment(task, fit, meter.run()));
}

/// The best plan so far, and the ways to look for a better one.
class Search {
 public:
  Search(const Task& task, Random& random, Meter& meter)
      : task_(&task), random_(&random), meter_(&meter) {}

  MeansClustering run() {
    const KMeansOptions& options = *task_->options;
    const Run& run = meter_->run();
    const bool is_seeded = options.start.empty() && task_->n_fixed() < options.k;
    const bool is_local = !task_->capacities && can_search_locally(*task_);
    const bool is_greedy = options.seeding == Seeding::greedy;
    const bool is_auto = is_seeded && options.n_starts == 0;
    // Greedy seeding ends with a local search, but one that ignores limits.
    const bool has_many_given = length(options.start) > options.k - task_->n_fixed();
    const double n_fits = !is_seeded && !has_many_given ? 1
                          : !is_auto                    ? options.n_starts
                          : is_local && is_greedy       ? 1
                                                        : cheap_fits(*task_);
    // A start on a sample costs less than a trial on all the points, and gains as much.
    const bool has_trials = is_auto && is_greedy && !starts_on_sample(*task_);
    const double n_starts = has_trials ? std::ceil(n_fits * kParams.start_share) : n_fits;
    // In small clusters the limits undo most of what that local search gains.
    const bool searches_once = is_auto && task_->n() < kParams.small_cluster * options.k;
    for (Index start = 0; start < n_starts && (start == 0 || !run.out_of_time()); ++start) {
      offer(has_many_given ? fit_given(*task_, start, *meter_)
                           : fit_once(*task_, *random_, *meter_, start == 0 || !searches_once));
    }
    if (task_->n_fixed() == options.k || (options.k == 1 && task_->outliers == 0))
      return std::move(best_);

    const auto improve = [&](double work) { return is_local ? anneal(work) : iterate(work); };
    double work = (run.effort() * n_fits / n_starts - 1) * meter_->spent();
    if (options.bound && is_seeded)
      work = std::max(work, std::min(kParams.bound_effort * run.effort() * meter_->spent(),
                                     run.effort() * kParams.bound_search_work));
    if (!run.has_time_limit() || !is_seeded) {
      if (work > 0) improve(work);
      return std::move(best_);
    }
    // An annealing that is cut short is wasted, so its length doubles. A bound needs most of the
    // time.
    const double seconds =
        run.seconds_left() * (options.bound ? kParams.bound_search_time : 1) + run.elapsed();
    const double enough = meter_->spent() + work;
    for (Index stalls = 0;
         run.elapsed() < seconds && (stalls < kParams.max_stalls || meter_->spent() < enough);) {
      const double affordable = (seconds - run.elapsed()) * meter_->spent() / run.elapsed();
      stalls = improve(std::min(meter_->spent(), affordable)) ? 0 : stalls + 1;
    }
    return std::move(best_);
  }

  /// Good centers for one replica without limits. A given start may be a poor one, so it is not
  /// used.
  Centroids guide() {
    KMeansOptions options = *task_->options;
    const bool is_good = !task_->capacities && options.start.empty();
    if (is_good || options.k == 1 || meter_->run().out_of_time()) return *centroids_;
    options.k = task_->n_fixed() + static_cast<Index>(std::ceil(task_->n_free_each()));
    options.start.clear();
    options.seeding = Seeding::greedy;
    Task free = *task_;
    free.options = &options;
    free.max_rounds = KMeansOptions().max_rounds;
    free.capacities.reset();
    return fit_once(free, *random_, *meter_).centroids;
  }

  [[nodiscard]] const Centroids& centroids() const { return *centroids_; }

 private:
  /// Local search on as many points as work and memory allow, and then Lloyd's algorithm on all.
  bool anneal(double work) {
    const double bytes_each = 100 + 24.0 * task_->coordinates->dims;
    const double affordable =
        std::min({work / (20 * descent_work(*task_)), 5e7 / task_->coordinates->dims,
                  task_->spare_bytes() / bytes_each});
    const Index size =
        std::max<Index>({2048, 64 * task_->options->k, static_cast<Index>(affordable)});
    const Sample sample = draw_sample(*task_, size, *random_, meter_->run());
    Centroids found = local_search(*task_, sample, *centroids_, work, *random_, *meter_);
    return !meter_->run().out_of_time() && offer(lloyd(*task_, std::move(found), {}, *meter_));
  }

  /// Iterated local search with Lloyd's algorithm as the descent.
  bool iterate(double work) {
    bool has_gained = false;
    for (const double end = meter_->spent() + work;
         meter_->spent() < end && !meter_->run().out_of_time();) {
      Centroids moved = perturb(*task_, *centroids_, best_.labels, *random_);
      has_gained |= offer(lloyd(*task_, std::move(moved), potentials_, *meter_));
    }
    return has_gained;
  }

  /// Keeps the fit if it is the best, and says whether it is.
  bool offer(Fit fit) {
    if (centroids_ && !fit.integral.exists()) return false;
    if (task_->capacities) flow::require(fit.integral, *task_->capacities);
    Assignment served = to_assignment(*task_, fit, meter_->run());
    if (centroids_ && scaled_cost(*task_, served) >= (1 - 1e-12) * scaled_cost(*task_, best_))
      return false;
    const Coordinates& coordinates = *task_->coordinates;
    const Index k = fit.centroids.k;
    static_cast<Assignment&>(best_) = std::move(served);
    best_.cost = objective_value(best_, task_->clients.weights, task_->power());
    best_.n_rounds = fit.n_rounds;
    best_.prices = fit.potentials.values;
    best_.prices.resize(k);
    for (double& price : best_.prices) price *= fit.potential_unit;
    best_.centers.resize(k * coordinates.dims);
    for (Index j = 0; j < k; ++j) {
      bwca::kernels().doubles.widen(fit.centroids.row(j), coordinates.dims, 1 / coordinates.scale,
                                    &best_.centers[j * coordinates.dims]);
    }
    std::copy(fit.floats.begin(), fit.floats.end(), best_.centers.begin());
    centroids_ = std::move(fit.centroids);
    potentials_ = std::move(fit.potentials);
    meter_->run().record(best_.cost, 0, meter_->spent());
    return true;
  }

  const Task* task_;
  Random* random_;
  Meter* meter_;
  MeansClustering best_;
  std::optional<Centroids> centroids_;  // its centers
  flow::Potentials potentials_;
};

}  // namespace
}  // namespace means

namespace {

MeansClustering best_fit(const CoordinateSource& source, const KMeansOptions& options,
                         Meter& meter) {
  Run& run = meter.run();
  means::Task task(source, options, run);
  Random random(options.seed);
  if (task.capacities && task.capacities->follows_outliers) {
    task.capacities = flow::Capacities(source, task.clients, task.points, options.k, run,
                                       means::likely_outliers(task, random, meter));
  }
  means::Search search(task, random, meter);
  MeansClustering best = search.run();
  if (options.bound)
    means::prove_bound(task, search.guide(), search.centroids(), best, random, meter);
  std::string route = task.capacities ? "lloyd with flows" : "lloyd";
  if (means::limits_for_auctions(task)) route = "lloyd with auctions and flows";
  if (options.bound)
    route += best.certificate->kind == Certificate::Kind::spectral ? ", spectral bound"
                                                                   : ", continuous bound";
  attach_stats(best, route, meter);
  return best;
}

}  // namespace

MeansClustering k_means(const CoordinateSource& source, const KMeansOptions& options) {
  Run run(options);
  Meter meter(run);
  const auto solve = [&](const KMeansOptions& given) {
    MeansClustering fit = best_fit(source, given, meter);
    if (given.packing != options.packing) fit.stats.route += kMipRoute;
    return fit;
  };
  const std::vector<Index> any_centers = iota(std::clamp<Index>(options.k, 0, source.n_sites()));
  return with_packing(source, any_centers, options, kInfinity, run, solve);
}

}  // namespace bwca
