#pragma once

#include <vector>

#include "stability/node.hpp"

namespace bwca::stability {

/// The cluster in question.
struct Target {
  Target() = default;
  Target(const RivalProblem& problem, Indices points, double allowed);

  std::vector<Index> members;
  std::vector<char> is_member;
  double allowance = 0;
  Index region = 0;  ///< of most of its points

  struct Host {
    Index group = -1;
    double harm = kInfinity;  ///< the most by which its center's points can differ from the cluster
  };

  /// Of the groups with exactly one center, the one that is surest to keep the cluster.
  [[nodiscard]] Host host(const Node& node, const Survey& survey, Trial& trial) const;
};

}  // namespace bwca::stability
