#include "bwca/linkage/prune.hpp"

#include <algorithm>
#include <mutex>
#include <stdexcept>

#include "bwca/core/memory.hpp"
#include "linkage/columns.hpp"
#include "linkage/kernels.hpp"
#include "linkage/objective.hpp"
#include "linkage/pruner.hpp"

namespace bwca {
namespace hierarchy {
namespace {

/// The nodes that a pruning into k clusters can reach, as groups that are numbered parents first.
struct Crown {
  Crown(const Nodes& nodes, Index k)
      : group_of_node(nodes.size(), -1), group_of_point(nodes.back().size) {
    std::vector<Index> members{length(nodes) - 1};
    std::vector<Index> depths{0};
    for (Index group = 0; group < length(members); ++group) {
      const Node& node = nodes[members[group]];
      group_of_node[members[group]] = group;
      if (node.is_point() || depths[group] == k - 1) {
        for_points(nodes, members[group], [&](Index point) { group_of_point[point] = group; });
        continue;
      }
      members.insert(members.end(), {node.left, node.right});
      depths.insert(depths.end(), 2, depths[group] + 1);
      parents.insert(parents.end(), 2, group);
    }
  }

  [[nodiscard]] Index size() const { return length(parents); }

  /// Calls `unite(parent, left, right)`, children first.
  template <class Unite>
  void climb(const Unite& unite) const {
    for (Index right = size() - 1; right > 0; right -= 2) unite(parents[right], right - 1, right);
  }

  std::vector<Index> parents{-1};
  std::vector<Index> group_of_node;
  std::vector<Index> group_of_point;  ///< the lowest that holds it
};

/// A norm of a group's distances from its center, and that center if it is one of the points.
using Spread = std::pair<double, Index>;

/// Tries every point as the center of each group that holds it, a few points at a time.
std::vector<Spread> spreads_around_points(const Crown& crown, const DistanceSource& source,
                                          double power, Run& run) {
  constexpr Index kCenters = 128;
  constexpr Index kTile = 128;
  const std::vector<Index> points = iota(source.n_points());
  const Index n = length(points);
  const auto norm = row_kernels().norm;
  std::vector<Spread> spreads(crown.size(), {kInfinity, n});
  std::mutex lock;
  const auto try_centers = [&](Index first, Index count) {
    run.report("Pruning", 1.0 * first / n);
    std::vector<Index> centers(&points[first], &points[first] + count);
    centers.resize(round_up(count, kLanes), first);
    const Index width = length(centers);
    std::vector<double> norms(crown.size() * width);
    const Buffer<double> tile(kTile * width);
    for (Index begin = 0; begin < n; begin += kTile) {
      const Indices some = Indices(points).slice(begin, kTile);
      source.block(centers, some, tile.data());
      for (Index i = 0; i < some.size(); ++i) {
        double* totals = &norms[crown.group_of_point[some[i]] * width];
        norm(totals, &tile[i * width], power, width, totals);
      }
    }
    crown.climb([&](Index parent, Index left, Index right) {
      norm(&norms[left * width], &norms[right * width], power, width, &norms[parent * width]);
    });
    const std::lock_guard guard(lock);
    for (Index i = 0; i < count; ++i) {
      if (!(norms[i] < kInfinity))
        throw std::invalid_argument("a distance or the cost is infinite");
      for (Index group = crown.group_of_point[first + i]; group >= 0;
           group = crown.parents[group]) {
        spreads[group] = std::min(spreads[group], {norms[group * width + i], first + i});
      }
    }
  };
  run.parallel_chunks(n, kCenters, source.pair_work() * n * n, try_centers);
  return spreads;
}

/// Centroids and sums of squares, in the coordinates' own scale.
class Moments {
 public:
  Moments(const Crown& crown, const Coordinates& points)
      : points_(&points),
        dims_(points.dims),
        sizes_(crown.size()),
        squares_(crown.size()),
        row_(dims_) {
    require_memory(8.0 * crown.size() * dims_, "this pruning", "ask for fewer clusters");
    centroids_.resize(crown.size() * dims_);
    for (Index point = 0; point < points.n_points; ++point) {
      absorb(crown.group_of_point[point], load(point), 1, 0);
    }
    crown.climb([&](Index parent, Index left, Index right) {
      for (const Index child : {left, right}) {
        absorb(parent, &centroids_[child * dims_], sizes_[child], squares_[child]);
      }
    });
  }

  [[nodiscard]] std::vector<Spread> spreads() const {
    std::vector<Spread> found;
    found.reserve(squares_.size());
    for (const double sum : squares_) found.emplace_back(std::sqrt(sum) / points_->scale, -1);
    return found;
  }

  /// Fills in the centroids of the clusters' groups, and the members nearest to them.
  void describe(Indices groups, Pruning& pruning) {
    std::vector<double> nearest(groups.size(), kInfinity);
    for (Index point = 0; point < points_->n_points; ++point) {
      const Index cluster = pruning.labels[point];
      const double squares = squares_to(groups[cluster], load(point));
      if (squares >= nearest[cluster]) continue;
      nearest[cluster] = squares;
      pruning.centers[cluster] = point;
    }
    for (const Index group : groups) {
      for (Index axis = 0; axis < dims_; ++axis) {
        pruning.centroids.push_back(centroids_[group * dims_ + axis] / points_->scale);
      }
    }
  }

