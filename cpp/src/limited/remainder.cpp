#include "limited/remainder.hpp"

#include <algorithm>
#include <stdexcept>

#include "bwca/core/check.hpp"
#include "bwca/core/memory.hpp"

namespace bwca::limited {
namespace {

void require_room_for(double pairs) {
  constexpr double kBytesPerPair = 3000;  // in an integer programme
  require_memory(kBytesPerPair * pairs, "an integer programme for these size limits",
                 "use method=\"auto\", or loosen the limits");
}

}  // namespace

Question::Question(Solver& solver, Run& run)
    : solver_(&solver), run_(&run), if_refuted_(solver.plan.cost) {
  run.report("Closing the gap", solver.bound / solver.plan.cost);
  const flow::Quota& quota = solver.instance.quota;
  remainder.replicas = quota.replicas;
  remainder.n_fixed = solver.instance.n_fixed();
  remainder.outliers = quota.outliers;
  remainder.lowest.assign(quota.lowest.begin(), quota.lowest.begin() + quota.k);
  remainder.highest.assign(quota.highest.begin(), quota.highest.begin() + quota.k);
  remainder.demands = quota.masses;
  for (Index row = 0; row < quota.n(); ++row)
    remainder.weights.push_back(quota.may_leave(row) ? quota.weights[row] : kInfinity);
  const bool has_plan = solver.plan.allotment.exists();
  if (!has_plan && solver.problem.source->all_finite() && solver.rule.max_distance == kInfinity) {
    ask_for_a_packing();
  } else if (!has_plan) {
    ask_for_any_plan(solver.rule.max_distance);
  } else if (!solver.is_radius()) {
    ask_for_the_cheapest();
  } else {
    const double unit_radius = solver.rule.unit;
    const std::vector<double> radii = solver.relaxation().distances_between(
        solver.bound * unit_radius, solver.plan.cost * unit_radius);
    // The plan is often optimal already, which the next smaller radius shows at once.
    const Index probe = length(radii) - 1 - length(radii) / 4;
    if (probe + 1 < length(radii)) if_refuted_ = radii[probe + 1] / unit_radius;
    ask_for_any_plan(radii.empty() ? -1 : radii[probe]);
  }
  remainder.n_columns = length(sites_);
}

/// Where every center reaches every point, it does not matter which they are.
void Question::ask_for_a_packing() {
  const flow::Quota& quota = solver_->instance.quota;
  require_room_for(1.0 * quota.n() * quota.k);
  sites_ = solver_->plan.centers;
  remainder.n_fixed = quota.k;
  for (Index pair = 0; pair < quota.n() * quota.k; ++pair) {
    remainder.rows.push_back(pair / quota.k);
    remainder.columns.push_back(pair % quota.k);
  }
  remainder.costs.resize(remainder.rows.size());
}

void Question::list_pairs(const std::function<std::optional<double>(Index, Index)>& cost_of_pair) {
  const std::vector<Index> all = solver_->instance.all_sites();
  for (Index site = 0; site < length(all); ++site) {
    run_->poll();
    const Index before = length(remainder.rows);
    for (Index row = 0; row < solver_->instance.n(); ++row) {
      const std::optional<double> cost = cost_of_pair(row, site);
      if (!cost) continue;
      remainder.rows.push_back(row);
      remainder.columns.push_back(length(sites_));
      remainder.costs.push_back(*cost);
    }
    // A cluster may be empty, so sites without a pair are needed too, though never more than k.
    const bool is_needed = length(remainder.rows) > before || site < solver_->instance.quota.k;
    if (is_needed) sites_.push_back(all[site]);
    if (site % 64 == 0 || site + 1 == length(all)) require_room_for(length(remainder.rows));
  }
}

void Question::ask_for_any_plan(double radius) {
  const Relaxation& table = solver_->relaxation();
  list_pairs([&](Index row, Index site) {
    const double reach =
        solver_->instance.quota.weights[row] > 0 ? radius : solver_->rule.max_distance;
    const bool is_near = table.distance(row, site) <= std::min(reach, kLargestFinite);
    return is_near ? std::optional(0.0) : std::nullopt;
  });
}

void Question::ask_for_the_cheapest() {
  const double best = solver_->plan.cost;
  Relaxation& relaxed = solver_->relaxation();
  relaxed.ascend(best, 1000);
  relaxed.return_to_best();
  scale_ = 1e4 / best;
  list_pairs([&](Index row, Index site) {
    const double cost = relaxed.cost(row, site);
    const bool may_help = std::max(cost, relaxed.bound_with(row, site)) <= best * (1 + 1e-7);
    return may_help ? std::optional(cost * scale_) : std::nullopt;
  });
}

bool Question::answer(const std::optional<LimitedAnswer>& found, double bound) {
  Solver& solver = *solver_;
  const flow::Quota& quota = solver.instance.quota;
  const double cost_before = solver.plan.cost;
  if (found) {
    const auto is_column = [&](Index column) { return column >= 0 && column < length(sites_); };
    if (length(rising(found->columns)) != quota.k || length(found->columns) != quota.k ||
        !std::all_of(found->columns.begin(), found->columns.end(), is_column)) {
      throw std::invalid_argument("an answer must give each cluster a column of its own");
    }
    std::vector<Index> known = found->clusters;
    for (Index at = 0; at < length(known); ++at) {
      if (known[at] < 0) known[at] = quota.k + at % quota.replicas;
    }
    solver.adopt(pick(sites_, found->columns), known, flow::kQuick);
  }
  if (scale_ == 0) {
    if (bound == kInfinity) solver.bound = std::max(solver.bound, if_refuted_);
  } else if (solver.plan.cost >= 1e-2 * cost_before) {  // the scale resolves no lower costs
    // The remainder holds the plan that was known, so its bound cannot pass that.
    const double proven = checked_bound(bound / scale_ * (1 - 1e-8), solver.plan.cost);
    solver.bound = std::max(solver.bound, proven);
  }
  return !solver.is_done() && (solver.plan.cost < cost_before || bound == kInfinity);
}

}  // namespace bwca::limited
