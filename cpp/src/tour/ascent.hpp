#pragma once

#include <array>
#include <vector>

#include "distance/node_heap.hpp"
#include "tour/graph.hpp"
#include "tour/moats.hpp"

namespace bwca::tours {

/// Held and Karp's search for the penalties that give the highest bound, on a few edges for speed.
/// What it reaches is no bound until a OneTree of all the edges confirms it.
class Ascent {
 public:
  /// `tree` is a lightest one without penalties.
  Ascent(const Graph& graph, const std::vector<std::array<Index, 2>>& tree);

  /// The edges must come to include a tour, or the ascent has no top.
  void add(Index a, Index b);

  /// Moves the penalties uphill, given the weight of a tour, and says how high they reach.
  double climb(std::vector<Weight>& penalties, Weight tour, Run& run);

 private:
  struct Edge {
    Index node;
    double weight;
  };

  /// The bound on these edges. Sets `excess_` to each node's degree less 2.
  double evaluate(const std::vector<double>& penalties);

  const Graph* graph_;
  std::vector<std::vector<Edge>> edges_;
  Moats moats_;
  NodeHeap heap_;
  std::vector<double> keys_;
  std::vector<Index> parents_;
  std::vector<double> excess_;
};

}  // namespace bwca::tours
