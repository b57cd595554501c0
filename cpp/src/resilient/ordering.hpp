#pragma once

#include <algorithm>
#include <vector>

#include "bwca/core/types.hpp"

namespace bwca::resilient {

/// Positions by falling value, and rising among equal ones.
template <class T>
std::vector<Index> largest_first(const std::vector<T>& values) {
  std::vector<Index> order = iota(length(values));
  std::sort(order.begin(), order.end(), [&](Index a, Index b) {
    return values[a] > values[b] || (values[a] == values[b] && a < b);
  });
  return order;
}

}  // namespace bwca::resilient
