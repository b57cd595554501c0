#pragma once

#include <vector>

#include "linkage/judge.hpp"

namespace bwca::hierarchy {

/// The gaps between all nodes of a tree whose nodes come and go. Nodes that share a point are at an
/// infinite greatest distance. A new node writes its row alone; the others copy from it when used.
class GapTable {
 public:
  /// `capacity` is a multiple of kLanes.
  GapTable(const Distances& distances, Index capacity);

  GapRow row(Index node);

  /// Makes `node` the union of a and b.
  void unite(Index node, Index a, Index b);

  void remove(Index node);

 private:
  struct Birth {
    Index node;
    Index time;
  };

  [[nodiscard]] GapRow stored(Index node) const {
    return {&values_[2 * node * capacity_], &values_[(2 * node + 1) * capacity_]};
  }

  Index capacity_;
  Buffer<double> values_;
  std::vector<Birth> births_;  ///< of the merged nodes, oldest first
  std::vector<Index> seen_;    ///< per node, the time of the last birth that its row reflects
  Index time_ = 0;
};

}  // namespace bwca::hierarchy
