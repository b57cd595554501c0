#include "distance/tree_queries.hpp"

#include "distance/box_tree.hpp"
#include "distance/pair_buffer.hpp"

namespace bwca {
namespace {

using LeafValues = std::array<double, BoxTree::kLeafSize>;

/// Each slot's raw distance from its nearest center so far. Padding holds -1, so it never matters.
class NearestBySlot {
 public:
  explicit NearestBySlot(const BoxTree& tree) : tree_(&tree), slots_(length(tree.positions())) {
    for (Index slot = 0; slot < length(tree.positions()); ++slot) {
      if (tree.positions()[slot] < 0) slots_.distances[slot] = -1;
    }
  }

  void offer(const BoxTree::Node& leaf, const Location& center, Index label) {
    alignas(64) LeafValues raw;
    tree_->measure(leaf, center, raw.data());
    kernels().relax(raw.data(), leaf.n_slots, label, &slots_.distances[leaf.first_slot],
                    &slots_.labels[leaf.first_slot]);
  }

  double operator[](Index slot) const { return slots_.distances[slot]; }

  [[nodiscard]] Nearest by_point(const Coordinates& coordinates, Index n_points) const {
    Nearest found(n_points);
    for (Index slot = 0; slot < length(slots_.labels); ++slot) {
      const Index point = tree_->positions()[slot];
      if (point < 0 || slots_.labels[slot] < 0) continue;
      found.labels[point] = slots_.labels[slot];
      found.distances[point] = slots_.distances[slot];
    }
    if (found.labels[0] >= 0) coordinates.finish(found.distances.data(), n_points);
    return found;
  }

 private:
  const BoxTree* tree_;
  Nearest slots_;
};

/// Passes down the tree only the centers that could be nearest to some point of a box.
class CenterFilter {
 public:
  CenterFilter(const Coordinates& coordinates, Indices points, Indices centers)
      : tree_(coordinates, points), nearest_(tree_) {
    for (const Index center : centers) centers_.push_back(locate(coordinates, center));
  }

  const NearestBySlot& search(Run& run, double work) {
    std::vector<Subtree> subtrees;
    descend(0, iota(length(centers_)), 0, &subtrees);
    run.parallel_for(length(subtrees), work,
                     [&](Index i) { descend(subtrees[i].node, subtrees[i].labels, 0, nullptr); });
    return nearest_;
  }

 private:
  static constexpr int kSharedDepth = 7;

  struct Subtree {
    Index node;
    std::vector<Index> labels;
  };

  void descend(Index node, const std::vector<Index>& labels, int depth,
               std::vector<Subtree>* later) {
    if (later != nullptr && depth == kSharedDepth) {
      later->push_back({node, labels});
      return;
    }
    double reach = kInfinity;
    for (const Index label : labels)
      reach = std::min(reach, tree_.most_distance(node, centers_[label]));
    std::vector<Index> kept;
    for (const Index label : labels) {
      if (tree_.least_distance(node, centers_[label]) <= reach) kept.push_back(label);
    }
    const BoxTree::Node& here = tree_.nodes()[node];
    if (here.is_leaf()) {
      for (const Index label : kept) nearest_.offer(here, centers_[label], label);
    } else {
      descend(node + 1, kept, depth + 1, later);
      descend(here.right, kept, depth + 1, later);
    }
  }

  BoxTree tree_;
  NearestBySlot nearest_;
  std::vector<Location> centers_;
};

class TreeSearch final : public RangeSearch {
 public:
  TreeSearch(const Coordinates& coordinates, Indices points, Span<double> radii, Indices sites)
      : coordinates_(&coordinates),
        tree_(coordinates, points),
        sites_(sites),
        radii_(tree_.positions().size(), -1),
        raw_limits_(tree_.nodes().size()) {
    for (Index slot = 0; slot < length(radii_); ++slot) {
      if (tree_.positions()[slot] >= 0) radii_[slot] = radii[tree_.positions()[slot]];
    }
    for (Index node = length(raw_limits_) - 1; node >= 0; --node) {
      const BoxTree::Node& here = tree_.nodes()[node];
      const auto first = radii_.begin() + here.first_slot;
      raw_limits_[node] =
          here.is_leaf() ? coordinates.raw_limit(*std::max_element(first, first + here.n_slots))
                         : std::max(raw_limits_[node + 1], raw_limits_[here.right]);
    }
  }

