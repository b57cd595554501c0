#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "bwca/core/types.hpp"

namespace bwca {

/// The positions of the `count` values that come first by `precedes`, in no order. The first wins a
/// tie.
template <class Container, class Order>
std::vector<Index> foremost(const Container& values, Index count, Order precedes) {
  std::vector<Index> order = iota(length(values));
  if (count >= length(values)) return order;
  std::nth_element(order.begin(), order.begin() + count, order.end(), [&](Index a, Index b) {
    return precedes(values[a], values[b]) || (values[a] == values[b] && a < b);
  });
  order.resize(count);
  return order;
}

template <class Container>
std::vector<Index> lowest_of(const Container& values, Index count) {
  return foremost(values, count, std::less<>());
}

template <class Container>
std::vector<Index> highest_of(const Container& values, Index count) {
  return foremost(values, count, std::greater<>());
}

}  // namespace bwca
