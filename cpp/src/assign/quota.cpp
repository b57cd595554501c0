#include "assign/quota.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

#include "assign/common_step.hpp"
#include "assign/even_packing.hpp"
#include "bwca/core/errors.hpp"
#include "distance/coincidence.hpp"

namespace bwca::flow {
namespace {

/// The share of a limit that a load of fractions may miss it by.
constexpr double kSumRounding = 1e-10;

/// One limit for each cluster.
std::vector<double> spread(const std::vector<double>& limits, Index k, double otherwise,
                           const std::string& name) {
  for (const double limit : limits) {
    if (!(limit >= 0)) throw std::invalid_argument(name + " must not be negative or NaN");
  }
  if (length(limits) == k) return limits;
  if (length(limits) > 1) {
    throw std::invalid_argument(name + " has " + std::to_string(limits.size()) +
                                " values, but n_clusters=" + std::to_string(k));
  }
  // Braces would make a list of two values.
  return std::vector<double>(k, limits.empty() ? otherwise : limits[0]);
}

}  // namespace

std::vector<Mass> Supply::loads(Indices columns) const {
  std::vector<Mass> found(lowest.size());
  const Index* column = columns.data();
  for (const Mass mass : masses) {
    for (Index copy = 0; copy < replicas; ++copy) found[*column++] += mass;
  }
  return found;
}

Quota::Quota(const DistanceSource& source, const Service& service, Indices points, Index n_clusters,
             Run& run, Indices likely_outliers)
    : k(n_clusters),
      weights(pick(service.weights, points)),
      outliers(service.outliers),
      divisible(service.sizes.divisible) {
  const SizeOptions& sizes = service.sizes;
  replicas = sizes.n_replicas;
  if (replicas < 1 || replicas > k) {
    throw LimitError("n_replicas=" + std::to_string(replicas) + " must be from 1 to n_clusters=" +
                     std::to_string(k) + ", because a point's clusters are distinct");
  }
  const bool are_integers = weigh(pick(service.demands(), points), sizes.rounding);
  set_rates();
  bool can_leave = false;
  for (Index i = 0; outliers > 0 && i < n(); ++i) can_leave = can_leave || may_leave(i);
  const Mass spare = can_leave ? spare_mass() : 0;
  if (sizes.balance) {
    if (!sizes.size_min.empty() || !sizes.size_max.empty())
      throw std::invalid_argument("give balance, or size_min and size_max, but not both");
    set_balance(*sizes.balance, are_integers ? 1e-13 : kSumRounding + sizes.rounding, spare,
                positions_among(points, likely_outliers));
  } else {
    set_limits(sizes, are_integers);
  }
  check_totals(points, spare);
  if (can_leave) {
    lowest.resize(k + replicas, 0);
    highest.resize(k + replicas, spare);
  }
  if (!sizes.packing.empty()) {
    if (length(sizes.packing) != length(service.weights) * replicas)
      throw std::invalid_argument("the packing must list n_replicas clusters for each point");
    take_packing(sizes.packing, points);
  }
  if (!source.points_are_sites()) return;
  const std::vector<Index> firsts = first_coincident(source, run);
  if (!firsts.empty()) places = pick(firsts, points);
}

void Quota::take_packing(Indices clusters, Indices points) {
  packing.clear();
  for (const Index point : points) {
    for (Index copy = 0; copy < replicas; ++copy) {
      const Index cluster = clusters[point * replicas + copy];
      packing.push_back(cluster < 0 ? k + copy : cluster);
    }
  }
  if (!allows(packing)) throw LimitError("the packing that was given breaks a size limit");
}

/// Says whether the demands are integers, which then need no allowance for rounding.
bool Quota::weigh(Span<double> demands, double rounding) {
  const double total = sum_of(demands) * replicas;
  const bool are_integers =
      total < 0x1p53 && std::all_of(
                            demands.begin(), demands.end(),
                            [](double demand) { return demand == std::floor(demand); });
  masses.reserve(demands.size());
  // Demands in tenths then give the plan that they would in whole units.
  const auto step =
      are_integers || divisible ? std::nullopt : common_step(demands, rounding + 1e-15);
  if (step) {
    unit = *step;
    for (const double demand : demands) masses.push_back(std::llround(demand / unit));
    return false;
  }
  const int shift = are_integers ? 0 : 59 - std::ilogb(total);
  Mass common = 0;
  for (const double demand : demands) {
    masses.push_back(are_integers ? static_cast<Mass>(demand)
                                  : std::llround(std::ldexp(demand, shift)));
    if (common != 1) common = std::gcd(common, masses.back());
  }
  // Loads of whole points are multiples of this, so rounding the limits to it loses nothing.
  if (divisible || common == 0) common = 1;
  if (common > 1) {
    for (Mass& mass : masses) mass /= common;
  }
  unit = std::ldexp(static_cast<double>(common), -shift);
  return are_integers;
}

void Quota::set_rates() {
  double heaviest = 0;
  double lightest = kInfinity;
  double largest = 1;
  for (Index i = 0; i < n(); ++i) {
    heaviest = std::max(heaviest, weights[i]);
    if (weights[i] > 0) lightest = std::min(lightest, weights[i]);
    largest = std::max(largest, bulk(i));
  }
  if (heaviest == 0) heaviest = lightest = 1;
  worth = heaviest / largest;
  rates.resize(n());
  for (Index i = 0; i < n(); ++i) {
    // The flow needs positive rates. A `Menu` gives weightless points no cost to apply them to.
    const double share = weights[i] > 0 ? weights[i] / heaviest : 1e-30 * (lightest / heaviest);
    rates[i] = std::max(share, 1e-200) * (largest / bulk(i));
  }
  const auto [least, most] = std::minmax_element(rates.begin(), rates.end());
  weight_is_mass = *most <= *least * (1 + 1e-9) && !contains(masses, 0);
}

/// No choice of outliers has more mass.
Mass Quota::spare_mass() const {
  std::vector<Index> order = iota(n());
  std::sort(order.begin(), order.end(), [&](Index a, Index b) {
    return rates[a] < rates[b] || (rates[a] == rates[b] && a < b);
  });
  Mass spare = 0;
  double room = outliers;
  for (const Index i : order) {
    if (!may_leave(i) || masses[i] == 0) continue;
    if (weights[i] > room) return spare + static_cast<Mass>(masses[i] * (room / weights[i]));
    room -= weights[i];
    spare += masses[i];
  }
  return spare;
}

void Quota::set_limits(const SizeOptions& sizes, bool are_integers) {
  const auto total = static_cast<double>(sum_of(masses));
  const auto leeway = [&](double limit) {
    return are_integers
               ? std::min(1e-12 * limit, 0.01)
               : (kSumRounding + sizes.rounding) * limit + n() * 0x1p-59 * total * replicas * unit;
  };
  const std::vector<double> least = spread(sizes.size_min, k, 0, "size_min");
  const std::vector<double> most = spread(sizes.size_max, k, kInfinity, "size_max");
  for (Index j = 0; j < k; ++j) {
    const std::string range = "size_min=" + show(least[j]) + " and size_max=" + show(most[j]);
    if (least[j] > most[j]) throw LimitError("no load lies between " + range);
    const double low = std::ceil((least[j] - leeway(least[j])) / unit);
    const double high = std::floor((most[j] + leeway(most[j])) / unit);
    if (!(low <= total)) {
      throw LimitError("size_min=" + show(least[j]) + " is more than all the points' load of " +
                       show(total * unit));
    }
    if (low > high) throw LimitError("whole points give no load between " + range);
    lowest.push_back(static_cast<Mass>(std::max(low, 0.0)));
    highest.push_back(high < total ? static_cast<Mass>(high) : sum_of(masses));
  }
}

void Quota::set_balance(double balance, double rounding, Mass spare, Indices likely_outliers) {
  if (!(balance >= 0 && balance < kInfinity))
    throw std::invalid_argument("balance must be a finite number of at least 0");
  // Smaller values are plausible fractions, which bind at another k.
  if (balance > 2 && (1 + balance) * replicas >= k) {
    throw std::invalid_argument("balance is a fraction, and " + show(balance) +
                                " sets no limit on n_clusters=" + std::to_string(k) + "; for " +
                                show(balance) + "% give " + show(balance / 100));
  }
  const Mass total = sum_of(masses);
  const auto [least_mass, most_mass] = std::minmax_element(masses.begin(), masses.end());
  if (balance == 0 && *least_mass != *most_mass && !divisible) {
    follows_outliers = spare > 0;
    return pack_evenly(rounding, likely_outliers);
  }
  // A double does not hold every mass, so the total itself must not pass through one.
  const auto at_most = [](double mass, Mass most) {
    return mass < static_cast<double>(most) ? static_cast<Mass>(std::max(mass, 0.0)) : most;
  };
  // Outliers are taken to carry the average mass for their weight.
  const Mass served = (total - at_most(total * (outliers / sum_of(weights)), spare)) * replicas;
  Mass low = served / k;
  Mass high = ceil_div(served, k);
  if (balance > 0) {
    const double even = static_cast<double>(served) / k;
    const double error = rounding * (1 + balance) * total * replicas / k;
    low = at_most(std::ceil((1 - balance) * even - error), low);
    high = std::max(high, at_most((1 + balance) * even + error, total));
  }
  lowest.assign(k, low);
  highest.assign(k, std::min(high, total));
}

/// The most even loads are hard to find, so the limits are those of a packing that comes close.
void Quota::pack_evenly(double rounding, Indices likely_outliers) {
  std::vector<Mass> kept = masses;
  std::vector<Index> dropped;
  double room = outliers;
  for (const Index i : likely_outliers) {
    if (i < 0 || !may_leave(i) || weights[i] > room) continue;
    room -= weights[i];
    kept[i] = 0;
    dropped.push_back(i);
  }
  packing = even_packing(kept, k, replicas);
  for (const Index i : dropped)
    std::iota(&packing[i * replicas], &packing[i * replicas] + replicas, k);
  lowest.resize(k + replicas);
  const std::vector<Mass> found = loads(packing);
  const auto [least, most] = std::minmax_element(found.begin(), found.begin() + k);
  // Limits closer than this could be met only by ignoring the distances.
  const Mass narrowest = sum_of(masses) / n() / 200;
  const Mass leeway = std::max<Mass>(rounding * *most, (narrowest - (*most - *least)) / 2);
  lowest.assign(k, std::max<Mass>(0, *least - leeway));
  highest.assign(k, *most + leeway);
}

void Quota::check_totals(Indices points, Mass spare) const {
  const Mass total = sum_of(masses);
  const auto sum_up_to = [](const std::vector<Mass>& limits, Mass enough) {
    Mass sum = 0;
    for (const Mass limit : limits) sum = sum > enough ? sum : sum + limit;
    return sum;
  };
  const Mass needed = (total - spare) * replicas;
  if (const Mass room = sum_up_to(highest, needed); room < needed) {
    throw LimitError("size_max leaves room for a load of " + show(room * unit) +
                     ", but the points bring " + show(needed * unit) + ": a shortfall of " +
                     show((needed - room) * unit));
  }
  if (sum_up_to(lowest, total * replicas) > total * replicas) {
    const double asked = std::accumulate(lowest.begin(), lowest.end(), 0.0) * unit;
    throw LimitError("size_min asks for a load of " + show(asked) + ", but the points bring " +
                     show(total * replicas * unit) + ": a shortfall of " +
                     show(asked - total * replicas * unit));
  }
  std::vector<Mass> largest = highest;
  std::nth_element(largest.begin(), largest.end() - replicas, largest.end());
  std::vector<Index> too_large;
  double room = outliers;
  for (Index i = 0; i < n() && !divisible; ++i) {
    if (masses[i] <= largest[k - replicas]) continue;
    too_large.push_back(points[i]);
    room -= may_leave(i) ? weights[i] : kInfinity;
  }
  if (room < 0) {
    throw PointError("a point is never split, and its demand is above the size limit of " +
                         show(largest[k - replicas] * unit),
                     too_large);
  }
}

Quota Quota::part(Indices rows) const {
  Quota some;
  some.k = k;
  some.replicas = replicas;
  some.divisible = true;
  some.worth = worth;
  some.masses = pick(masses, rows);
  some.rates = pick(rates, rows);
  some.weights = pick(weights, rows);
  if (!places.empty()) some.places = pick(places, rows);
  // Places index an array in every flow, which for a small sample should be short too.
  if (8 * rows.size() < n()) some.places = positions_among(rising(some.places), some.places);
  const auto total = static_cast<double>(sum_of(masses));
  const double share = total > 0 ? sum_of(some.masses) / total : 0;
  some.outliers = outliers * rows.size() / n();
  for (Index j = 0; j < length(lowest); ++j) {
    some.lowest.push_back(static_cast<Mass>(lowest[j] * share * (1 - 1e-12)));
    some.highest.push_back(static_cast<Mass>(highest[j] * share * (1 + 1e-12)) + 1);
  }
  return some;
}

Quota Quota::beside_the_others(Indices rows, Indices columns) const {
  Quota some;
  some.k = k;
  some.replicas = replicas;
  some.outliers = 0;
  some.divisible = false;
  some.masses = pick(masses, rows);
  some.weights.assign(rows.size(), 1);
  some.set_rates();
  std::vector<Mass> others = loads(columns);
  for (const Index row : rows) {
    for (const Index column : columns.slice(row * replicas, replicas))
      others[column] -= masses[row];
  }
  for (Index j = 0; j < k; ++j) {
    some.lowest.push_back(std::max<Mass>(0, lowest[j] - others[j]));
    some.highest.push_back(highest[j] - others[j]);
  }
  return some;
}

bool Quota::allows(Indices columns) const {
  const auto is_column = [&](Index column) { return column >= 0 && column < length(lowest); };
  if (columns.size() != n() * replicas || !std::all_of(columns.begin(), columns.end(), is_column))
    return false;
  const std::vector<Mass> found = loads(columns);
  for (Index j = 0; j < k; ++j) {
    if (violation(j, found[j]) > 0) return false;
  }
  double room = outliers;
  for (Index i = 0; i < n() && (has_outliers() || replicas > 1); ++i) {
    const Indices own = columns.slice(i * replicas, replicas);
    for (Index copy = 1; copy < replicas; ++copy) {
      if ((own[copy] < k) != (own[0] < k)) return false;
      if (std::count(own.begin(), own.begin() + copy, own[copy]) > 0) return false;
    }
    if (own[0] >= k) room -= may_leave(i) ? weights[i] : kInfinity;
  }
  return room >= 0;
}

}  // namespace bwca::flow
