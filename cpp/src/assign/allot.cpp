#include "assign/allot.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "assign/branching.hpp"
#include "assign/repack.hpp"
#include "assign/trading.hpp"
#include "assign/twins.hpp"

namespace bwca::flow {
namespace {

/// What each point would take if none could be left out.
Shortlist served_at(const Menu& menu, const Supply& supply, std::vector<double> prices, Index k,
                    Run& run) {
  std::fill(prices.begin() + k, prices.end(), kInfinity);
  return shortlist(menu, supply, prices, -1, run);
}

std::optional<Flow> transport_twins(const Menu& menu, const Quota& quota, Prices& prices,
                                    Run& run) {
  const std::optional<Twins> twins = Twins::of(quota);
  if (!twins) return transport(menu, quota, prices, run);
  const auto flow = transport(SomeRows(menu, twins->firsts), twins->merged, prices, run);
  return flow ? std::optional(twins->deal(*flow)) : std::nullopt;
}

class WholePoints {
 public:
  WholePoints(Menu& menu, const Quota& quota, const Effort& effort, Run& run)
      : menu_(&menu), quota_(&quota), effort_(effort), run_(&run) {}

  void consider(Indices columns) {
    if (!quota_->allows(columns)) return;
    const double cost = cost_of(*menu_, *quota_, columns, *run_);
    if (cost >= best_cost) return;
    best_cost = cost;
    best.assign(columns.begin(), columns.end());
  }

  /// Looks for whole points near a flow, and says whether it found any.
  bool repair(const Flow& flow, const Prices& prices) {
    constexpr double kMostOptions = 2e6;
    consider(flow.columns);
    if (flow.parts.empty()) return true;
    const auto take = [this](const Repair& found) {
      consider(found.columns);
      work += found.work;
      return !found.columns.empty();
    };
    const double most_work = work + effort_.repack_work + 500.0 * quota_->n();
    const auto repack_among = [&](double n_options) {
      return take(repack(*menu_, *quota_, flow.columns, prices.values, n_options, effort_.swings,
                         most_work - work, *run_));
    };
    double n_options = fewest_options(flow.columns);
    if (repack_among(n_options)) return true;
    const bool is_traded =
        take(trade_along_tree(*menu_, *quota_, flow.columns, prices.values, *run_));
    while (n_options <= std::min(1.0 * menu_->n_points * menu_->n_columns, kMostOptions)) {
      n_options *= 6;
      if (repack_among(n_options)) return true;
      if (is_traded || effort_.branch_work == 0 || work >= most_work) break;
    }
    return is_traded;
  }

  /// Alternates between choosing the outliers at given prices and pricing the other points.
  void choose_outliers_first(Prices prices) {
    constexpr Index kRounds = 4;
    std::vector<Menu::Role> last;
    bool by_mass = false;
    for (Index round = 0; round < kRounds; ++round) {
      std::vector<Menu::Role> roles = choose_roles(prices.values, by_mass);
      if (roles == last && by_mass) break;
      last = std::move(roles);
      by_mass = !serve_in_roles(last, prices);
    }
    if (quota_->packing.empty()) return;
    // Tight limits need outliers of just the right mass, as those of a known packing are.
    for (Index point = 0; point < quota_->n(); ++point) {
      const bool is_served = quota_->packing[point * quota_->replicas] < quota_->k;
      last[point] = is_served ? Menu::Role::served : Menu::Role::left_out;
    }
    serve_in_roles(last, prices);
  }

  std::vector<Index> best;
  double best_cost = kInfinity;
  double work = 0;

 private:
  /// Says whether whole points were found. The prices become those of the flow, if there is one.
  bool serve_in_roles(const std::vector<Menu::Role>& roles, Prices& prices) {
    std::vector<Menu::Role> free_roles = std::exchange(menu_->roles, roles);
    Prices next = prices;
    std::fill(next.values.begin() + quota_->k, next.values.end(), 0);
    const std::optional<Flow> flow = transport(*menu_, *quota_, next, *run_);
    const bool is_found = flow && repair(*flow, next);
    if (flow) prices = std::move(next);
    menu_->roles = std::move(free_roles);
    return is_found;
  }

  /// Rounding a heavy point takes many light ones to make up for.
  [[nodiscard]] double fewest_options(Indices columns) const {
    const std::vector<Mass> loads = quota_->loads(columns);
    double violation = 0;
    for (Index j = 0; j < length(loads); ++j) violation += quota_->violation(j, loads[j]);
    const double mean_mass =
        std::accumulate(quota_->masses.begin(), quota_->masses.end(), 1.0) / quota_->n();
    return std::max((effort_.swings > 8 ? 24.0 : 12.0) * length(loads), 6 * violation / mean_mass);
  }

