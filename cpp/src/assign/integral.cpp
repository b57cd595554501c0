#include "assign/integral.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "assign/duplicates.hpp"
#include "assign/repair.hpp"
#include "opt/knapsack.hpp"

namespace bwca::flow {
namespace {

/// Each point's cheapest clusters, if none could be left out.
CandidateArcs served_at(const ArcCosts& arc_costs, const TransportProblem& problem,
                        std::vector<double> potentials, Index k, Run& run) {
  std::fill(potentials.begin() + k, potentials.end(), kInfinity);
  return candidate_arcs(arc_costs, problem, potentials, -1, run);
}

std::optional<Flow> transport_merged(const ArcCosts& arc_costs, const Capacities& capacities,
                                     Potentials& potentials, Run& run) {
  const std::optional<Duplicates> duplicates = Duplicates::of(capacities);
  if (!duplicates) return transport(arc_costs, capacities, potentials, run);
  const auto flow = transport(RowSubset(arc_costs, duplicates->representatives), duplicates->merged,
                              potentials, run);
  return flow ? std::optional(duplicates->disaggregate(*flow)) : std::nullopt;
}

class Rounding {
 public:
  Rounding(ArcCosts& arc_costs, const Capacities& capacities, const RepairParams& effort, Run& run)
      : arc_costs_(&arc_costs), capacities_(&capacities), effort_(effort), run_(&run) {}

  void consider(Indices columns) {
    if (!capacities_->allows(columns)) return;
    const double cost = cost_of(*arc_costs_, *capacities_, columns, *run_);
    if (cost >= best_cost) return;
    best_cost = cost;
    best.assign(columns.begin(), columns.end());
  }

  /// Looks for an integral assignment near the flow, and says whether it found one.
  bool repair(const Flow& flow, const Potentials& potentials) {
    constexpr double kMaxArcs = 2e6;
    consider(flow.columns);
    if (flow.parts.empty()) return true;
    const double max_work = work + effort_.oscillation_work + 500.0 * capacities_->n();
    const auto oscillate_among = [&](double n_arcs) {
      return take(oscillate(*arc_costs_, *capacities_, flow.columns, potentials.values, n_arcs,
                            effort_.oscillations, max_work - work, *run_));
    };
    double n_arcs = min_arcs(flow.columns);
    if (oscillate_among(n_arcs)) return true;
    const bool is_repaired = along_tree(flow, potentials) || from_narrower_limits(potentials);
    while (n_arcs <= std::min(1.0 * arc_costs_->n_points * arc_costs_->n_columns, kMaxArcs)) {
      n_arcs *= 6;
      if (oscillate_among(n_arcs)) return true;
      if (is_repaired || effort_.branch_work == 0 || work >= max_work) break;
    }
    return is_repaired;
  }

  /// Alternates between choosing the outliers at fixed potentials and assigning the other points.
  void choose_outliers_first(Potentials potentials) {
    constexpr Index kRounds = 4;
    std::vector<ArcCosts::Role> last;
    bool by_demand = false;
    for (Index round = 0; round < kRounds; ++round) {
      std::vector<ArcCosts::Role> roles = choose_roles(potentials.values, by_demand);
      if (roles == last && by_demand) break;
      last = std::move(roles);
      by_demand = !serve_in_roles(last, potentials);
    }
    if (capacities_->packing.empty()) return;
    // Tight limits need outliers of just the right total demand, which a known packing has.
    for (Index point = 0; point < capacities_->n(); ++point) {
      const bool is_served = capacities_->packing[point * capacities_->replicas] < capacities_->k;
      last[point] = is_served ? ArcCosts::Role::served : ArcCosts::Role::left_out;
    }
    serve_in_roles(last, potentials);
  }

  std::vector<Index> best;
  double best_cost = kInfinity;
  double work = 0;

 private:
  bool take(const Repair& found) {
    consider(found.columns);
    work += found.work;
    return !found.columns.empty();
  }

