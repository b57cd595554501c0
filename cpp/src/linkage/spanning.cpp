#include <algorithm>
#include <utility>

#include "core/buffer.hpp"
#include "core/union_find.hpp"
#include "linkage/boruvka.hpp"
#include "linkage/chain.hpp"
#include "linkage/contacts.hpp"
#include "linkage/kernels.hpp"
#include "linkage/order.hpp"

namespace bwca::hierarchy {
namespace {

/// The order in which Prim's algorithm reaches the points.
Walk walk_by_prim(Columns& columns, Index n, Run& run) {
  const RowKernels& kernel = row_kernels();
  std::vector<Index> outside = iota(n);
  std::vector<double> sizes = unit_sizes(n);
  std::vector<double> gaps(sizes.size(), kInfinity);
  std::vector<double> row(sizes.size());
  columns.arrange(outside);
  Walk walk{{0}, {0}};
  walk.points.reserve(n);
  walk.gaps.reserve(n);
  for (Index held = n - 1, last = 0; held > 0; --held) {
    if (held % 64 == 0) run.report("Merging clusters", 1 - 1.0 * held * held / n / n);
    sizes[last] = 0;
    for_parts(length(sizes), columns.pair_work(), run, [&](Index first, Index count) {
      columns.read(last, first, count, sizes.data(), row.data());
      kernel.least(&gaps[first], &row[first], count, &gaps[first]);
    });
    if (is_worth_closing_up(held, length(sizes))) {
      const std::vector<Index> kept = keep_held_columns(sizes);
      outside = pick(outside, kept);
      gaps = pick(gaps, kept);
      gaps.resize(sizes.size());
      columns.arrange(outside);
    }
    const Lowest gap = kernel.lowest(gaps.data(), sizes.data(), length(sizes), -1);
    last = gap.column;
    walk.points.push_back(outside[last]);
    walk.gaps.push_back(gap.value);
  }
  return walk;
}

/// Orders the merges of three or more clusters that join at one height. A spanning tree cannot, as
/// it lacks most of the tied edges. By the tie rule the lowest name merges with the lowest that it
/// touches, and so on up: each cluster in turn takes in the groups of lower ones that it touches.
class TieBreaker {
 public:
  /// `boxed` are the coordinates if a tree of boxes pays, and otherwise null.
  TieBreaker(Columns& columns, const Coordinates* boxed, const Walk& walk, Run& run)
      : columns_(&columns),
        run_(&run),
        sizes_(unit_sizes(length(walk.points))),
        row_(sizes_.size()),
        owners_(walk.points.size()) {
    columns.arrange(walk.points);
    if (boxed != nullptr) contacts_.emplace(*boxed, walk, run);
  }

  void merge(std::vector<Stretch> group, double height, std::vector<NamedMerge>& merges) {
    const Index first = group.front().first;
    const Index end = group.back().end;
    std::sort(group.begin(), group.end(), [](auto& a, auto& b) { return a.name < b.name; });
    tops_ = iota(length(group));
    targets_.assign(group.size(), 0);
    // Copies of one point all touch, and a scan stops at the first.
    if (contacts_ && height > 0) {
      for (const auto& [later, earlier] : contacts_->among(group, height)) take_in(later, earlier);
    } else {
      scan(group, first, end, height);
    }
    for (Index i = 0; i + 1 < length(group); ++i) {
      // Only distances that differ from call to call can leave a cluster without a target.
      merges.push_back({height, group[i].name, group[std::max(targets_[i], i + 1)].name});
    }
  }

 private:
  /// Says whether the two were apart.
  bool take_in(Index later, Index earlier) {
    const Index top = root_in(tops_, earlier);
    if (top == later) return false;
    tops_[top] = targets_[top] = later;
    return true;
  }

  void scan(const std::vector<Stretch>& group, Index first, Index end, double height) {
    for (Index i = 0; i < length(group); ++i) {
      std::fill(owners_.begin() + group[i].first, owners_.begin() + group[i].end, i);
    }
    for (Index i = 1, apart = 1; i < length(group); ++i, ++apart) {
      const auto touch = [&](Index position) {
        if (owners_[position] < i && take_in(i, owners_[position])) --apart;
        return apart > 0;
      };
      for (Index point = group[i].first; point < group[i].end && apart > 0; ++point) {
        visit_within(point, first, group[i].first, height, touch);
        if (apart > 0) visit_within(point, group[i].end, end, height, touch);
      }
    }
  }

  /// Shows the positions in [first, end) within `height` of the point, until `visit` returns false.
  template <class Visitor>
  void visit_within(Index point, Index first, Index end, double height, const Visitor& visit) {
    constexpr Index kPart = 32 * kPanelWidth;
    while (first < end) {
      const Index begin = first / kPanelWidth * kPanelWidth;
      const Index last = std::min(end, begin + kPart);
      if (++reads_ % 64 == 0) run_->poll();
      columns_->read(point, begin, last - begin, sizes_.data(), row_.data());
      for (; first < last; ++first) {
        if (row_[first] <= height && !visit(first)) return;
      }
    }
  }

  Columns* columns_;
  Run* run_;
  std::vector<double> sizes_;
  std::vector<double> row_;
  std::vector<Index> owners_;   ///< per position, its cluster's place in the group
  std::vector<Index> tops_;     ///< a union-find forest over the group
  std::vector<Index> targets_;  ///< per cluster, the later one that takes it in
  std::optional<Contacts> contacts_;
  Index reads_ = 0;
};

}  // namespace

std::vector<NamedMerge> merge_by_spanning(const DistanceSource& source, Run& run) {
  const Index n = source.n_points();
  const auto columns = columns_of(source);
  const Coordinates* points = coordinates_of(source);
  // Boxes rule out fewer points with each dimension.
  const bool boxes_pay =
      points != nullptr && source.is_indexed() && n >= 400 * (Index{1} << points->dims);
  const Coordinates* boxed = boxes_pay ? points : nullptr;
  const Walk walk = boxes_pay ? walk_by_boruvka(*points, run) : walk_by_prim(*columns, n, run);
  const std::vector<Index> joints = rising_order(walk.gaps, run);

  const auto stretches = Buffer<Stretch>(n);  // right at the two ends of each cluster
  for (Index i = 0; i < n; ++i) stretches[i] = {i, i + 1, walk.points[i]};
  std::optional<TieBreaker> ties;
  std::vector<NamedMerge> merges;
  merges.reserve(n);
  std::vector<Stretch> group;
  for (Index next = 1; next < n;) {
    const Index soon = joints[std::min(next + kAhead, n - 1)];
    __builtin_prefetch(&walk.gaps[soon]);
    __builtin_prefetch(&stretches[soon - 1].end);
    __builtin_prefetch(&stretches[soon].name);
    const double height = walk.gaps[joints[next]];
    group = {stretches[joints[next] - 1]};
    Index name = group[0].name;
    for (; next < n && joints[next] == group.back().end && walk.gaps[joints[next]] == height;
         ++next) {
      group.push_back(stretches[joints[next]]);
      name = std::max(name, group.back().name);
    }
    if (group.size() == 2) {
      merges.push_back({height, std::min(group[0].name, group[1].name), name});
    } else {
      if (!ties) ties.emplace(*columns, boxed, walk, run);
      ties->merge(group, height, merges);
    }
    const Stretch whole{group.front().first, group.back().end, name};
    stretches[whole.first] = stretches[whole.end - 1] = whole;
  }
  return merges;
}

}  // namespace bwca::hierarchy
