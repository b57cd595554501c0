#pragma once

#include <optional>
#include <vector>

#include "resilient/threshold_graph.hpp"

// k-center at one guess of the radius. Centers are vertices of the graph.
namespace bwca::resilient {

/// What a center-capturing vertex claims when it becomes a center.
enum class Marking : std::uint8_t {
  plain,   ///< everything within two hops
  robust,  ///< only what shares an in-neighbour with it, as Balcan and White propose
};

struct HopCover {
  std::vector<Index> centers;
  Index rounds = 0;  ///< of set cover: each vertex is within 5 (rounds + 1) hops of a center
};

/// Vishwanathan's algorithm. It finds at most k centers, or nothing, which proves that no k
/// vertices have arcs to all.
std::optional<HopCover> vishwanathan(const ThresholdGraph& graph, Index k, Marking marking,
                                     Run& run);

/// Per vertex, the position of the center with the fewest hops to it, and the nearest of those.
/// Each vertex must have a path from a center.
std::vector<Index> label_by_hops(const ThresholdGraph& graph, Indices centers, Run& run);

/// The algorithm of Balcan, Haghtalab and White: k centers with arcs to all vertices, or nothing.
/// It succeeds at the optimal radius of a 2-resilient instance.
std::optional<std::vector<Index>> cover_by_components(const ThresholdGraph& graph, Index k,
                                                      Run& run);

}  // namespace bwca::resilient
