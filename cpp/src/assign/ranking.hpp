#pragma once

#include <algorithm>
#include <vector>

#include "bwca/core/types.hpp"

namespace bwca {

/// The positions of up to `count` of the least values, rising by value. The earlier wins a tie.
inline std::vector<Index> least_positions(Span<double> values, Index count) {
  std::vector<Index> order = iota(values.size());
  count = std::min(count, values.size());
  std::partial_sort(order.begin(), order.begin() + count, order.end(), [&](Index a, Index b) {
    return values[a] < values[b] || (values[a] == values[b] && a < b);
  });
  order.resize(count);
  return order;
}

}  // namespace bwca
