#include "assign/even_packing.hpp"

#include <algorithm>
#include <functional>
#include <queue>
#include <utility>

namespace bwca::flow {
namespace {

/// Trades points between columns while that brings two loads closer together.
void trade(const std::vector<Mass>& masses, Index replicas, std::vector<Index>& columns,
           std::vector<Mass>& loads) {
  constexpr Index kMostSweeps = 50;
  const auto holds = [&](Index item, Index column) {
    const auto own = columns.begin() + item / replicas * replicas;
    return std::find(own, own + replicas, column) != own + replicas;
  };
  bool changed = true;
  for (Index sweep = 0; changed && sweep < kMostSweeps; ++sweep) {
    changed = false;
    for (Index a = 0; a < length(columns); ++a) {
      for (Index b = 0; b < length(columns); ++b) {
        const Index from = columns[a];
        const Index to = columns[b];
        const Mass gap = loads[from] - loads[to];
        const bool is_alone = masses[a / replicas] < gap;
        const Mass moved = masses[a / replicas] - (is_alone ? 0 : masses[b / replicas]);
        if (moved <= 0 || moved >= gap || holds(a, to) || (!is_alone && holds(b, from))) continue;
        columns[a] = to;
        if (!is_alone) columns[b] = from;
        loads[from] -= moved;
        loads[to] += moved;
        changed = true;
      }
    }
  }
}

}  // namespace

std::vector<Index> even_packing(const std::vector<Mass>& masses, Index k, Index replicas) {
  constexpr Index kMostTraded = 2000;  // more points end so evenly that trading gains nothing
  std::vector<Index> order = iota(length(masses));
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return masses[a] > masses[b]; });
  using Load = std::pair<Mass, Index>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> lightest;
  for (Index column = 0; column < k; ++column) lightest.emplace(0, column);
  std::vector<Index> columns(masses.size() * replicas);
  std::vector<Mass> loads(k);
  for (const Index point : order) {
    Index* own = &columns[point * replicas];
    for (Index copy = 0; copy < replicas; ++copy) {
      own[copy] = lightest.top().second;
      lightest.pop();
    }
    for (Index copy = 0; copy < replicas; ++copy)
      lightest.emplace(loads[own[copy]] += masses[point], own[copy]);
  }
  if (length(columns) <= kMostTraded) trade(masses, replicas, columns, loads);
  return columns;
}

}  // namespace bwca::flow
