#include "facility/instance.hpp"

#include <cmath>
#include <numeric>
#include <string>

#include "core/messages.hpp"
#include "distance/tabulated.hpp"
#include "opt/knapsack.hpp"

namespace bwca::facility {
namespace {

bool has_fraction(const std::vector<double>& values) {
  return std::any_of(values.begin(), values.end(), [](double x) { return x != std::floor(x); });
}

bool is_total_capacity(const SiteRule& rule) { return rule.kind == SiteRule::Kind::total_capacity; }

/// The least that so many sites add up to, the fixed ones included.
double least_sum(std::vector<double> values, Index n_fixed, Index count) {
  std::sort(values.begin() + n_fixed, values.end());
  values.resize(count);
  return sum_of(values);
}

}  // namespace

double SiteRule::scale() const {
  const Index count =
      length(coefficients) - std::count(coefficients.begin(), coefficients.end(), 0);
  return count > 0 ? std::abs(sum_of(coefficients)) / count : 1;
}

std::vector<double> per_site(const std::vector<double>& values, const Instance& instance,
                             double otherwise, const std::string& name) {
  const Index n_sites = instance.source->n_sites();
  if (length(values) > 1 && length(values) != n_sites) {
    throw InputError("`" + name + "` has " + std::to_string(values.size()) +
                     " values, but there are " + std::to_string(n_sites) + " sites");
  }
  std::vector<double> own = length(values) > 1
                                ? pick(values, instance.sites)
                                : filled(instance.m(), values.empty() ? otherwise : values[0]);
  if (std::any_of(own.begin(), own.end(), [](double value) { return !(value >= 0); }))
    throw InputError("`" + name + "` must not be negative or NaN");
  return own;
}

Instance::Instance(const Model& given, const SitingOptions& options, const Goal& aim, Run& run)
    : model(&given),
      source(given.source),
      goal(aim),
      replicas(options.n_replicas),
      outliers(given.outliers),
      sites(concat(given.fixed, given.candidates)),
      n_fixed(length(given.fixed)),
      max_open(n_fixed + given.n_new),
      n_groups(length(options.groups)),
      is_capacitated(!options.capacities.empty() || !options.size_min.empty() ||
                     !options.size_max.empty() || options.balance),
      is_split(options.split_demand && is_capacitated),
      for_flows_(given.clients) {
  const bool counts_demand = (is_capacitated || replicas > 1) && !goal.is_optional();
  points = counts_demand ? given.points_with_demand(run) : given.points;
  weights = pick(given.clients.weights, points);
  for (Index i = 0; goal.is_optional() && i < source->n_points(); ++i) {
    if (given.clients.weights[i] == 0) constant += options.weights.empty() ? 1 : options.weights[i];
  }
  if (is_split && replicas > 1 && (outliers > 0 || goal.is_optional()))
    throw InputError("`split_demand` with `n_replicas` must serve every point");
  set_count(options);
  set_budget(options);
  set_limits(options, run);
  set_groups(options);
  // A search reads the same pairs many times.
  if (1.0 * n() * m() <= (source->has_expensive_pairs() ? 1.6e7 : 4e6)) {
    table_ = std::make_shared<Tabulated>(*source, points, sites, run);
    source = table_.get();
  }
}

void Instance::set_count(const SitingOptions& options) {
  const Index least = options.min_k.value_or(max_open);
  if (least < 1 || least > options.k)
    throw InputError("a range for `n_clusters` must run from at least 1 up to its larger end");
  if (least > m()) {
    throw InputError("`n_clusters` asks for at least " + std::to_string(least) +
                     " centers, but there are only " + std::to_string(m()) + " places for one");
  }
  if (replicas < 1 || replicas > max_open) {
    throw LimitError(setting("n_replicas", std::to_string(replicas)) + " must be from 1 to " +
                     std::to_string(max_open) + ", because a point's centers are distinct");
  }
  min_open = std::max({least, n_fixed, replicas});
}

void Instance::set_budget(const SitingOptions& options) {
  const std::vector<double> stated = per_site(options.opening_costs, *this, 0, "opening_cost");
  if (sum_of(stated) == kInfinity)
    throw InputError("`opening_cost` must be finite; leave such a site out of the `candidates`");
  const bool are_paid = !options.budget && !options.opening_costs.empty();
  opening_costs = are_paid ? stated : filled(m(), goal.kind == Goal::Kind::set_cover ? 1.0 : 0.0);
  if (!options.budget) return;
  if (!(*options.budget >= 0)) throw InputError("`budget` must not be negative or NaN");
  if (options.opening_costs.empty()) throw InputError("a `budget` needs an `opening_cost`");
  const double limit = *options.budget * (1 + 1e-12);
  if (const double least = least_sum(stated, n_fixed, min_open); least > limit) {
    throw LimitError(setting("budget", show(*options.budget)) + " is " +
                     show(least - *options.budget) + " short: the cheapest plan opens " +
                     std::to_string(min_open) + (n_fixed > 0 ? ", fixed centers included," : "") +
                     " for " + show(least));
  }
  if (sum_of(stated) > limit) rules.push_back({SiteRule::Kind::budget, -1, stated, limit});
}

void Instance::set_groups(const SitingOptions& options) {
  const std::vector<Index> positions = positions_of(sites, source->n_sites());
  for (Index g = 0; g < length(options.groups); ++g) {
    const SiteGroup& group = options.groups[g];
    check_sites(*source, group.sites, "sites of a group");
    const auto add = [&](SiteRule::Kind kind, double sign, Index count) {
      rules.push_back({kind, g, filled(m(), 0.0), sign * count});
      for (const Index site : pick(positions, group.sites)) {
        if (site >= 0) rules.back().coefficients[site] = sign;
      }
    };
    if (group.min_open > 0) add(SiteRule::Kind::group_min, -1, group.min_open);
    if (group.max_open < length(group.sites)) add(SiteRule::Kind::group_max, 1, group.max_open);
  }
}

void Instance::check_total_capacity(Span<double> stated, double demand) const {
  std::vector<double> room(m());
  for (Index site = 0; site < m(); ++site) room[site] = -std::min(stated[site], demand / replicas);
  const auto require = [&](double most, const std::string& which) {
    if (most >= demand * (1 - kLoadRounding - model->clients.sizes.rounding)) return;
    throw LimitError("capacity is short by " + show(demand - most) + ": the points bring " +
                     show(demand) + ", and " + which + " hold at most " + show(most));
  };
  require(-least_sum(room, n_fixed, max_open),
          max_open == m()
              ? "all sites together"
              : "the sites, at " + setting("n_clusters", std::to_string(max_open)) + ",");
  if (rules.empty()) return;
  const SiteRule& budget = rules[0];
  double left = budget.limit;
  double most = 0;
  std::vector<KnapsackItem> items;
  for (Index site = 0; site < m(); ++site) {
    const double price = budget.coefficients[site];
    if (site >= n_fixed && price > 0) {
      items.push_back({-room[site] / price, price, site});
    } else {
      left -= price;
      most -= room[site];
    }
  }
  const KnapsackSplit split = fill_knapsack(items, left);
  for (Index at = 0; at < length(items) && at <= split.n_whole; ++at)
    most -= room[items[at].id] * (at < split.n_whole ? 1 : split.share);
  require(most, "sites within the `budget`");
}

/// Size limits become limits of the sites. They must be equal, unless all centers are fixed.
void Instance::set_limits(const SitingOptions& options, Run& run) {
  std::vector<double> stated = per_site(options.capacities, *this, kInfinity, "capacity");
  const bool is_per_cluster = length(options.size_min) > 1 || length(options.size_max) > 1;
  if (is_per_cluster && max_open > n_fixed) {
    throw InputError(
        "with these options `size_min` and `size_max` must be one number each; give a `capacity` "
        "for each site instead");
  }
  if (options.balance && min_open < max_open)
    throw InputError("`balance` needs one number for `n_clusters`");
  Clients& clients = *for_flows_;
  clients.sizes.divisible = is_split;
  clients.has_fine_loads =
      is_split && (options.balance || outliers > 0 || has_fraction(stated) ||
                   has_fraction(options.size_min) || has_fraction(options.size_max));
  const bool needs_count = is_per_cluster || options.balance;
  if (!needs_count && !options.size_max.empty()) {
    const double most = per_site(options.size_max, *this, 0, "size_max")[0];
    for (double& capacity : stated) capacity = std::min(capacity, most);
    clients.sizes.size_max.clear();
  }
  const flow::Capacities common(*source, clients, points, needs_count ? max_open : min_open, run);
  if (common.checkable_limits)
    throw InputError("with these options and unequal demands, `balance` must be above 0");
  if (is_split && common.has_outliers() && !options.demand.empty() && !common.weight_is_demand) {
    throw InputError(
        "`split_demand` can leave part of the weight unserved only if each point's `demand` is in "
        "proportion to its weight");
  }
  const auto total = static_cast<double>(sum_of(common.demands));
  const double spare = common.has_outliers() ? common.highest.back() + 1.0 : 0;
  const double needed = goal.is_optional() ? 0 : replicas * std::max(0.0, total - spare);
  if (needed > 0 && is_capacitated) check_total_capacity(stated, needed * common.unit);

  clients.sizes.size_min = clients.sizes.size_max = {};
  clients.sizes.balance.reset();
  limits = common;
  limits->places.clear();
  limits->k = m();
  limits->lowest.resize(m());
  limits->highest.resize(m());
  for (Index site = 0; site < m(); ++site) {
    const Index cluster = is_per_cluster && site < n_fixed ? site : 0;
    limits->lowest[site] = common.lowest[cluster];
    limits->highest[site] =
        std::min(upper_limit(stated[site], clients.sizes, common.totals), common.highest[cluster]);
  }
  if (!goal.is_optional())
    limits->check_each_fits(
        points,
        "without `split_demand` a point has one center, and its demand is above a capacity of ");
  demands.assign(common.demands.begin(), common.demands.end());
  capacities.assign(limits->highest.begin(), limits->highest.end());
  if (common.has_outliers()) {
    limits->lowest.resize(m() + replicas, 0);
    limits->highest.resize(m() + replicas, common.highest.back());
  }
  add_capacity_rule(needed);
}

Instance Instance::shortfall(double reach, Run& run) const {
  Instance cover = *this;
  cover.goal = {Goal::Kind::max_cover, 1, reach};
  cover.opening_costs.assign(m(), 0);
  cover.outliers = 0;
  // With its multiplier ν, λᵢ + ν qᵢ could exceed wᵢ, which the certificate of a cover forbids.
  if (const auto at = std::find_if(rules.begin(), rules.end(), is_total_capacity);
      at != rules.end())
    cover.rules[at - rules.begin()].is_search_only = true;
  cover.enough = 0;
  if (!where(n(), [this](Index row) { return may_leave(row); }).empty()) cover.enough = outliers;
  Clients clients = *for_flows_;
  clients.demand = clients.demands();
  clients.outliers = 0;
  const double mean_demand = sum_of(demands) / n();
  for (Index row = 0; row < n(); ++row) {
    const double share = is_capacitated && demands[row] > 0 ? demands[row] / mean_demand : 1;
    // A point that must be served weighs more than all that may go unserved.
    if (!may_leave(row)) cover.weights[row] = *cover.enough > 0 ? 2 * outliers : share;
    clients.weights[points[row]] = cover.weights[row];
  }
  flow::Capacities reweighed(*model->source, clients, points, replicas, run);
  reweighed.places.clear();
  reweighed.k = m();
  reweighed.lowest.assign(limits->lowest.begin(), limits->lowest.begin() + m());
  reweighed.highest.assign(limits->highest.begin(), limits->highest.begin() + m());
  cover.limits = std::move(reweighed);
  return cover;
}

Instance Instance::part(Indices rows, Indices some_sites, Indices open, Run& run) const {
  Instance some;
  some.model = model;
  some.goal = goal;
  some.points = pick(points, rows);
  some.weights = pick(weights, rows);
  some.replicas = replicas;
  some.sites = pick(sites, some_sites);
  some.n_fixed =
      std::lower_bound(some_sites.begin(), some_sites.end(), n_fixed) - some_sites.begin();
  const std::vector<Index> others = difference(open, some_sites);
  some.min_open = std::max({replicas, some.n_fixed, min_open - length(others)});
  some.max_open = std::min(some.m(), max_open - length(others));
  some.opening_costs = pick(opening_costs, some_sites);
  some.is_capacitated = true;
  some.limits = limits->part(rows);
  some.limits->divisible = false;
  some.limits->k = some.m();
  some.limits->lowest = pick(limits->lowest, some_sites);
  some.limits->highest = pick(limits->highest, some_sites);
  some.demands = pick(demands, rows);
  some.capacities = pick(capacities, some_sites);
  for (const SiteRule& rule : rules) {
    if (is_total_capacity(rule)) continue;
    some.rules.push_back({rule.kind, rule.group, pick(rule.coefficients, some_sites),
                          rule.limit - sum_of(pick(rule.coefficients, others))});
  }
  some.add_capacity_rule(replicas * sum_of(some.demands));
  some.table_ = std::make_shared<Tabulated>(*source, some.points, some.sites, run);
  some.source = some.table_.get();
  return some;
}

void Instance::add_capacity_rule(double demand) {
  if (least_sum(capacities, n_fixed, min_open) >= demand) return;
  const auto place = rules.empty() || rules[0].group >= 0 ? rules.begin() : rules.begin() + 1;
  SiteRule& rule =
      *rules.insert(place, {SiteRule::Kind::total_capacity, -1, capacities, -demand * (1 - 1e-12)});
  for (double& coefficient : rule.coefficients) coefficient *= -1;
}

Index Instance::most_affordable() const {
  if (rules.empty() || rules[0].kind != SiteRule::Kind::budget) return max_open;
  std::vector<double> sums = rules[0].coefficients;
  std::sort(sums.begin() + n_fixed, sums.end());
  std::partial_sum(sums.begin(), sums.end(), sums.begin());
  const double limit = rules[0].limit * (1 + 1e-9);  // Another order of summing may give less.
  return std::min<Index>(max_open,
                         std::upper_bound(sums.begin(), sums.end(), limit) - sums.begin());
}

bool Instance::allows(Indices open) const {
  const auto is_kept = [&](const SiteRule& rule) {
    return sum_of(pick(rule.coefficients, open)) <= rule.limit;
  };
  return open.size() >= min_open && open.size() <= max_open &&
         std::all_of(rules.begin(), rules.end(), is_kept);
}

}  // namespace bwca::facility