  bool along_tree(const Flow& flow, const Potentials& potentials) {
    return take(
        repair_along_tree(*arc_costs_, *capacities_, flow.columns, potentials.values, *run_));
  }

  /// A flow that keeps a point's demand away from the limits seldom passes them when it is rounded.
  bool from_narrower_limits(Potentials potentials) {
    Capacities narrower = *capacities_;
    const Load largest = *std::max_element(narrower.demands.begin(), narrower.demands.end());
    for (Index j = 0; j < narrower.k; ++j) {
      const Load margin = std::min(largest, (narrower.highest[j] - narrower.lowest[j]) / 3);
      if (narrower.lowest[j] > 0) narrower.lowest[j] += margin;
      narrower.highest[j] -= margin;
    }
    if (narrower.highest == capacities_->highest) return false;
    const double before = potentials.work;
    const std::optional<Flow> flow = transport(*arc_costs_, narrower, potentials, *run_);
    work += potentials.work - before;
    return flow && along_tree(*flow, potentials);
  }

  /// Assigns with the outliers fixed, and says whether that succeeded. The potentials become those
  /// of the relaxation, if it is feasible.
  bool serve_in_roles(const std::vector<ArcCosts::Role>& roles, Potentials& potentials) {
    std::vector<ArcCosts::Role> free_roles = std::exchange(arc_costs_->roles, roles);
    Potentials next = potentials;
    std::fill(next.values.begin() + capacities_->k, next.values.end(), 0);
    const std::optional<Flow> flow = transport(*arc_costs_, *capacities_, next, *run_);
    const bool is_found = flow && repair(*flow, next);
    if (flow) potentials = std::move(next);
    arc_costs_->roles = std::move(free_roles);
    return is_found;
  }

  /// How many arcs to start with. It takes many light points to offset a rounded heavy one.
  [[nodiscard]] double min_arcs(Indices columns) const {
    const std::vector<Load> loads = capacities_->loads(columns);
    double violation = 0;
    for (Index j = 0; j < length(loads); ++j) violation += capacities_->violation(j, loads[j]);
    const double mean_demand =
        std::accumulate(capacities_->demands.begin(), capacities_->demands.end(), 1.0) /
        capacities_->n();
    return std::max((effort_.oscillations > 8 ? 24.0 : 12.0) * length(loads),
                    6 * violation / mean_demand);
  }

  /// Leaves out the points that reach too few clusters, then those with the most cost, or demand,
  /// for their weight.
  [[nodiscard]] std::vector<ArcCosts::Role> choose_roles(const std::vector<double>& potentials,
                                                         bool by_demand) const {
    const Capacities& capacities = *capacities_;
    const CandidateArcs list = served_at(*arc_costs_, capacities, potentials, capacities.k, *run_);
    std::vector<ArcCosts::Role> roles(capacities.n(), ArcCosts::Role::served);
    const auto needed = sum_of(capacities.lowest);
    Load surplus = sum_of(capacities.demands) - ceil_div(needed, capacities.replicas);
    double room = capacities.outliers;
    for (const Index point : list.unreachable) {
      roles[point] = ArcCosts::Role::left_out;
      room -= capacities.weights[point];
      surplus -= capacities.demands[point];
    }
    std::vector<double> densities(capacities.n());
    for (Index point = 0; point < capacities.n(); ++point) {
      if (!capacities.may_leave(point) || roles[point] == ArcCosts::Role::left_out) continue;
      const auto demand = static_cast<double>(capacities.demands[point]);
      double paid = 0;
      for (const Index column :
           Indices(list.columns).slice(point * capacities.replicas, capacities.replicas))
        paid +=
            capacities.weight(point) * arc_costs_->at(point, column) + potentials[column] * demand;
      densities[point] = (by_demand ? demand : std::max(paid, 0.0)) /
                         (capacities.weights[point] / capacities.cost_scale);
    }
    for (const Index point : choose_outliers(densities, capacities.weights, room, 1)) {
      if (capacities.demands[point] > surplus) continue;
      surplus -= capacities.demands[point];
      roles[point] = ArcCosts::Role::left_out;
    }
    return roles;
  }

