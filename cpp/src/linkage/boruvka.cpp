#include "linkage/boruvka.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "distance/box_tree.hpp"

namespace bwca::hierarchy {
namespace {

struct Edge {
  double length = 0;  ///< raw
  Index from = -1;
  Index to = -1;
};

/// In each round every part of the forest takes its shortest way out. Points go by their slots.
class Forest {
 public:
  Forest(const Coordinates& coordinates, Run& run)
      : coordinates_(&coordinates),
        run_(&run),
        tree_(coordinates, iota(coordinates.n_points), run, kLeafSize),
        points_(tree_.positions()),
        parents_(iota(points_.size())),
        parts_(points_.size(), kNone),
        node_parts_(tree_.nodes().size()),
        exits_(points_.size()),
        shortest_(points_.size()) {}

  std::vector<Edge> span() {
    const Index n = coordinates_->n_points;
    std::vector<Edge> edges;
    while (length(edges) < n - 1) {
      run_->report("Merging clusters", 1.0 * length(edges) / n);
      name_parts();
      keep_exits_that_still_leave();
      tree_.for_each_leaf(*run_, [&](Index leaf) { find_exits(tree_.nodes()[leaf]); });
      take_shortest_exits(edges);
    }
    return edges;
  }

 private:
  static constexpr Index kLeafSize = 32;
  static constexpr Index kNone = -1;  // the part of padding, and of a node that holds several

  void name_parts() {
    for (Index slot = 0; slot < points_.size(); ++slot) {
      if (points_[slot] >= 0) parts_[slot] = root_in(parents_, slot);
      shortest_[slot].store(kInfinity, std::memory_order_relaxed);
    }
    for (Index node = length(node_parts_) - 1; node >= 0; --node) {
      const BoxTree::Node& here = tree_.nodes()[node];
      const auto first = parts_.begin() + here.first_slot;
      const Index part = here.is_leaf() ? *first : node_parts_[node + 1];
      const auto agrees = [part](Index other) { return other == part || other == kNone; };
      const bool is_whole = here.is_leaf() ? std::all_of(first, first + here.n_slots, agrees)
                                           : node_parts_[here.right] == part;
      node_parts_[node] = is_whole ? part : kNone;
    }
  }

  void keep_exits_that_still_leave() {
    for (Index slot = 0; slot < points_.size(); ++slot) {
      Edge& exit = exits_[slot];
      if (exit.to >= 0 && parts_[exit.to] == parts_[slot]) exit.to = -1;
      if (exit.to >= 0) offer(exit);
    }
  }

  void offer(const Edge& exit) {
    std::atomic<double>& shortest = shortest_[parts_[exit.from]];
    for (double known = shortest; exit.length < known;) {
      if (shortest.compare_exchange_weak(known, exit.length)) return;
    }
  }

  void find_exits(const BoxTree::Node& leaf) {
    run_->poll();
    std::pair<Index, Location> last{kNone, {}};
    for (Index slot = leaf.first_slot; slot < leaf.first_slot + leaf.n_slots; ++slot) {
      if (parts_[slot] == kNone) continue;
      const double to_beat = shortest_[parts_[slot]];
      Edge& exit = exits_[slot];
      if (exit.length >= to_beat) continue;
      const std::pair here{parts_[slot], locate(*coordinates_, points_[slot])};
      if (std::exchange(last, here) == here) continue;  // a copy can do no better
      exit = {to_beat, slot, -1};
      shorten(exit, 0, here.second);
      if (exit.to >= 0) offer(exit);
    }
  }

  void shorten(Edge& exit, Index node, const Location& query) const {
    const Index own = parts_[exit.from];
    if (node_parts_[node] == own) return;
    const BoxTree::Node& here = tree_.nodes()[node];
    if (!here.is_leaf()) {
      std::pair near{tree_.least_distance(node + 1, query), node + 1};
      std::pair far{tree_.least_distance(here.right, query), here.right};
      if (far < near) std::swap(near, far);
      if (near.first < exit.length) shorten(exit, near.second, query);
      if (far.first < exit.length) shorten(exit, far.second, query);
      return;
    }
    alignas(64) BoxTree::LeafValues distances;
    tree_.measure(here, query, distances.data());
    for (Index i = 0, slot = here.first_slot; i < here.n_slots; ++i, ++slot) {
      if (distances[i] < exit.length && parts_[slot] != own && parts_[slot] != kNone)
        exit = {distances[i], exit.from, slot};
    }
  }

  /// With one edge from each part, a cycle has equal edges only, so any of them may be left out.
  void take_shortest_exits(std::vector<Edge>& edges) {
    for (const Edge& exit : exits_) {
      if (exit.to < 0 || exit.length != shortest_[parts_[exit.from]]) continue;
      shortest_[parts_[exit.from]].store(-1, std::memory_order_relaxed);
      const Index from = root_in(parents_, exit.from);
      const Index to = root_in(parents_, exit.to);
      if (from == to) continue;
      parents_[from] = to;
      edges.push_back({exit.length, points_[exit.from], points_[exit.to]});
    }
  }

  const Coordinates* coordinates_;
  Run* run_;
  BoxTree tree_;
  Indices points_;
  std::vector<Index> parents_;
  std::vector<Index> parts_;  // as at the start of the round
  std::vector<Index> node_parts_;
  std::vector<Edge> exits_;  // per slot: its shortest, or without an end a bound on that length
  std::vector<std::atomic<double>> shortest_;  // per part
};

}  // namespace

Walk walk_by_boruvka(const Coordinates& coordinates, Run& run) {
  const Index n = coordinates.n_points;
  std::vector<Edge> edges = Forest(coordinates, run).span();
  std::sort(edges.begin(), edges.end(), [](auto& a, auto& b) { return a.length < b.length; });

  // Each cluster is a linked list that starts at its lowest point, which is its root.
  std::vector<Index> parents = iota(n);
  std::vector<Index> lasts = parents;
  std::vector<Index> nexts(n, -1);
  std::vector<double> gaps(round_up(n, kLanes));
  for (const Edge& edge : edges) {
    Index low = root_in(parents, edge.from);
    Index high = root_in(parents, edge.to);
    if (high < low) std::swap(low, high);
    parents[high] = low;
    nexts[std::exchange(lasts[low], lasts[high])] = high;
    gaps[high] = edge.length;
  }
  coordinates.finish(gaps.data(), length(gaps));
  Walk walk;
  for (Index point = 0; point >= 0; point = nexts[point]) walk.points.push_back(point);
  walk.gaps = pick(gaps, walk.points);
  return walk;
}

}  // namespace bwca::hierarchy
