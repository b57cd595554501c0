#pragma once

#include <array>
#include <functional>
#include <vector>

#include "tour/graph.hpp"

namespace bwca::tours {

/// A lightest spanning tree of the nodes from 1 on, with the two lightest edges of node 0, when
/// each node's penalty is added to its edges. A tour is such a tree, so this gives a bound.
class OneTree {
 public:
  /// Reads every pair of nodes.
  OneTree(const Graph& graph, std::vector<Weight> penalties, Run& run);

  /// No tour weighs less.
  [[nodiscard]] Weight bound() const { return bound_; }
  [[nodiscard]] const std::vector<Weight>& penalties() const { return penalties_; }
  [[nodiscard]] std::vector<std::array<Index, 2>> edges() const;

  /// Per node, the `count` legs whose use would raise the bound least (Helsgaun's alpha-nearness).
  [[nodiscard]] Candidates candidates(Index count, Run& run) const;
  /// Per node, the other ends of the legs that a tour of at most this weight could use.
  [[nodiscard]] std::vector<std::vector<Index>> usable(Weight most, Run& run) const;

 private:
  /// Sees a node's edges to the `nodes_`: their weights, and what each would add to the bound.
  using RowVisitor = std::function<void(Index node, const Weight* weights, const Weight* rises)>;

  void span(Run& run);
  void attach_node_zero();
  void for_each_row(Run& run, const RowVisitor& visitor) const;

  const Graph* graph_;
  std::vector<Weight> penalties_;
  // By place in the order of joining, in which node 0 is last.
  std::vector<Index> nodes_;
  std::vector<Index> parents_;  // places; the first is its own
  std::vector<Weight> links_;   // to the parent; for node 0, its heavier edge
  Index nearest_to_zero_ = 0;
  Weight bound_ = 0;
};

}  // namespace bwca::tours
