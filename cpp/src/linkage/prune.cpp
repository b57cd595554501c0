#include "bwca/linkage/prune.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <mutex>

#include "bwca/core/errors.hpp"
#include "core/buffer.hpp"
#include "core/check.hpp"
#include "core/memory.hpp"
#include "distance/coordinates.hpp"
#include "linkage/kernels.hpp"
#include "linkage/objective.hpp"
#include "linkage/pruner.hpp"

namespace bwca {
namespace hierarchy {
namespace {

/// The nodes that a pruning into k clusters can reach, as groups that are numbered parents first.
struct TreeTop {
  TreeTop(const Dendrogram& tree, Index k) {
    const Nodes nodes = nodes_of(tree);
    std::vector<Index> group_of_node(nodes.size(), -1);
    std::vector<Index> depths{0};
    originals.push_back(length(nodes) - 1);
    for (Index group = 0; group < length(originals); ++group) {
      const Node& node = nodes[originals[group]];
      group_of_node[originals[group]] = group;
      groups.push_back({-1, -1, node.size, node.lowest});
      if (node.is_point() || depths[group] == k - 1) continue;
      groups[group].left = length(originals);
      groups[group].right = length(originals) + 1;
      originals.insert(originals.end(), {node.left, node.right});
      depths.insert(depths.end(), 2, depths[group] + 1);
      parents.insert(parents.end(), 2, group);
    }
    for (Index node = length(nodes) - 1; node >= tree.n_points(); --node) {
      // The groups of children have higher numbers.
      for (const Index child : {nodes[node].left, nodes[node].right}) {
        group_of_node[child] = std::max(group_of_node[child], group_of_node[node]);
      }
    }
    group_of_node.resize(tree.n_points());
    group_of_point = std::move(group_of_node);
  }

  [[nodiscard]] Index size() const { return length(groups); }

  /// Calls `unite(parent, left, right)`, children first.
  template <class Unite>
  void climb(const Unite& unite) const {
    for (Index right = size() - 1; right > 0; right -= 2) unite(parents[right], right - 1, right);
  }

  Nodes groups;
  std::vector<Index> originals;  ///< per group, its node of the dendrogram
  std::vector<Index> parents{-1};
  std::vector<Index> group_of_point;  ///< the lowest that holds it
};

/// A norm of a group's distances from its center, and that center if it is one of the points.
using Dispersion = std::pair<double, Index>;

/// Tries every point as the center of each group that holds it, a few points at a time.
std::vector<Dispersion> dispersions_around_points(const TreeTop& top, const DistanceSource& source,
                                                  double power, Run& run) {
  constexpr Index kCenters = 128;
  constexpr Index kTile = 128;
  const std::vector<Index> points = iota(source.n_points());
  const Index n = length(points);
  const auto norm = row_kernels().norm;
  std::vector<Dispersion> dispersions(top.size(), {kInfinity, n});
  std::mutex lock;
  const auto try_centers = [&](Index first, Index count) {
    run.report("Pruning", 1.0 * first / n);
    std::vector<Index> centers(&points[first], &points[first] + count);
    centers.resize(round_up(count, kLanes), first);
    const Index width = length(centers);
    std::vector<double> norms(top.size() * width);
    const Buffer<double> tile(kTile * width);
    for (Index begin = 0; begin < n; begin += kTile) {
      if (begin % (16 * kTile) == 0) run.poll();
      const Indices some = Indices(points).slice(begin, kTile);
      source.block(centers, some, tile.data());
      for (Index i = 0; i < some.size(); ++i) {
        double* totals = &norms[top.group_of_point[some[i]] * width];
        norm(totals, &tile[i * width], power, width, totals);
      }
    }
    top.climb([&](Index parent, Index left, Index right) {
      norm(&norms[left * width], &norms[right * width], power, width, &norms[parent * width]);
    });
    const std::lock_guard guard(lock);
    for (Index i = 0; i < count; ++i) {
      if (!(norms[i] < kInfinity)) throw InputError("a distance or the cost is infinite");
      for (Index group = top.group_of_point[first + i]; group >= 0; group = top.parents[group]) {
        dispersions[group] = std::min(dispersions[group], {norms[group * width + i], first + i});
      }
    }
  };
  run.parallel_chunks(n, kCenters, source.pair_work() * n * n, try_centers);
  return dispersions;
}

/// Centroids and sums of squares, in the coordinates' own scale.
class Moments {
 public:
  Moments(const TreeTop& top, const Coordinates& points, Run& run)
      : points_(&points), run_(&run), dims_(points.dims), sizes_(top.size()), squares_(top.size()) {
    require_memory(8.0 * top.size() * dims_, "this pruning", "ask for fewer clusters");
    centroids_.resize(top.size() * dims_);
    for_each_point([&](Index point, const double* position) {
      absorb(top.group_of_point[point], position, 1, 0);
    });
    top.climb([&](Index parent, Index left, Index right) {
      for (const Index child : {left, right}) {
        absorb(parent, &centroids_[child * dims_], sizes_[child], squares_[child]);
      }
    });
  }

  [[nodiscard]] std::vector<Dispersion> dispersions() const {
    std::vector<Dispersion> found;
    found.reserve(squares_.size());
    for (const double sum : squares_) found.emplace_back(std::sqrt(sum) / points_->scale, -1);
    return found;
  }

