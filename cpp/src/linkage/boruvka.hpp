#pragma once

#include <vector>

#include "distance/coordinates.hpp"

namespace bwca::hierarchy {

/// An order of the points in which every cluster of single linkage is a stretch. gaps[i] is the
/// height at which points[i] joins points[i - 1].
struct Walk {
  std::vector<Index> points;
  std::vector<double> gaps;
};

/// A cluster, as positions in the walk.
struct Stretch {
  Index first;
  Index end;
  Index name;
};

/// The root of an item in a union-find forest, whose paths it halves.
inline Index root_in(std::vector<Index>& parents, Index item) {
  while (parents[item] != item) item = parents[item] = parents[parents[item]];
  return item;
}

/// From Borůvka's spanning tree, in about O(n log n) time in few dimensions. Among tied edges the
/// choice may depend on the threads, but the clusters at each height do not.
Walk walk_by_boruvka(const Coordinates& coordinates, Run& run);

}  // namespace bwca::hierarchy
