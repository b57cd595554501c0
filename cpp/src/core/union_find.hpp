#pragma once

#include <vector>

#include "bwca/core/types.hpp"

namespace bwca {

/// The root of an item in a union-find forest, whose paths it halves.
inline Index root_in(std::vector<Index>& parents, Index item) {
  while (parents[item] != item) item = parents[item] = parents[parents[item]];
  return item;
}

}  // namespace bwca
