#include "limited/solver.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "assign/limited.hpp"
#include "assign/radius.hpp"
#include "bwca/core/check.hpp"
#include "center/pose.hpp"

namespace bwca::limited {
namespace {

// Work is in rough nanoseconds on one core. It is counted and never timed, so results repeat.
constexpr double kKickWork = 1.5e9;
constexpr double kBoundWork = 3e9;
constexpr double kRefutingWork = 6e9;

/// Small instances have little to find, and their callers expect an answer at once.
double share_for(const Instance& instance) {
  return std::min(1.0, instance.n() * (8.0 + length(instance.candidates)) * instance.quota.k / 1e6);
}

}  // namespace

Solver::Solver(const DistanceSource& source, const SitingOptions& options, double exponent,
               double max_distance, bool at_most, Run& run, Indices likely_outliers)
    : power(exponent),
      problem(source, options, run, max_distance),
      points(points_to_serve(problem, run)),
      instance(problem, points, run, likely_outliers),
      rule{is_radius() ? 1 : power,
           flow::typical_distance(*instance.source, instance.points, instance.all_sites()),
           problem.service.max_distance, kInfinity, is_radius() ? 1e290 : 1e200},
      run_(&run),
      random_(options.seed),
      at_most_(at_most) {}

double Solver::worth() const {
  return is_radius() ? rule.unit : instance.quota.worth * raised(rule.unit, power);
}

Relaxation& Solver::relaxation() {
  if (!relaxation_)
    relaxation_.emplace(instance, Tolerance{problem.source->tolerance().relative, 0}, at_most_,
                        *run_);
  if (!is_radius() && !is_aimed_ && plan.cost < kInfinity) {
    relaxation_->aim_at_sum(rule, plan.cost);
    is_aimed_ = true;
  }
  return *relaxation_;
}

void Solver::start(Indices centers, double free_bound) {
  if (std::isnormal(worth())) bound = free_bound / worth() * (1 - 1e-14);
  if (!is_radius()) bound *= instance.quota.replicas;
  plan.centers = {centers.begin(), centers.end()};
  adopt(std::vector<Index>(plan.centers), {}, flow::kQuick);
}

double Solver::adopt(Indices centers, Indices known, const flow::Effort& effort) {
  const flow::Quota& quota = instance.quota;
  const auto costs = costs_of(*instance.source, instance.points, centers, rule, *run_);
  flow::Menu menu(*costs, quota);
  Plan found{concat(centers, {}), {}, {}};
  found.allotment = is_radius() ? allot_by_radius(*costs, quota, effort, known, plan.cost, *run_)
                                : allot(menu, quota, found.prices, effort, known, *run_);
  if (found.allotment.exists()) {
    found.cost = is_radius() ? radius_of(*costs, quota, found.allotment)
                             : cost_of(menu, quota, found.allotment, *run_);
  }
  if (found.allotment.is_proven) {
    const bool has_no_choice = instance.n_new() == 0 && !at_most_;
    const bool fails_anywhere =
        !found.allotment.exists() && problem.source->all_finite() && rule.max_distance == kInfinity;
    if (has_no_choice || fails_anywhere)
      bound = std::max(bound, found.cost * (is_radius() ? 1 : 1 - 1e-8));
  }
  BWCA_ASSERT(!found.allotment.exists() || quota.divisible ||
              quota.allows(found.allotment.columns));
  const double work = found.allotment.work;
  if (found.cost < plan.cost) plan = std::move(found);
  return work;
}

/// Forbidden pairs get a price, so that a search can pass through plans that use them.
flow::CostRule Solver::soft_rule(double exponent, double unit) const {
  const std::vector<double> table =
      distance_table(*instance.source, pick(instance.points, Random(0).draws(instance.n(), 500)),
                     plan.centers, *run_);
  double farthest = unit;
  for (const double distance : table) {
    if (distance < kInfinity) farthest = std::max(farthest, distance);
  }
  const double most = is_radius() ? 1e6 : std::min(1e180, 1e3 * raised(farthest / unit, exponent));
  return {exponent, unit, rule.max_distance, 1e3 * most, most};
}

/// Kicks are wasted on many points, since a sample shows as well where the centers belong.
void Solver::descend_from_sample(Improver& improver, const Instance& whole,
                                 const flow::CostRule& soft, double work) {
  const Index size = std::max<Index>(1500, 25 * whole.quota.k);
  if (whole.n() < 3 * size || whole.n_new() == 0) return;
  const Instance part = whole.sample(size, plan.centers, random_, *run_);
  Improver search(part, soft, random_, *run_, [](const Plan&) { return 0.0; });
  search.try_centers(plan.centers);
  search.kick(work, [] { return false; });
  work_ += search.work();
  if (search.best().allotment.exists()) improver.try_centers(search.best().centers);
}

void Solver::improve_sum(double effort) {
  constexpr Index kRounds = 10;
  constexpr Index kMostSteps = 60;
  const flow::CostRule soft = soft_rule(power, rule.unit);
  const auto on_plan = [&](const Plan& found) {
    if (found.cost >= plan.cost) return 0.0;
    const auto costs = costs_of(*instance.source, instance.points, found.centers, rule, *run_);
    const double cost =
        cost_of(flow::Menu(*costs, instance.quota), instance.quota, found.allotment, *run_);
    if (cost < plan.cost) plan = {found.centers, found.allotment, found.prices, cost};
    return 0.0;
  };
  Improver improver(instance, soft, random_, *run_, on_plan);
  improver.try_centers(std::vector<Index>(plan.centers));
  const double work = effort * kKickWork * std::sqrt(share_for(instance));
  descend_from_sample(improver, instance, soft, work);
  for (Index round = 0; round < kRounds && !is_done(); ++round) {
    if (Relaxation::fits(instance) && plan.cost < kInfinity) {
      Relaxation& relaxed = relaxation();
      relaxed.ascend(plan.cost, kMostSteps, effort * kBoundWork / kRounds);
      work_ += relaxed.work_of_last_ascent();
      bound = std::max(bound, checked_bound(relaxed.bound(), plan.cost));
      if (is_done()) break;
      improver.try_centers(
          pick(instance.all_sites(), Indices(relaxed.ranking()).slice(0, instance.quota.k)));
    }
    // The relaxation finds good centers sooner than kicks do, and may leave nothing to find.
    if (round < kRounds / 2) continue;
    improver.kick(2 * work / kRounds, [this] { return is_close(); });
  }
  work_ += improver.work();
}

/// High powers of the distance stand in for the radius, which alone would give a search no slope.
void Solver::improve_radius(double effort) {
  Instance flat = instance;
  for (Index i = 0; i < flat.n(); ++i)
    flat.quota.rates[i] = (flat.quota.weights[i] > 0 ? 1 : 1e-30) / flat.quota.bulk(i);
  const double work = effort * kKickWork * std::sqrt(share_for(instance)) / 3;
  for (const double exponent : {4.0, 16.0, 64.0}) {
    if (is_done()) return;
    double least = kInfinity;
    const auto on_plan = [&](const Plan& found) {
      const auto costs = costs_of(*instance.source, instance.points, found.centers, rule, *run_);
      const double radius = radius_of(*costs, instance.quota, found.allotment);
      const bool is_promising = radius < plan.cost * (1 + 1 / exponent) || found.cost < least;
      least = std::min(least, found.cost);
      return is_promising ? adopt(found.centers, found.allotment.columns, flow::kQuick) : 0;
    };
    const double unit = rule.unit * (plan.cost < kInfinity ? plan.cost : 1);
    const flow::CostRule soft = soft_rule(exponent, unit);
    Improver improver(flat, soft, random_, *run_, on_plan);
    improver.try_centers(std::vector<Index>(plan.centers));
    if (exponent < 10) descend_from_sample(improver, flat, soft, 2 * work);
    if (exponent == 16) refute_radii(effort / 2);
    improver.kick(exponent < 10 ? work / 3 : work, [this] { return is_close(); });
    work_ += improver.work();
  }
  refute_radii(effort / 2);
}

void Solver::refute_radii(double effort) {
  constexpr Index kProbes = 6;
  constexpr Index kMostSteps = 250;
  if (!Relaxation::fits(instance) || plan.cost == kInfinity || is_done()) return;
  Relaxation& relaxed = relaxation();
  const std::vector<double> radii =
      relaxed.distances_between(bound * rule.unit, plan.cost * rule.unit);
  Index low = 0;
  Index high = length(radii);
  const auto note_bound = [&] { bound = low < length(radii) ? radii[low] / rule.unit : plan.cost; };
  note_bound();
  for (Index probe = 0; probe < kProbes && low < high; ++probe) {
    const Index middle = (low + high) / 2;
    relaxed.aim_at_radius(radii[middle], rule.max_distance);
    relaxed.ascend(0.01 * instance.n(), kMostSteps, effort * kRefutingWork / kProbes);
    work_ += relaxed.work_of_last_ascent();
    if (relaxed.bound() > 0) {
      low = middle + 1;
      note_bound();
    } else {
      high = middle;
    }
  }
}

void Solver::improve(double effort) {
  if (instance.n_new() > 0 && !is_done()) {
    run_->within_time([&] { is_radius() ? improve_radius(effort) : improve_sum(effort); });
  }
  if (is_done() || (plan.allotment.is_proven && instance.n_new() > 0)) return;
  const Plan last = plan;
  const auto finish = [&] { adopt(last.centers, last.allotment.columns, flow::kThorough); };
  if (last.allotment.exists()) {
    run_->within_time(finish);
  } else {
    finish();
  }
}

CenterClustering Solver::result() {
  if (!plan.allotment.exists()) flow::require({{}, bound == kInfinity}, instance.quota);
  Clustering found;
  found.centers = plan.centers;
  static_cast<Assignment&>(found) =
      flow::present(*problem.source, points, found.centers, instance.quota, plan.allotment,
                    problem.service, *run_);
  found.cost = price(found, problem.service.weights, power);
  found.work = work_;
  // The unit of cost can overflow or vanish where the cost itself does not.
  const bool has_unit = std::isnormal(worth());
  const double proven = bound == 0 ? 0 : bound * (has_unit ? worth() : found.cost / plan.cost);
  if (!instance.quota.divisible) {  // the bound without limits is for whole points
    attach_bound(found, is_radius() ? problem.safely_below(proven) : proven, problem.service);
  }
  round_to_limit(found, problem.service.stated_max_distance, problem.service.max_distance);
  return center::present(problem, std::move(found), false);
}

}  // namespace bwca::limited
