#pragma once

#include <cstdint>
#include <vector>

#include "linkage/gap_table.hpp"

namespace bwca::hierarchy {

/// The greedy tree of a min-max family, kept up to date as alpha moves. A node keeps its number for
/// as long as its set of points is a cluster, however the merges inside it change.
class MovingTree {
 public:
  /// What a repair did.
  struct Changes {
    std::vector<Index> added;    ///< nodes for new sets of points, children first
    std::vector<Index> rewired;  ///< those, and old sets that were merged afresh
    std::vector<Index> removed;  ///< numbers that are free again
  };

  /// Starts from a greedy tree, all of whose merged nodes count as added.
  MovingTree(const Distances& distances, const Dendrogram& tree);

  /// Makes this the greedy tree under `rule`. Of any two nodes that are closer to each other than
  /// to their siblings, one must be among the suspects.
  void repair(Rule rule, Indices suspects);

  [[nodiscard]] const Changes& changes() const { return changes_; }
  [[nodiscard]] const Nodes& nodes() const { return nodes_; }
  [[nodiscard]] Index capacity() const { return length(nodes_); }
  [[nodiscard]] Index root() const { return merges_.back(); }
  [[nodiscard]] Index parent(Index node) const { return parents_[node]; }
  [[nodiscard]] Index sibling(Index node) const {
    return nodes_[parents_[node]].left + nodes_[parents_[node]].right - node;
  }
  GapRow gaps_from(Index node) { return gaps_.row(node); }

  /// Per node, the gap to its sibling. It is negative for the root and for free numbers.
  GapRow sibling_gaps() { return {sibling_least_.data(), sibling_most_.data()}; }

  /// What breaks a tie between pairs of nodes: the lower goes first.
  [[nodiscard]] Index tie_rank(Index a, Index b) const {
    return std::min(names_[a], names_[b]) * n_ + std::max(names_[a], names_[b]);
  }

 private:
  /// A merge that is, or might be.
  struct Pair {
    double value;
    Gap gap;
    Index a;
    Index b;
  };

  enum Flag : std::uint8_t {
    kMade = 1,    ///< it has been formed in this repair
    kNew = 2,     ///< and its number stood for something else before
    kUnsure = 4,  ///< its old merge says nothing about its nearest neighbour
  };

  [[nodiscard]] Pair old_merge(Index node) const {
    return {values_[node],
            {inner_least_[node], inner_most_[node]},
            nodes_[node].left,
            nodes_[node].right};
  }
  [[nodiscard]] bool goes_first(const Pair& x, const Pair& y) const;
  [[nodiscard]] bool is_live(Index node) const { return places_[node] >= 0; }

  void sort_merges();
  void replay(Index node);
  void merge_afresh(Pair pair);
  void finish_merge(Index node, Index a, Index b);
  Index free_number();
  void link(Index node, Index a, Index b, Gap gap);
  void doubt(Index node);
  Pair nearest_to(Index node);
  void find_first_loose();

  Index n_;
  Rule rule_{LinkageMethod::minmax_mix};
  Nodes nodes_;
  GapTable gaps_;
  std::vector<Index> merges_;  ///< the merged nodes, in the greedy order
  std::vector<Index> free_;
  Changes changes_;

  // Per node.
  std::vector<Index> parents_;
  std::vector<Index> names_;
  std::vector<std::uint64_t> fingerprints_;  ///< the sum of a random number for each point
  std::vector<double> inner_least_, inner_most_, values_;  ///< between its children
  std::vector<double> sibling_least_, sibling_most_;

  // During a repair.
  std::vector<Index> old_merges_;
  std::vector<std::uint8_t> flags_;
  std::vector<Index> live_;    ///< the clusters so far
  std::vector<Index> places_;  ///< per node, its place in that list or -1
  std::vector<Pair> loose_;    ///< each unsure live cluster with its nearest, lowest pair first
  std::vector<double> live_least_, live_most_, live_values_;
};

}  // namespace bwca::hierarchy
