#include <algorithm>
#include <utility>

#include "linkage/boruvka.hpp"
#include "linkage/chain.hpp"
#include "linkage/kernels.hpp"

namespace bwca::hierarchy {
namespace {

/// Whether a tree of boxes pays. It rules out fewer points with each dimension.
bool has_boxes(const DistanceSource& source) {
  const Coordinates* points = coordinates_of(source);
  return points != nullptr && source.is_indexed() &&
         points->n_points >= 400 * (Index{1} << points->dims);
}

/// The order in which Prim's algorithm reaches the points.
Walk walk_by_prim(Columns& columns, Index n, Run& run) {
  const RowKernels& kernel = row_kernels();
  std::vector<Index> outside = iota(n);
  std::vector<double> sizes = unit_sizes(n);
  std::vector<double> gaps(sizes.size(), kInfinity);
  std::vector<double> row(sizes.size());
  columns.arrange(outside);
  Walk walk{{0}, {0}};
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
    const Lowest gap = kernel.lowest(gaps.data(), sizes.data(), length(sizes));
    last = gap.column;
    walk.points.push_back(outside[last]);
    walk.gaps.push_back(gap.value);
  }
  return walk;
}

/// A cluster, as positions in the walk.
struct Stretch {
  Index first;
  Index end;
  Index name;
};

/// Finds the pairs within a height among positions [first, end) of a walk. Of points that
/// coincide, the first stands for all.
class Neighbours {
 public:
  Neighbours(const DistanceSource& source, const Walk& walk, Index first, Index end, double height,
             Run& run) {
    for (Index position = first; position < end; ++position) {
      if (position == first || walk.gaps[position] > 0) positions_.push_back(position);
    }
    points_ = pick(walk.points, positions_);
    radii_.assign(points_.size(), height);
    search_ = source.within(points_, radii_, points_, run);
  }

  template <class Visitor>
  void visit(Index position, const Visitor& visitor) const {
    const Index site = position_in(positions_, position);
    if (site < 0) return;
    search_->visit(site, 1, [&](const Pairs& pairs) {
      for (Index at = 0; at < pairs.count; ++at) visitor(positions_[pairs.points[at]]);
    });
  }

 private:
  std::vector<Index> positions_;
  std::vector<Index> points_;
  std::vector<double> radii_;
  std::unique_ptr<RangeSearch> search_;
};

/// Orders the merges of three or more clusters that join at one height. A spanning tree cannot, as
/// it lacks most of the tied edges. By the tie rule the lowest name merges with the lowest that it
/// touches, and so on up: each cluster in turn takes in the groups of lower ones that it touches.
class TieBreaker {
 public:
  TieBreaker(const DistanceSource& source, Columns& columns, const Walk& walk, Run& run)
      : source_(&source),
        columns_(&columns),
        walk_(&walk),
        run_(&run),
        sizes_(unit_sizes(length(walk.points))),
        row_(sizes_.size()),
        owners_(walk.points.size()) {
    columns.arrange(walk.points);
  }

  void merge(std::vector<Stretch> group, double height, std::vector<NamedMerge>& merges) {
    const Index first = group.front().first;
    const Index end = group.back().end;
    std::optional<Neighbours> neighbours;
    if (height > 0 && is_worth_an_index(group))
      neighbours.emplace(*source_, *walk_, first, end, height, *run_);
    std::sort(group.begin(), group.end(), [](auto& a, auto& b) { return a.name < b.name; });
    for (Index i = 0; i < length(group); ++i) {
      std::fill(owners_.begin() + group[i].first, owners_.begin() + group[i].end, i);
    }
    tops_ = iota(length(group));
    std::vector<Index> targets(group.size());
    for (Index i = 1, apart = 1; i < length(group); ++i, ++apart) {
      const auto take_in = [&](Index position) {
        const Index top = owners_[position] < i ? root_in(tops_, owners_[position]) : i;
        if (top == i) return true;
        tops_[top] = targets[top] = i;
        return --apart > 0;
      };
      for (Index point = group[i].first; point < group[i].end && apart > 0; ++point) {
        if (++reads_ % 64 == 0) run_->poll();
        if (neighbours) {
          neighbours->visit(point, take_in);
          continue;
        }
        visit_within(point, first, group[i].first, height, take_in);
        if (apart > 0) visit_within(point, group[i].end, end, height, take_in);
      }
    }
    for (Index i = 0; i + 1 < length(group); ++i) {
      // Only distances that differ from call to call can leave a cluster without a target.
      merges.push_back({height, group[i].name, group[std::max(targets[i], i + 1)].name});
    }
  }

 private:
  /// Without one, each point reads its distances to all other clusters.
  [[nodiscard]] bool is_worth_an_index(const std::vector<Stretch>& group) const {
    constexpr Index kFewPoints = 1000;
    Index largest = 0;
    for (const Stretch& cluster : group) largest = std::max(largest, cluster.end - cluster.first);
    return group.back().end - group.front().first - largest > kFewPoints && has_boxes(*source_);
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

  const DistanceSource* source_;
  Columns* columns_;
  const Walk* walk_;
  Run* run_;
  std::vector<double> sizes_;
  std::vector<double> row_;
  std::vector<Index> owners_;  ///< per position, its cluster's place in the group
  std::vector<Index> tops_;    ///< a union-find forest over the group
  Index reads_ = 0;
};

}  // namespace

std::vector<NamedMerge> merge_by_spanning(const DistanceSource& source, Run& run) {
  const Index n = source.n_points();
  const auto columns = columns_of(source);
  const Walk walk = has_boxes(source) ? walk_by_boruvka(*coordinates_of(source), run)
                                      : walk_by_prim(*columns, n, run);
  std::vector<Index> joints = iota(n);
  std::stable_sort(joints.begin(), joints.end(),
                   [&](Index a, Index b) { return walk.gaps[a] < walk.gaps[b]; });

  std::vector<Stretch> stretches(n);  // right at the two ends of each cluster
  for (Index i = 0; i < n; ++i) stretches[i] = {i, i + 1, walk.points[i]};
  std::optional<TieBreaker> ties;
  std::vector<NamedMerge> merges;
  std::vector<Stretch> group;
  for (Index next = 1; next < n;) {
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
      if (!ties) ties.emplace(source, *columns, walk, run);
      ties->merge(group, height, merges);
    }
    const Stretch whole{group.front().first, group.back().end, name};
    stretches[whole.first] = stretches[whole.end - 1] = whole;
  }
  return merges;
}

}  // namespace bwca::hierarchy
