#include "facility/duals.hpp"

#include <algorithm>

#include "facility/tabu_search.hpp"
#include "model/certificate.hpp"
#include "model/outliers.hpp"

namespace bwca::facility {

Duals first_duals(const Instance& instance, const PairTable& table, Incumbent& incumbent,
                  bool with_prices) {
  const bool is_cover = instance.goal.kind == Goal::Kind::set_cover;
  Duals duals;
  const Index r = instance.replicas;
  duals.multipliers.assign(instance.n() + instance.rules.size(), 0);
  duals.prices.assign(instance.m(), 0);
  if (!incumbent.exists()) return duals;
  const std::vector<Index>& open = incumbent.plan.open;
  if (with_prices) incumbent.set_prices(open);
  std::vector<double> ceilings = table.caps;
  for (double& ceiling : ceilings) ceiling = std::min(ceiling, incumbent.plan.cost);
  const Nearest servers = priced_servers(instance, table, open,
                                         with_prices ? incumbent.prices : duals.prices, ceilings);
  const auto size = [&](Index row) {
    return is_cover && instance.outliers == 0 ? 1 : instance.weights[row];
  };
  std::vector<double> served(instance.m(), 1e-300);
  for (Index row = 0; row < instance.n(); ++row) {
    if (const Index site = servers.labels[row * (r + 1) + r - 1]; site >= 0)
      served[site] += size(row);
  }
  std::vector<double> rates(instance.n());
  const bool is_settled = instance.max_open == instance.n_fixed;
  for (Index row = 0; row < instance.n(); ++row) {
    const Index at = row * (r + 1) + r - 1;
    const Index site = servers.labels[at];
    const double paid = servers.distances[at];
    double& multiplier = duals.multipliers[row] = paid;
    if (site >= 0 && !is_settled) {
      const double rent = instance.opening_costs[site] * size(row) / served[site] / r;
      const double next = instance.goal.is_optional()
                              ? instance.weights[row] / r
                              : std::min(servers.distances[at + 1], 3 * paid);
      multiplier += instance.is_capacitated && rent > 0 ? rent / 2 : rent + 0.3 * (next - paid);
    }
    if (instance.weights[row] > 0) rates[row] = r * multiplier / instance.weights[row];
  }
  if (instance.outliers == 0) return duals;
  const std::vector<Index> left =
      choose_outliers(rates, instance.weights, instance.outliers, kInfinity);
  for (const Index row : left) rates[row] = 0;
  duals.outlier_rate = std::max(*std::max_element(rates.begin(), rates.end()),
                                1e-3 * incumbent.plan.cost / sum_of(instance.weights));
  if (is_cover) duals.outlier_rate = 3 * incumbent.plan.cost / sum_of(instance.weights);
  return duals;
}

Certificate certificate_of(const Instance& instance, const Duals& duals,
                           const Incumbent& incumbent) {
  const bool is_cover = instance.goal.kind == Goal::Kind::set_cover;
  const Model& model = *instance.model;
  Certificate found = empty_certificate(model, Certificate::Kind::lagrangian);
  found.reach = instance.goal.reach;
  found.group_multipliers.resize(instance.n_groups);
  if (instance.is_capacitated) found.capacity_multipliers.resize(model.source->n_sites());
  found.bound = instance.constant;
  if (!(duals.bound > instance.constant + 1e-300 && duals.bound < kInfinity)) return found;
  found.bound =
      is_cover && incumbent.granularity == 1 ? incumbent.rounded_up(duals.bound) : duals.bound;
  // The total capacity's multiplier is the same as a price on all capacity, which each point pays.
  double common_price = 0;
  for (Index t = 0; t < length(instance.rules); ++t) {
    const SiteRule& rule = instance.rules[t];
    const double multiplier = duals.multipliers[instance.n() + t];
    if (rule.kind == SiteRule::Kind::budget) found.budget_multiplier = multiplier;
    if (rule.kind == SiteRule::Kind::total_capacity) common_price = multiplier;
    if (rule.group < 0) continue;
    found.group_multipliers[rule.group] +=
        rule.kind == SiteRule::Kind::group_max ? multiplier : -multiplier;
  }
  for (Index row = 0; row < instance.n(); ++row) {
    found.multipliers[instance.points[row]] =
        duals.multipliers[row] + common_price * instance.demands[row];
  }
  for (Index site = 0; instance.is_capacitated && site < instance.m(); ++site) {
    found.capacity_multipliers[instance.sites[site]] =
        (duals.prices[site] + common_price) / instance.limits->unit;
  }
  if (instance.is_split &&
      !is_cover) {  // A checker lets even whole capacities give way by rounding.
    const double leeway = 2 * (kLoadRounding + model.clients.sizes.rounding) * instance.replicas;
    found.bound = std::max(instance.constant, found.bound - leeway * sum_of(found.multipliers));
  }
  return found;
}

}  // namespace bwca::facility