 private:
  const double* load(Index point) {
    points_->load({&point, 1}, row_.data(), dims_, 1);
    return row_.data();
  }

  [[nodiscard]] double squares_to(Index group, const double* position) const {
    using Vector = Eigen::Map<const Eigen::VectorXd>;
    return (Vector(position, dims_) - Vector(&centroids_[group * dims_], dims_)).squaredNorm();
  }

  void absorb(Index group, const double* centroid, double size, double squares) {
    const double share = size / (size + sizes_[group]);
    squares_[group] += squares + share * sizes_[group] * squares_to(group, centroid);
    sizes_[group] += size;
    double* own = &centroids_[group * dims_];
    for (Index axis = 0; axis < dims_; ++axis) own[axis] += share * (centroid[axis] - own[axis]);
  }

  const Coordinates* points_;
  Index dims_;
  std::vector<double> sizes_;
  std::vector<double> squares_;
  std::vector<double> centroids_;
  std::vector<double> row_;
};

Pruning best_pruning(const Nodes& nodes, Index k, Pruner pruner, Run& run) {
  const Index root = length(nodes) - 1;
  pruner.solve(root, run);
  Pruning pruning;
  pruning.nodes = pruner.clusters(root);
  pruning.labels.resize(nodes[root].size);
  for (Index cluster = 0; cluster < k; ++cluster) {
    pruning.costs.push_back(pruner.cost(root, cluster + 1));
    for_points(nodes, pruning.nodes[cluster],
               [&](Index point) { pruning.labels[point] = cluster; });
  }
  return pruning;
}

Pruning prune_by_labels(const Nodes& nodes, const Classes& classes, PruneObjective objective,
                        Index k, Run& run) {
  const Index n_matched = classes.n_matched(objective);
  const Crown crown(nodes, k);
  const Index n = nodes.back().size;
  Census census(crown.size(), classes.count);
  for (Index i = 0; i < n; ++i) census.add(crown.group_of_point[i], classes.of_point[i]);
  crown.climb([&](Index parent, Index left, Index right) { census.unite(parent, left, right); });
  const auto cost = [&](Index node, Index matched) {
    return census.misplaced(crown.group_of_node[node], matched, objective);
  };
  Pruning pruning = best_pruning(nodes, k, {nodes, k, n_matched, false, cost}, run);
  for (double& misplaced : pruning.costs) misplaced /= n;
  return pruning;
}

Pruning prune_by_distances(const Nodes& nodes, const DistanceSource& source, Objective objective,
                           Index k, Run& run) {
  const Crown crown(nodes, k);
  std::optional<Moments> moments;
  if (objective.kind() == PruneObjective::means) moments.emplace(crown, *coordinates_of(source));
  const std::vector<Spread> spreads =
      moments ? moments->spreads()
              : spreads_around_points(crown, source, objective.norm_power(), run);
  objective.set_scale(spreads[0].first);
  const auto cost = [&](Index node, Index /*matched*/) {
    return objective.cost_of_norm(spreads[crown.group_of_node[node]].first);
  };
  Pruning pruning = best_pruning(nodes, k, {nodes, k, 0, objective.takes_largest(), cost}, run);
  for (double& value : pruning.costs) value = objective.unscaled(value);
  const std::vector<Index> groups = pick(crown.group_of_node, pruning.nodes);
  for (const Index group : groups) pruning.centers.push_back(spreads[group].second);
  if (moments) moments->describe(groups, pruning);
  return pruning;
}

void require_same_points(const Dendrogram& tree, Index n, const std::string& what) {
  if (n == tree.n_points()) return;
  throw std::invalid_argument("the tree has " + std::to_string(tree.n_points()) +
                              " points, but there are " + std::to_string(n) + " " + what);
}

}  // namespace

Pruning prune_tree(const Dendrogram& tree, const DistanceSource* source, const Classes* classes,
                   Objective objective, Index k, Run& run) {
  require_cluster_count(k, tree.n_points());
  const Nodes nodes = nodes_of(tree);
  return needs_labels(objective.kind()) ? prune_by_labels(nodes, *classes, objective.kind(), k, run)
                                        : prune_by_distances(nodes, *source, objective, k, run);
}

}  // namespace hierarchy

Pruning prune(const Dendrogram& tree, const DistanceSource& source, const PruneOptions& options) {
  if (needs_labels(options.objective)) {
    throw std::invalid_argument("hamming and majority need labels, not distances");
  }
  hierarchy::require_same_points(tree, source.n_points(), "in the data");
  hierarchy::require_objective_fits(options.objective, source);
  Run run(options);
  return hierarchy::prune_tree(tree, &source, nullptr, {options.objective, options.power},
                               options.k, run);
}

Pruning prune(const Dendrogram& tree, Indices labels, const PruneOptions& options) {
  if (!needs_labels(options.objective)) {
    throw std::invalid_argument("only hamming and majority take labels");
  }
  hierarchy::require_same_points(tree, labels.size(), "labels");
  const hierarchy::Classes classes(labels);
  Run run(options);
  return hierarchy::prune_tree(tree, nullptr, &classes, {options.objective, options.power},
                               options.k, run);
}

}  // namespace bwca
