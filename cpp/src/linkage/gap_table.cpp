#include "linkage/gap_table.hpp"

#include <algorithm>

#include "core/buffer.hpp"

namespace bwca::hierarchy {

GapTable::GapTable(const Distances& distances, Index capacity)
    : capacity_(capacity), values_(Buffer<double>(2 * capacity * capacity)), seen_(capacity) {
  const Index n = distances.n();
  for (Index point = 0; point < n; ++point) {
    const GapRow gaps = stored(point);
    for (double* ends : {gaps.least, gaps.most}) {
      std::fill(std::copy_n(distances.row(point), n, ends), ends + capacity, kInfinity);
    }
    gaps.most[point] = kInfinity;
  }
}

GapRow GapTable::row(Index node) {
  const GapRow gaps = stored(node);
  const Index seen = seen_[node];
  for (auto birth = births_.rbegin(); birth != births_.rend() && birth->time > seen; ++birth) {
    gaps.set(birth->node, stored(birth->node)[node]);
  }
  seen_[node] = time_;
  return gaps;
}

void GapTable::unite(Index node, Index a, Index b) {
  const GapRow first = row(a);
  const GapRow second = row(b);
  const GapRow both = stored(node);
  row_kernels().least(first.least, second.least, capacity_, both.least);
  row_kernels().greatest(first.most, second.most, capacity_, both.most);
  both.most[node] = kInfinity;
  seen_[node] = ++time_;
  births_.push_back({node, time_});
}

void GapTable::remove(Index node) {
  const auto found = std::find_if(births_.rbegin(), births_.rend(),
                                  [&](const Birth& birth) { return birth.node == node; });
  births_.erase(std::next(found).base());
}

}  // namespace bwca::hierarchy