  ArcCosts* arc_costs_;
  const Capacities* capacities_;
  RepairParams effort_;
  Run* run_;
};

}  // namespace

std::vector<double> starting_potentials(const ArcCosts& arc_costs, const TransportProblem& problem,
                                        Index k, Run& run) {
  std::vector<double> potentials(arc_costs.n_columns);
  if (arc_costs.n_columns == k) return potentials;
  const CandidateArcs list = served_at(arc_costs, problem, potentials, k, run);
  std::vector<KnapsackItem> items;
  for (Index point = 0; point < problem.n(); ++point) {
    const Index last = list.columns[(point + 1) * problem.replicas - 1];
    if (last < 0 || last >= k || arc_costs.roles[point] != ArcCosts::Role::free) continue;
    const double cost = problem.unit_weights[point] * arc_costs.at(point, last);
    items.push_back({cost, static_cast<double>(problem.demands[point]), point});
  }
  std::fill(potentials.begin() + k, potentials.end(),
            fill_knapsack(items, problem.highest[k]).ratio);
  return potentials;
}

std::optional<Flow> solve_relaxation(const ArcCosts& arc_costs, const Capacities& capacities,
                                     Potentials& potentials, Run& run) {
  if (potentials.values.empty())
    potentials.values = starting_potentials(arc_costs, capacities, capacities.k, run);
  std::optional<Flow> flow = transport_merged(arc_costs, capacities, potentials, run);
  // Potentials left from costs of a far larger scale would hide the differences among these.
  const auto [lowest, highest] =
      std::minmax_element(potentials.values.begin(), potentials.values.end());
  const double noticeable = 1e-6 * std::max(-*lowest, *highest);
  if (!flow || noticeable <= potentials.typical) return flow;
  const double demand = sum_of(capacities.demands);
  if (noticeable * demand <= cost_of(arc_costs, capacities, *flow, run)) return flow;
  potentials = {};
  potentials.values = starting_potentials(arc_costs, capacities, capacities.k, run);
  return transport_merged(arc_costs, capacities, potentials, run);
}

IntegralFlow round_flow(ArcCosts& arc_costs, const Capacities& capacities, Flow relaxed,
                        const Potentials& potentials, const RepairParams& effort, Indices known,
                        Run& run) {
  if (capacities.divisible || (relaxed.parts.empty() && capacities.allows(relaxed.columns)))
    return {std::move(relaxed), true};
  Rounding rounding(arc_costs, capacities, effort, run);
  rounding.consider(known);
  const bool outliers_are_a_cluster =
      capacities.replicas == 1 && capacities.weight_is_demand && !capacities.follows_outliers;
  if (!capacities.has_outliers() || outliers_are_a_cluster) {
    rounding.repair(relaxed, potentials);
  } else {
    rounding.choose_outliers_first(potentials);
  }
  if (rounding.best.empty()) rounding.consider(capacities.packing);
  const bool is_proven =
      rounding.best_cost <= (1 + 1e-9) * cost_of(arc_costs, capacities, relaxed, run) ||
      branch_and_bound(arc_costs, capacities, potentials, effort.branch_work, rounding.best, run);
  return {{std::move(rounding.best), {}}, is_proven, rounding.work};
}

IntegralFlow assign_integrally(ArcCosts& arc_costs, const Capacities& capacities,
                               Potentials& potentials, const RepairParams& effort, Indices known,
                               Run& run) {
  std::optional<Flow> relaxed = solve_relaxation(arc_costs, capacities, potentials, run);
  if (!relaxed) return {{}, true};
  return round_flow(arc_costs, capacities, std::move(*relaxed), potentials, effort, known, run);
}

}  // namespace bwca::flow