  /// Fills in the centroids of the clusters' groups, and the members nearest to them.
  void describe(Indices groups, Pruning& pruning) {
    std::vector<double> nearest(groups.size(), kInfinity);
    for_each_point([&](Index point, const double* position) {
      const Index cluster = pruning.labels[point];
      const double squares = squares_to(groups[cluster], position);
      if (squares >= nearest[cluster]) return;
      nearest[cluster] = squares;
      pruning.centers[cluster] = point;
    });
    for (const Index group : groups) {
      for (Index axis = 0; axis < dims_; ++axis) {
        pruning.centroids.push_back(centroids_[group * dims_ + axis] / points_->scale);
      }
    }
  }

 private:
  template <class Use>
  void for_each_point(const Use& use) const {
    std::vector<Index> some(1 + 4096 / dims_);
    std::vector<double> rows(some.size() * dims_);
    for (Index first = 0; first < points_->n_points; first += length(some)) {
      run_->report("Pruning", 1.0 * first / points_->n_points);
      const Index count = std::min(length(some), points_->n_points - first);
      std::iota(some.begin(), some.end(), first);
      points_->load({some.data(), count}, rows.data(), dims_, 1);
      for (Index i = 0; i < count; ++i) use(first + i, &rows[i * dims_]);
    }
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
  Run* run_;
  Index dims_;
  std::vector<double> sizes_;
  std::vector<double> squares_;
  std::vector<double> centroids_;
};

/// Its `nodes` are groups of the top of the tree.
Pruning best_pruning(const TreeTop& top, Index k, Pruner pruner, Run& run) {
  pruner.solve(0, run);
  Pruning pruning;
  pruning.nodes = pruner.clusters(0);
  std::vector<Index> cluster_of_group(top.size(), -1);
  for (Index cluster = 0; cluster < k; ++cluster) {
    pruning.costs.push_back(pruner.cost(0, cluster + 1));
    cluster_of_group[pruning.nodes[cluster]] = cluster;
  }
  for (Index group = 1; group < top.size(); ++group) {
    if (cluster_of_group[group] < 0) cluster_of_group[group] = cluster_of_group[top.parents[group]];
  }
  pruning.labels = pick(cluster_of_group, top.group_of_point);
  BWCA_ASSERT(sorted_unique(pruning.labels) == iota(k));  // the subtrees partition the points
  return pruning;
}

Pruning prune_by_labels(const TreeTop& top, const Classes& classes, PruneObjective objective,
                        Index k, Run& run) {
  const Index n_matched = classes.n_matched(objective);
  const Index n = length(top.group_of_point);
  Contingency table(top.size(), classes.count);
  for (Index i = 0; i < n; ++i) table.add(top.group_of_point[i], classes.of_point[i]);
  top.climb([&](Index parent, Index left, Index right) { table.unite(parent, left, right); });
  const auto cost = [&](Index group, Index matched) {
    return table.misplaced(group, matched, objective);
  };
  Pruning pruning = best_pruning(top, k, {top.groups, k, n_matched, false, cost}, run);
  for (double& misplaced : pruning.costs) misplaced /= n;
  return pruning;
}

Pruning prune_by_distances(const TreeTop& top, const DistanceSource& source, Objective objective,
                           Index k, Run& run) {
  std::optional<Moments> moments;
  if (objective.kind() == PruneObjective::means) {
    moments.emplace(top, *coordinates_of(source), run);
  }
  const std::vector<Dispersion> dispersions =
      moments ? moments->dispersions()
              : dispersions_around_points(top, source, objective.norm_power(), run);
  objective.set_scale(dispersions[0].first);
  const auto cost = [&](Index group, Index /*matched*/) {
    return objective.cost_of_norm(dispersions[group].first);
  };
  Pruning pruning = best_pruning(top, k, {top.groups, k, 0, objective.takes_largest(), cost}, run);
  for (double& value : pruning.costs) value = objective.unscaled(value);
  for (const Index group : pruning.nodes) pruning.centers.push_back(dispersions[group].second);
  if (moments) moments->describe(pruning.nodes, pruning);
  return pruning;
}

void require_same_points(const Dendrogram& tree, Index n, const std::string& what) {
  if (n == tree.n_points()) return;
  throw InputError("the tree has " + std::to_string(tree.n_points()) + " points, but there are " +
                   std::to_string(n) + " " + what);
}

}  // namespace

Pruning prune_tree(const Dendrogram& tree, const DistanceSource* source, const Classes* classes,
                   Objective objective, Index k, Run& run) {
  require_cluster_count(k, tree.n_points());
  const TreeTop top(tree, k);
  Pruning pruning = needs_labels(objective.kind())
                        ? prune_by_labels(top, *classes, objective.kind(), k, run)
                        : prune_by_distances(top, *source, objective, k, run);
  pruning.nodes = pick(top.originals, pruning.nodes);
  return pruning;
}

}  // namespace hierarchy

Pruning prune(const Dendrogram& tree, const DistanceSource& source, const PruneOptions& options) {
  if (needs_labels(options.objective)) {
    throw InputError("hamming and majority need labels, not distances");
  }
  hierarchy::require_same_points(tree, source.n_points(), "in the data");
  hierarchy::require_objective_fits(options.objective, source);
  Run run(options);
  return hierarchy::prune_tree(tree, &source, nullptr, {options.objective, options.power},
                               options.k, run);
}

Pruning prune(const Dendrogram& tree, Indices labels, const PruneOptions& options) {
  if (!needs_labels(options.objective)) {
    throw InputError("only hamming and majority take labels");
  }
  hierarchy::require_same_points(tree, labels.size(), "labels");
  const hierarchy::Classes classes(labels);
  Run run(options);
  return hierarchy::prune_tree(tree, nullptr, &classes, {options.objective, options.power},
                               options.k, run);
}

}  // namespace bwca
