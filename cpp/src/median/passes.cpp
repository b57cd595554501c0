#include "median/passes.hpp"

#include <algorithm>

#include "core/ranking.hpp"
#include "distance/kernels.hpp"
#include "median/profit_bounds.hpp"

namespace bwca::median {
namespace {

/// Calls `price_batch(search, first, count)` on batches of columns, with the pairs that cost each
/// of the rows less than `limit(row)`.
template <class Limit, class PriceBatch>
void pass(const Instance& instance, const CostScale& cost_scale, Indices rows, Indices columns,
          Index max_per_batch, Run& run, const Limit& limit, const PriceBatch& price_batch) {
  if (columns.empty()) return;
  std::vector<double> radii(rows.size());
  for (Index i = 0; i < rows.size(); ++i) radii[i] = cost_scale.radius(rows[i], limit(rows[i]));
  const std::vector<Index> points = pick(instance.points, rows);
  const std::vector<Index> sites = pick(instance.candidates, columns);
  const auto search = instance.source->within(points, radii, sites, run);
  run.parallel_chunks(columns.size(), std::min(search->batch_size(), max_per_batch),
                      1.0 * rows.size() * columns.size(), [&](Index first, Index count) {
                        run.report("Pricing every candidate",
                                   static_cast<double>(first) / columns.size());
                        price_batch(*search, first, count);
                      });
}

/// With few centers a large share of all pairs matters, and it is faster to price whole rows of a
/// matrix than to pick those out. Empty where that cannot be done.
template <class T>
std::vector<Swap> best_swaps_by_rows(MatrixView<T> matrix, const CappedCosts& costs,
                                     const SwapSearch& search, Indices rows, Run& run) {
  constexpr Index kStrip = 2048;  // columns whose sums stay in the nearest cache
  const Instance& instance = costs.instance();
  const Index m = instance.m();
  const Index k = length(search.open());
  if (matrix.col_stride != 1 || instance.candidates.back() - instance.candidates[0] != m - 1)
    return {};
  std::vector<std::vector<Index>> clusters(k + 1);
  for (const Index row : rows) {
    if (!costs.cost_scale().rate(row)) return {};
    clusters[search.closest()[row].first_slot].push_back(row);
  }
  std::vector<Swap> swaps(m);
  const Index strip = round_up(ceil_div(m, round_up(ceil_div(m, kStrip), run.threads())), kLanes);
  run.parallel_chunks(m, strip, 0.2 * rows.size() * m, [&](Index first, Index count) {
    const auto values = [&](Index row) {
      return matrix.data + instance.points[row] * matrix.row_stride + instance.candidates[first];
    };
    std::vector<double> rises(count), falls(count), least(count, kInfinity);
    std::vector<Index> slots(count);
    for (Index slot = 0; slot <= k; ++slot) {
      run.report("Pricing every candidate", static_cast<double>(first) / m);
      std::fill(rises.begin(), rises.end(), 0);
      const Indices members = clusters[slot];
      for (Index i = 0; i < members.size(); ++i) {
        const Index row = members[i];
        const TwoClosest& closest = search.closest()[row];
        kernels().of<T>().compare(values(row), values(members[std::min(i + 1, members.size() - 1)]),
                                  count, costs.cost_scale().rate(row).value_or(0), closest.first,
                                  closest.second, rises.data(), falls.data());
      }
      if (slot < k) kernels().relax(rises.data(), count, slot, least.data(), slots.data());
    }
    for (Index j = 0; j < count; ++j)
      swaps[first + j] = {static_cast<Cost>(least[j] - falls[j]), first + j, slots[j]};
  });
  return swaps;
}

/// Rounding grows with the spread of the columns that are priced together, so it can swamp the
/// profits of remote ones. This prices the highest exactly, until the others could lower the bound
/// by at most a share `rounding` of Σλ.
void reprice_highest(const Instance& instance, const CostScale& cost_scale, Span<Cost> multipliers,
                     double pass_work, double rounding, std::vector<Cost>& profits, Meter& meter) {
  const auto top_sum = [k = instance.k](const std::vector<Cost>& values) {
    double total = 0;
    for (const Index at : highest_of(values, k)) total += static_cast<double>(values[at]);
    return total;
  };
  const double allowed = rounding * static_cast<double>(sum_of(multipliers));
  std::vector<Cost> rough = profits;  // -1 once exact
  std::vector<Cost> exact;
  for (Index count = instance.k; count > 0 && top_sum(profits) - top_sum(exact) > allowed;
       count = std::min(3 * length(exact), instance.m() - length(exact))) {
    const std::vector<Index> columns = sorted_unique(highest_of(rough, count));
    meter.charge(1.5 * pass_work * count / instance.m() + 100.0 * instance.n(), count);
    const std::vector<Cost> found =
        column_profits(instance, cost_scale, multipliers, columns, meter.run());
    for (Index at = 0; at < count; ++at) {
      profits[columns[at]] = found[at];
      rough[columns[at]] = -1;
    }
    exact.insert(exact.end(), found.begin(), found.end());
  }
}

}  // namespace

std::vector<Swap> best_swaps(const CappedCosts& costs, const SwapSearch& search, Indices rows,
                             Run& run) {
  if (const auto stored = costs.instance().source->stored()) {
    std::vector<Swap> swaps = std::visit(
        [&](auto matrix) { return best_swaps_by_rows(matrix, costs, search, rows, run); }, *stored);
    if (!swaps.empty()) return swaps;
  }
  const CostScale& cost_scale = costs.cost_scale();
  const Index k = length(search.open());
  std::vector<Cost> losses(k + 1);
  for (const Index row : rows) {
    const TwoClosest& closest = search.closest()[row];
    losses[closest.first_slot] += closest.second - closest.first;
  }
  const Index width = k + 2;  // the extra of each slot and of the cap, then the gain
  std::vector<Swap> swaps(costs.instance().m());
  const auto price_batch = [&](const RangeSearch& range, Index first, Index count) {
    std::vector<Cost> sums(count * width);
    const auto add = [sums = sums.data(), closest_of = search.closest().data(), k, count, first](
                         Index row, Index site, Cost cost) {
      const TwoClosest& closest = closest_of[row];
      const Cost fallback = std::max(cost, closest.first);
      sums[closest.first_slot * count + site - first] +=
          closest.second - std::min(fallback, closest.second);
      sums[(k + 1) * count + site - first] += fallback - cost;
    };
    range.visit(first, count,
                [&](const Pairs& pairs) { cost_scale.for_each_cost(pairs, add, rows.data()); });
    for (Index j = 0; j < count; ++j) {
      Swap& best = swaps[first + j] = {std::numeric_limits<Cost>::max(), first + j, 0};
      for (Index slot = 0; slot < k; ++slot) {
        const Cost change = losses[slot] - sums[slot * count + j] - sums[(k + 1) * count + j];
        if (change < best.change) best = {change, first + j, slot};
      }
    }
  };
  pass(
      costs.instance(), cost_scale, rows, iota(length(swaps)), 32 + (Index{1} << 16) / width, run,
      [&](Index row) { return search.closest()[row].second; }, price_batch);
  return swaps;
}

std::vector<Cost> column_profits(const Instance& instance, const CostScale& cost_scale,
                                 Span<Cost> multipliers, Indices columns, Run& run) {
  std::vector<Cost> profits(columns.size());
  // A graph that is walked from the rows keeps all their pairs, so it gets a few rows at a time.
  const bool is_by_rows = instance.source->walks() && instance.n() < columns.size();
  const Index few =
      std::min(32 + 2'000'000 * instance.k / (1 + columns.size()), ceil_div(columns.size(), 3));
  const Index step = is_by_rows ? few : instance.n();
  const std::vector<Index> paying =
      where(instance.n(), [&](Index row) { return multipliers[row] > 0; });
  for (Index done = 0; done < length(paying); done += step) {
    const Indices rows = Indices(paying).slice(done, step);
    const auto add = [sums = profits.data(), multipliers](Index row, Index site, Cost cost) {
      sums[site] += std::max<Cost>(multipliers[row] - cost, 0);
    };
    pass(
        instance, cost_scale, rows, columns, columns.size(), run,
        [&](Index row) { return multipliers[row]; },
        [&](const RangeSearch& range, Index first, Index count) {
          range.visit(first, count, [&](const Pairs& pairs) {
            cost_scale.for_each_cost(pairs, add,
                                     rows.size() < instance.n() ? rows.data() : nullptr);
          });
        });
  }
  return profits;
}

const QuickPricing* quick_pricing(const Instance& instance) {
  const DistanceSource& source = *instance.source;
  const QuickPricing& tuning = !source.is_indexed() ? kParams.without_index
                               : source.walks()     ? kParams.on_graph
                                                    : kParams.with_tree;
  const bool pays = instance.m() > 4 * tuning.loaded_per_center * instance.k;
  return pays && has_profit_bounds(instance) ? &tuning : nullptr;
}

std::vector<Cost> bounding_profits(const Instance& instance, const CostScale& cost_scale,
                                   Span<Cost> multipliers, double pass_work, bool exactly,
                                   Meter& meter) {
  const QuickPricing* quick = quick_pricing(instance);
  if (!exactly && pass_work > kParams.exact_pass_work && quick != nullptr) {
    std::vector<Cost> profits = profit_bounds(instance, cost_scale, multipliers, meter);
    reprice_highest(instance, cost_scale, multipliers, pass_work, quick->rounding, profits, meter);
    return profits;
  }
  meter.charge(1.5 * pass_work, instance.m());
  return column_profits(instance, cost_scale, multipliers, iota(instance.m()), meter.run());
}

double pricing_speedup(const Instance& instance) {
  return quick_pricing(instance) != nullptr && instance.source->is_indexed() ? kParams.quick_speedup
                                                                             : 1;
}

double pass_work(const Instance& instance, double pairs) {
  const double examined =
      instance.source->is_indexed() ? pairs + 64 : static_cast<double>(instance.n());
  return instance.m() * (examined * instance.source->pair_work() + 1.5 * pairs);
}

}  // namespace bwca::median
