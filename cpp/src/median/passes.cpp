#include "median/passes.hpp"

#include <algorithm>

namespace bwca {
namespace {

/// Calls `price_batch(search, first, count)` on batches of columns, with the pairs that cost each
/// row less than `limit(row)`.
template <class Limit, class PriceBatch>
void pass(const Instance& instance, const Tariff& tariff, Indices columns, Index most_per_batch,
          Run& run, const Limit& limit, const PriceBatch& price_batch) {
  if (columns.empty()) return;
  std::vector<double> radii(instance.n());
  for (Index row = 0; row < instance.n(); ++row) radii[row] = tariff.radius(row, limit(row));
  const std::vector<Index> sites = pick(instance.candidates, columns);
  const auto search = instance.source->within(instance.points, radii, sites, run);
  run.parallel_chunks(columns.size(), std::min(search->batch_size(), most_per_batch),
                      1.0 * instance.n() * columns.size(), [&](Index first, Index count) {
                        run.report("Pricing every candidate",
                                   static_cast<double>(first) / columns.size());
                        price_batch(*search, first, count);
                      });
}

}  // namespace

std::vector<Cost> swap_changes(const CappedCosts& costs, const SwapSearch& search, Indices columns,
                               Run& run) {
  const Tariff& tariff = costs.tariff();
  const Quote* const quotes = search.quotes().data();
  const std::vector<Cost>& losses = search.losses();
  const Index k = length(search.open());
  const Index width = k + 2;  // the refund of each slot and of the cap, then the gain
  std::vector<Cost> changes(columns.size());
  const auto price_batch = [&](const RangeSearch& range, Index first, Index count) {
    std::vector<Cost> sums(count * width);
    range.visit(first, count, [&](const Pairs& pairs) {
      tariff.for_each_cost(pairs, [&sums, quotes, width, first](Index row, Index site, Cost cost) {
        const Quote& quote = quotes[row];
        const Cost fallback = std::max(cost, quote.first);
        Cost* own = &sums[(site - first) * width];
        own[quote.first_slot] += quote.second - std::min(fallback, quote.second);
        own[width - 1] += fallback - cost;
      });
    });
    for (Index j = 0; j < count; ++j) {
      const Cost* own = &sums[j * width];
      Cost least = std::numeric_limits<Cost>::max();
      for (Index slot = 0; slot < k; ++slot) least = std::min(least, losses[slot] - own[slot]);
      changes[first + j] = least - own[width - 1];
    }
  };
  pass(
      costs.instance(), tariff, columns, 32 + (Index{1} << 16) / width, run,
      [&](Index row) { return quotes[row].second; }, price_batch);
  return changes;
}

std::vector<Cost> column_gains(const Instance& instance, const Tariff& tariff, Span<Cost> prices,
                               Indices columns, Run& run) {
  std::vector<Cost> gains(columns.size());
  const auto price_batch = [&](const RangeSearch& range, Index first, Index count) {
    range.visit(first, count, [&](const Pairs& pairs) {
      tariff.for_each_cost(pairs, [sums = gains.data(), prices](Index row, Index site, Cost cost) {
        sums[site] += std::max<Cost>(prices[row] - cost, 0);
      });
    });
  };
  pass(
      instance, tariff, columns, columns.size(), run, [&](Index row) { return prices[row]; },
      price_batch);
  return gains;
}

double pass_work(const Instance& instance, double pairs) {
  const double examined = instance.is_indexed ? pairs + 64 : static_cast<double>(instance.n());
  return instance.m() * (examined * instance.source->pair_work() + 1.5 * pairs);
}

}  // namespace bwca
