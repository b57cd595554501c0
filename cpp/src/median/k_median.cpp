#include "bwca/median/k_median.hpp"

#include <algorithm>
#include <stdexcept>

#include "bwca/limited/search.hpp"
#include "bwca/median/search.hpp"
#include "median/remainder.hpp"
#include "median/solver.hpp"
#include "resilient/resilient.hpp"

namespace bwca {
namespace {

void check(const KMedianOptions& options) {
  if (!(options.power >= 1 && options.power < kInfinity)) {
    throw std::invalid_argument("power must be a finite number of at least 1");
  }
  if (options.swap_size < 1) throw std::invalid_argument("swap_size must be at least 1");
  if (options.method != MedianMethod::swap && options.swap_size > 1) {
    throw std::invalid_argument("swap_size is taken only by method=\"swap\"");
  }
  if (!(options.max_distance >= 0))
    throw std::invalid_argument("max_distance must not be negative");
  if (options.method == MedianMethod::automatic) return;
  const bool is_swap = options.method == MedianMethod::swap;
  const MethodTakes takes{is_swap ? "swap" : "resilient", is_swap, is_swap};
  takes.check(options);
  takes.refuse(options.max_distance < kInfinity, "max_distance");
}

void check(const MaxCoverOptions& options) {
  if (!(options.radius >= 0)) throw std::invalid_argument("radius must not be negative");
  if (options.n_outliers != 0) throw std::invalid_argument("maximum coverage takes no n_outliers");
  if (options.is_limited()) throw std::invalid_argument("maximum coverage takes no size limits");
}

}  // namespace

struct MedianSearch::State {
  State(const DistanceSource& source, const SitingOptions& siting, MedianMethod method,
        const Objective& objective, Indices start)
      : options(siting),
        proves(method == MedianMethod::automatic),
        run(siting),
        problem(source, siting, run, objective.max_distance),
        solver(problem, objective, start, run) {
    if (method == MedianMethod::resilient) {
      throw std::invalid_argument("method=\"resilient\" is taken only by k_median");
    }
    if (siting.is_limited()) throw std::invalid_argument("size limits need a LimitedSearch");
  }

  void search(Index swap_size, bool for_proof) {
    if (!proves) return solver.swap(swap_size);
    solver.search_and_prove(run.has_time_limit() && !for_proof);
  }

  /// Prices the weight beyond the radius, and adds to `bound` the part that nothing reaches.
  Clustering cover(std::vector<Index> centers, double& bound) {
    Problem lenient = problem;
    lenient.outliers = kInfinity;
    Clustering result = lenient.finish(std::move(centers), kInfinity, run);
    result.cost = 0;
    for (Index i = 0; i < length(result.labels); ++i) {
      const double weight = options.weights.empty() ? 1 : options.weights[i];
      if (result.labels[i] < 0 || result.distances[i] > *solver.instance().objective.cover_radius)
        result.cost += weight;
      if (problem.service.weights[i] == 0) bound += weight * (1 - 1e-11);
    }
    return result;
  }

  SitingOptions options;
  bool proves;
  double threshold = kInfinity;  // the radius or the greatest distance, as the caller gave it
  Run run;
  Problem problem;
  MedianSolver solver;
  std::optional<Branch> rest;
};

MedianSearch::MedianSearch(const DistanceSource& source, const KMedianOptions& options,
                           bool for_proof) {
  check(options);
  const Objective objective{options.power, source.tolerance().above(options.max_distance),
                            std::nullopt};
  state_ = std::make_unique<State>(source, options, options.method, objective, options.start);
  state_->threshold = options.max_distance;
  state_->search(options.swap_size, for_proof);
}

MedianSearch::MedianSearch(const DistanceSource& source, const MaxCoverOptions& options,
                           bool for_proof) {
  check(options);
  const Objective objective{1, kInfinity,
                            std::min(source.tolerance().above(options.radius), kLargestFinite)};
  state_ = std::make_unique<State>(source, options, options.method, objective, Indices());
  state_->threshold = options.radius;
  state_->search(1, for_proof);
}

MedianSearch::~MedianSearch() = default;

std::optional<MedianRemainder> MedianSearch::remainder() {
  state_->rest = state_->solver.reduce();
  if (!state_->rest) return std::nullopt;
  return describe(*state_->rest, state_->solver.workspace());
}

bool MedianSearch::accept(const std::optional<std::vector<Index>>& columns, double bound) {
  if (!state_->rest) throw std::logic_error("there is no remainder to answer");
  const Branch rest = *std::exchange(state_->rest, std::nullopt);
  return take_answer(rest, columns, bound, state_->solver.workspace(), state_->solver.prover());
}

double MedianSearch::seconds_left() const { return state_->run.seconds_left(); }

Clustering MedianSearch::result() {
  State& state = *state_;
  const Objective& objective = state.solver.instance().objective;
  std::vector<Index> centers = state.problem.all_centers(state.solver.chosen());
  double bound = state.solver.bound();
  Clustering result = objective.cover_radius
                          ? state.cover(std::move(centers), bound)
                          : state.problem.finish(std::move(centers), objective.power, state.run);
  if (state.proves) result.lower_bound = std::min(bound, result.cost);
  const double reach = objective.cover_radius.value_or(objective.max_distance);
  for (double& distance : result.distances) {
    if (distance <= reach) distance = std::min(distance, state.threshold);
  }
  return result;
}

Clustering k_median(const DistanceSource& source, const KMedianOptions& options) {
  if (options.method == MedianMethod::automatic && options.is_limited()) {
    check(options);
    return LimitedSearch(source, options, false).result();
  }
  if (options.method != MedianMethod::resilient)
    return MedianSearch(source, options, false).result();
  check(options);
  Run run(options);
  return resilient_k_median(Problem(source, options, run), options, run);
}

Clustering max_cover(const DistanceSource& source, const MaxCoverOptions& options) {
  return MedianSearch(source, options, false).result();
}

}  // namespace bwca
