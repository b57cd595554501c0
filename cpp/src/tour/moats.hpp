#pragma once

#include <array>
#include <vector>

#include "tour/graph.hpp"

namespace bwca::tours {

/// The single-linkage clusters of the nodes, each with the width of the empty moat round it.
/// A far-off cluster's penalties must move together by about that width, which a subgradient, with
/// its few scattered entries, takes very many steps to bring about.
class Moats {
 public:
  /// From the edges of a lightest connected subgraph.
  Moats(const Graph& graph, std::vector<std::array<Index, 2>> edges);

  /// For each node, the sum over its clusters of their totals of `values`, weighted by moat.
  void spread(const std::vector<double>& values, std::vector<double>& out);

 private:
  Index parity_mask_;  // a split stop's two nodes move apart
  // Per cluster: the nodes first, and a parent after its children.
  std::vector<Index> parents_;
  std::vector<double> shares_;
  std::vector<std::array<double, 2>> sums_;
};

}  // namespace bwca::tours
