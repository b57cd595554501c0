#include "assign/transport.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "assign/exchange.hpp"

namespace bwca::flow {
namespace {

Flow read_flow(Shortlist& list, const Supply& supply, const std::vector<Mass>& flows) {
  Flow flow{std::move(list.columns), {}};
  std::vector<Index> used;
  for (Index owner = 0; owner < length(list.open); ++owner) {
    const Index point = list.open[owner];
    used.clear();
    for (Index option = list.starts[owner]; option < list.starts[owner + 1]; ++option) {
      if (flows[option] > 0) used.push_back(option);
    }
    if (length(used) > supply.replicas) {
      std::stable_sort(used.begin(), used.end(),
                       [&](Index a, Index b) { return flows[a] > flows[b]; });
      for (const Index option : used)
        flow.parts.push_back({point, list.options[option].column, flows[option]});
    }
    for (Index copy = 0; copy < supply.replicas; ++copy)
      flow.columns[point * supply.replicas + copy] = list.options[used[copy]].column;
  }
  return flow;
}

/// A column with a price starts full, and too many of those would overflow a sum of masses.
void drop_unsafe_prices(const Supply& supply, std::vector<double>& prices) {
  double full = 0;
  for (Index j = 0; j < length(prices); ++j) full += prices[j] > 0 ? supply.highest[j] : 0;
  if (full > 0x1p62) prices.assign(prices.size(), 0);
}

}  // namespace

std::optional<Flow> transport(const Costs& costs, const Supply& supply, Prices& prices, Run& run) {
  const double fewest = costs.n_points / 128.0 + 3 * costs.n_columns;
  prices.values.resize(costs.n_columns);
  drop_unsafe_prices(supply, prices.values);
  if (prices.n_options == 0) prices.n_options = 4 * fewest;
  prices.rises.resize(costs.n_columns);
  for (double growth = 1.5;;) {
    const auto [usual, typical] = survey(costs, supply, prices.values, prices.n_options);
    prices.typical = typical;
    // A column whose price has just moved far is likely to move far again.
    std::vector<double> windows = prices.rises;
    for (double& window : windows) window = std::max(usual, growth * window);
    Shortlist list = shortlist(costs, supply, prices.values, windows, run);
    if (!list.stranded.empty()) return std::nullopt;
    Exchange exchange(list, supply, prices.values, windows);
    const bool is_balanced = exchange.balance(run);
    if (!is_balanced && usual == kInfinity) return std::nullopt;
    prices.values = exchange.prices();
    prices.rises.assign(exchange.rises().begin(), exchange.rises().end() - 1);
    prices.work += costs.n_points * costs.row_work + exchange.work();
    // A list that is already long costs more to balance than another pass does.
    const bool is_long = length(list.options) > 4 * costs.n_points + 20'000;
    growth = is_long ? 1 : 2.5;
    const double change = is_balanced ? 0.7 : is_long ? 1.1 : 1.7;
    prices.n_options = std::max(fewest, prices.n_options * change);
    if (is_balanced) return read_flow(list, supply, exchange.flows());
  }
}

double cost_of(const Costs& costs, const Supply& supply, Indices columns, Run& run) {
  constexpr Index kChunk = 2048;
  std::vector<double> sums(ceil_div(supply.n(), kChunk));
  run.parallel_chunks(supply.n(), kChunk, 10.0 * columns.size(), [&](Index first, Index count) {
    double sum = 0;
    for (Index point = first; point < first + count; ++point) {
      for (const Index column : columns.slice(point * supply.replicas, supply.replicas))
        sum += supply.weight(point) * costs.at(point, column);
    }
    sums[first / kChunk] = sum;
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

double cost_of(const Costs& costs, const Supply& supply, const Flow& flow, Run& run) {
  if (flow.parts.empty()) return cost_of(costs, supply, flow.columns, run);
  // The split points are left out and added in parts, because subtracting them could cancel.
  Supply whole = supply;
  double split = 0;
  for (const Part& part : flow.parts) {
    split += supply.rates[part.point] * part.mass * costs.at(part.point, part.column);
    whole.rates[part.point] = 0;
  }
  return split + cost_of(costs, whole, flow.columns, run);
}

}  // namespace bwca::flow
