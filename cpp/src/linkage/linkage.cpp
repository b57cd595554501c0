#include "bwca/linkage/linkage.hpp"

#include <algorithm>
#include <stdexcept>
#include <tuple>

#include "linkage/chain.hpp"

namespace bwca {
namespace hierarchy {
namespace {

/// Gives one height to merges whose computed heights differ only by rounding.
void level_ties(std::vector<NamedMerge>& merges) {
  const Index count = length(merges);
  std::vector<char> is_merged(count + 1);  // by name
  std::vector<char> is_computed(count);
  for (Index i = 0; i < count; ++i) {
    is_computed[i] = static_cast<char>(is_merged[merges[i].low] | is_merged[merges[i].high]);
    is_merged[merges[i].high] = 1;
  }
  std::vector<Index> order = iota(count);
  std::sort(order.begin(), order.end(),
            [&](Index a, Index b) { return merges[a].height < merges[b].height; });
  for (auto first = order.begin(); first != order.end();) {
    const double height = merges[*first].height;
    const auto end = std::find_if(
        first, order.end(), [&](Index i) { return merges[i].height > height * (1 + kRounding); });
    if (std::any_of(first, end, [&](Index i) { return is_computed[i]; })) {
      std::for_each(first, end, [&](Index i) { merges[i].height = height; });
    }
    first = end;
  }
}

/// Puts merges that are listed children first into the greedy order, and numbers their nodes.
Dendrogram number_nodes(const std::vector<NamedMerge>& merges) {
  const Index n = length(merges) + 1;
  // Height, names and position. Rounding may put a merge below its child, which it must follow.
  using Rank = std::tuple<double, Index, Index, Index>;
  std::vector<Rank> latest(n);  // by name
  std::vector<Rank> ranks(n - 1);
  for (Index i = 0; i < n - 1; ++i) {
    const auto [height, low, high] = merges[i];
    if (height == kInfinity) throw std::invalid_argument("a merge height overflows");
    ranks[i] = latest[high] = std::max({Rank{height, low, high, i}, latest[low], latest[high]});
    std::get<3>(ranks[i]) = i;
  }
  std::sort(ranks.begin(), ranks.end());

  Dendrogram tree;
  tree.merges.reserve(n - 1);
  std::vector<Index> nodes = iota(n);
  std::vector<Index> sizes(n, 1);
  for (const Rank& rank : ranks) {
    const NamedMerge& merge = merges[std::get<3>(rank)];
    const auto [left, right] = std::minmax(nodes[merge.low], nodes[merge.high]);
    tree.merges.push_back({left, right, std::get<0>(rank), sizes[merge.high] += sizes[merge.low]});
    nodes[merge.high] = n + length(tree.merges) - 1;
  }
  return tree;
}

}  // namespace

bool allows_ward(const DistanceSource& source) {
  const Coordinates* points = coordinates_of(source);
  return points == nullptr || points->metric == Metric::euclidean;
}

Dendrogram build_tree(const DistanceSource& source, Rule rule, Run& run) {
  if (rule.method == LinkageMethod::single) return number_nodes(merge_by_spanning(source, run));
  const bool is_ward = rule.method == LinkageMethod::ward;
  if (is_ward && !allows_ward(source)) {
    throw std::invalid_argument("ward needs the euclidean metric");
  }
  const Coordinates* points = coordinates_of(source);
  std::vector<NamedMerge> merges = is_ward && points != nullptr ? merge_by_centroids(*points, run)
                                                                : merge_by_rows(source, rule, run);
  if (rule.method != LinkageMethod::complete) level_ties(merges);
  return number_nodes(merges);
}

}  // namespace hierarchy

Dendrogram linkage(const DistanceSource& source, const LinkageOptions& options) {
  const auto rule = hierarchy::Rule::checked(options.method, options.alpha);
  hierarchy::require_symmetric(source);
  Run run(options);
  return hierarchy::build_tree(source, rule, run);
}

}  // namespace bwca