  /// Leaves out the points that reach too few columns, then those that pay or bring most.
  [[nodiscard]] std::vector<Menu::Role> choose_roles(const std::vector<double>& prices,
                                                     bool by_mass) const {
    const Quota& quota = *quota_;
    const Shortlist list = served_at(*menu_, quota, prices, quota.k, *run_);
    std::vector<Menu::Role> roles(quota.n(), Menu::Role::served);
    const auto needed = sum_of(quota.lowest);
    Mass surplus = sum_of(quota.masses) - ceil_div(needed, quota.replicas);
    double room = quota.outliers;
    for (const Index point : list.stranded) {
      roles[point] = Menu::Role::left_out;
      room -= quota.weights[point];
      surplus -= quota.masses[point];
    }
    std::vector<double> densities(quota.n());
    for (Index point = 0; point < quota.n(); ++point) {
      if (!quota.may_leave(point) || roles[point] == Menu::Role::left_out) continue;
      const auto mass = static_cast<double>(quota.masses[point]);
      double paid = 0;
      for (const Index column : Indices(list.columns).slice(point * quota.replicas, quota.replicas))
        paid += quota.weight(point) * menu_->at(point, column) + prices[column] * mass;
      densities[point] =
          (by_mass ? mass : std::max(paid, 0.0)) / (quota.weights[point] / quota.worth);
    }
    for (const Index point : choose_outliers(densities, quota.weights, room, 1)) {
      if (quota.masses[point] > surplus) continue;
      surplus -= quota.masses[point];
      roles[point] = Menu::Role::left_out;
    }
    return roles;
  }

  Menu* menu_;
  const Quota* quota_;
  Effort effort_;
  Run* run_;
};

}  // namespace

std::vector<double> starting_prices(const Menu& menu, const Supply& supply, Index k, Run& run) {
  std::vector<double> prices(menu.n_columns);
  if (menu.n_columns == k) return prices;
  const Shortlist list = served_at(menu, supply, prices, k, run);
  std::vector<std::pair<double, Mass>> paid;
  for (Index point = 0; point < supply.n(); ++point) {
    const Index last = list.columns[(point + 1) * supply.replicas - 1];
    if (last >= 0 && last < k && menu.roles[point] == Menu::Role::free)
      paid.emplace_back(supply.rates[point] * menu.at(point, last), supply.masses[point]);
  }
  std::sort(paid.rbegin(), paid.rend());
  Mass room = supply.highest[k];
  for (const auto& [cost, mass] : paid) {
    room -= mass;
    if (room >= 0) continue;
    std::fill(prices.begin() + k, prices.end(), cost);
    break;
  }
  return prices;
}

std::optional<Flow> relax(const Menu& menu, const Quota& quota, Prices& prices, Run& run) {
  if (prices.values.empty()) prices.values = starting_prices(menu, quota, quota.k, run);
  std::optional<Flow> flow = transport_twins(menu, quota, prices, run);
  // Prices left from costs of another scale would drown the differences among these.
  const auto [least, most] = std::minmax_element(prices.values.begin(), prices.values.end());
  const double noticeable = 1e-6 * std::max(-*least, *most);
  if (!flow || noticeable <= prices.typical) return flow;
  const double mass = sum_of(quota.masses);
  if (noticeable * mass <= cost_of(menu, quota, *flow, run)) return flow;
  prices = {};
  prices.values = starting_prices(menu, quota, quota.k, run);
  return transport_twins(menu, quota, prices, run);
}

Allotment make_whole(Menu& menu, const Quota& quota, Flow relaxed, const Prices& prices,
                     const Effort& effort, Indices known, Run& run) {
  if (quota.divisible || (relaxed.parts.empty() && quota.allows(relaxed.columns)))
    return {std::move(relaxed), true};
  WholePoints whole(menu, quota, effort, run);
  whole.consider(known);
  const bool outliers_are_a_cluster =
      quota.replicas == 1 && quota.weight_is_mass && !quota.follows_outliers;
  if (!quota.has_outliers() || outliers_are_a_cluster) {
    whole.repair(relaxed, prices);
  } else {
    whole.choose_outliers_first(prices);
  }
  if (whole.best.empty()) whole.consider(quota.packing);
  const bool is_proven = whole.best_cost <= (1 + 1e-9) * cost_of(menu, quota, relaxed, run) ||
                         branch(menu, quota, prices, effort.branch_work, whole.best, run);
  return {{std::move(whole.best), {}}, is_proven, whole.work};
}

Allotment allot(Menu& menu, const Quota& quota, Prices& prices, const Effort& effort, Indices known,
                Run& run) {
  std::optional<Flow> relaxed = relax(menu, quota, prices, run);
  if (!relaxed) return {{}, true};
  return make_whole(menu, quota, std::move(*relaxed), prices, effort, known, run);
}

}  // namespace bwca::flow
