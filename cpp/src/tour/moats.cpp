#include "tour/moats.hpp"

#include <algorithm>
#include <cmath>

#include "core/union_find.hpp"

namespace bwca::tours {

Moats::Moats(const Graph& graph, std::vector<std::array<Index, 2>> edges)
    : parity_mask_(graph.is_split() ? 1 : 0),
      parents_(iota(2 * graph.size() - 1)),
      shares_(parents_.size()) {
  const Index n = graph.size();
  const auto height_of = [&](const std::array<Index, 2>& edge) {
    return std::max<Weight>(graph.weight(edge[0], edge[1]), 0);
  };
  std::stable_sort(edges.begin(), edges.end(),
                   [&](const auto& a, const auto& b) { return height_of(a) < height_of(b); });
  std::vector<Index> tops = parents_;
  std::vector<double> heights(parents_.size());
  std::vector<double> sizes(n, 1);
  double total = 1;
  for (const auto& edge : edges) {
    const std::array<Index, 2> parts{root_in(tops, edge[0]), root_in(tops, edge[1])};
    if (parts[0] == parts[1]) continue;
    const Index whole = length(sizes);
    sizes.push_back(sizes[parts[0]] + sizes[parts[1]]);
    total += heights[whole] = height_of(edge);
    for (const Index part : parts) {
      parents_[part] = tops[part] = whole;
      shares_[part] = (heights[whole] - heights[part]) / std::sqrt(sizes[part]);
    }
  }
  // Nodes with no moat must move too.
  for (Index node = 0; node < n; ++node) shares_[node] += total / n;
}

void Moats::spread(const std::vector<double>& values, std::vector<double>& out) {
  const Index root = length(parents_) - 1;
  sums_.assign(root + 1, {});
  for (Index node = 0; node < length(values); ++node) {
    sums_[node][node & parity_mask_] = values[node];
  }
  for (Index part = 0; part < root; ++part) {
    for (const Index side : {0, 1}) sums_[parents_[part]][side] += sums_[part][side];
  }
  sums_[root] = {};
  for (Index part = root - 1; part >= 0; --part) {
    for (const Index side : {0, 1}) {
      sums_[part][side] = sums_[parents_[part]][side] + shares_[part] * sums_[part][side];
    }
  }
  for (Index node = 0; node < length(values); ++node) out[node] = sums_[node][node & parity_mask_];
}

}  // namespace bwca::tours
