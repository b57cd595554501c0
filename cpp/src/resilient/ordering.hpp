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

/// Rising, and each once.
inline std::vector<Index> distinct(std::vector<Index> values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

}  // namespace bwca::resilient
