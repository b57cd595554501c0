#pragma once

#include <vector>

#include "stability/target.hpp"

namespace bwca::stability {

/// Nodes that share out the plans of one that is not settled, the most promising last.
std::vector<Node> branch(const Node& node, const Target& target, Trial& trial);

/// A plan of the node: the known centers where it allows them, and greedy choices elsewhere.
std::vector<Index> complete(const Node& node, Trial& trial);

}  // namespace bwca::stability
