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

/// Merges by height come from all over the data, so loops over them ask for memory this far ahead.
inline constexpr Index kAhead = 16;

/// From Borůvka's spanning tree, in about O(n log n) time in few dimensions. Among tied edges the
/// choice may depend on the threads, but the clusters at each height do not.
Walk walk_by_boruvka(const Coordinates& coordinates, Run& run);

}  // namespace bwca::hierarchy