  [[nodiscard]] Index batch_size() const override {
    return batch_for(sites_.size(), length(radii_), 64);
  }

  void visit(Index first, Index count, const Visitor& visitor) const override {
    PairBuffer pairs(visitor);
    for (Index j = first; j < first + count; ++j)
      descend(0, locate(*coordinates_, sites_[j]), j, pairs);
    pairs.flush();
  }

 private:
  void descend(Index node, const Location& query, Index site, PairBuffer& pairs) const {
    if (tree_.least_distance(node, query) > raw_limits_[node]) return;
    const BoxTree::Node& here = tree_.nodes()[node];
    if (!here.is_leaf()) {
      descend(node + 1, query, site, pairs);
      descend(here.right, query, site, pairs);
      return;
    }
    alignas(64) LeafValues distances;
    tree_.measure(here, query, distances.data());
    coordinates_->finish(distances.data(), here.n_slots);
    pairs.add_column(distances.data(), &radii_[here.first_slot],
                     {&tree_.positions()[here.first_slot], here.n_slots}, site);
  }

  const Coordinates* coordinates_;
  BoxTree tree_;
  Indices sites_;
  std::vector<double> radii_;       // per slot
  std::vector<double> raw_limits_;  // per node
};

class TreeFrontier final : public Frontier {
 public:
  TreeFrontier(const Coordinates& coordinates, Indices points)
      : coordinates_(&coordinates),
        n_points_(points.size()),
        tree_(coordinates, points),
        nearest_(tree_),
        tops_(tree_.nodes().size()) {}

  void open(Index site) override { descend(0, locate(*coordinates_, site), n_open_++); }

  Farthest farthest() override {
    Farthest found{tops_[0].point, tops_[0].raw};
    if (n_open_ > 0) coordinates_->finish(&found.distance, 1);
    return found;
  }

  Nearest nearest() override { return nearest_.by_point(*coordinates_, n_points_); }

 private:
  /// A node's farthest point.
  struct Top {
    double raw = kInfinity;
    Index point = 0;
    Index slot = -1;

    bool operator<(const Top& other) const {
      return raw < other.raw || (raw == other.raw && point > other.point);
    }
  };

  void descend(Index node, const Location& center, Index label) {
    Top& top = tops_[node];
    if (tree_.least_distance(node, center) >= top.raw) return;
    const BoxTree::Node& here = tree_.nodes()[node];
    if (!here.is_leaf()) {
      descend(node + 1, center, label);
      descend(here.right, center, label);
      top = std::max(tops_[node + 1], tops_[here.right]);
      return;
    }
    nearest_.offer(here, center, label);
    if (top.slot >= 0 && nearest_[top.slot] == top.raw) return;
    top = {-1, 0, -1};
    for (Index slot = here.first_slot; slot < here.first_slot + here.n_slots; ++slot) {
      if (nearest_[slot] >= top.raw)
        top = std::max(top, {nearest_[slot], tree_.positions()[slot], slot});
    }
  }

  const Coordinates* coordinates_;
  Index n_points_;
  BoxTree tree_;
  NearestBySlot nearest_;
  std::vector<Top> tops_;
  Index n_open_ = 0;
};

}  // namespace

Nearest tree_nearest(const Coordinates& coordinates, Indices points, Indices centers, Run& run) {
  return CenterFilter(coordinates, points, centers)
      .search(run, 20.0 * (points.size() + centers.size()))
      .by_point(coordinates, points.size());
}

std::unique_ptr<RangeSearch> tree_search(const Coordinates& coordinates, Indices points,
                                         Span<double> radii, Indices sites) {
  return std::make_unique<TreeSearch>(coordinates, points, radii, sites);
}

std::unique_ptr<Frontier> tree_frontier(const Coordinates& coordinates, Indices points) {
  return std::make_unique<TreeFrontier>(coordinates, points);
}

}  // namespace bwca
