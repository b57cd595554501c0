#pragma once

#include <vector>

#include "bwca/distance/graph.hpp"
#include "linkage/columns.hpp"
#include "linkage/rule.hpp"

namespace bwca::hierarchy {

/// A merge of the clusters whose highest points are `low` < `high`.
struct NamedMerge {
  double height;
  Index low;
  Index high;
};

/// Follows nearest neighbours until two clusters are each other's, and merges those. No merge
/// brings a cluster nearer to a third, so this finds the greedy merges, in an order of its own.
///
/// Clusters stand in columns by rising name. A merge empties the lower column, and the columns
/// close up when a quarter of them are empty.
class Chain {
 public:
  /// How many of the chain's last clusters may keep a row that they can do without.
  static constexpr Index kRecent = 32;

  Chain(Index n, Rule rule, Run& run);
  virtual ~Chain() = default;

  /// Children come before their parents.
  std::vector<NamedMerge> merge_all();

 protected:
  /// The values between the cluster in `column` and every other.
  virtual const double* values_from(Index column) = 0;

  /// Merges `low` into `high`, and returns the height. The sizes are still the old ones.
  virtual double join(Index low, Index high, double value) = 0;

  /// Keeps only these columns. The sizes and names are already the new ones.
  virtual void close_up(Indices kept) = 0;

  /// The cluster will not be asked about soon.
  virtual void set_aside(Index /*column*/) {}

  /// Whether column b is nearer to `column` than the lower column a, where rounding may hide it.
  [[nodiscard]] virtual bool is_nearer(Index column, const double* values, Index a, Index b) const;

  [[nodiscard]] Index width() const { return length(sizes_); }

  Rule rule_;
  Run* run_;
  std::vector<Index> names_;
  std::vector<double> sizes_;  ///< padded with zeros to whole panels

 private:
  Index nearest(Index column, const double* values);
  void drop_empty_columns(std::vector<Index>& chain);
};

/// Any method but `single`, from rows of values.
std::vector<NamedMerge> merge_by_rows(const DistanceSource& source, Rule rule, Run& run);

/// Ward's method from centroids, in O(n) memory.
std::vector<NamedMerge> merge_by_centroids(const Coordinates& coordinates, Run& run);

/// Single linkage from a minimum spanning tree, in O(n) memory.
std::vector<NamedMerge> merge_by_spanning(const DistanceSource& source, Run& run);

/// Single linkage of a graph whose paths are a metric, from its links alone, as Kruskal would.
std::vector<NamedMerge> merge_by_links(const Network& network, Run& run);

/// `linkage` on a source that is known to be symmetric.
Dendrogram build_tree(const DistanceSource& source, Rule rule, Run& run);

/// Ward's method has a meaning for Euclidean points, and for matrices, which may come from such.
bool allows_ward(const DistanceSource& source);

/// The columns of a size above 0. Their sizes move to the front of `sizes`, which stays padded.
std::vector<Index> keep_held_columns(std::vector<double>& sizes);

/// Sizes of 1, padded with zeros to whole panels.
std::vector<double> unit_sizes(Index n);

inline bool is_worth_closing_up(Index held, Index width) {
  return width > 2 * kPanelWidth && 4 * held <= 3 * width && held + kPanelWidth <= width;
}

}  // namespace bwca::hierarchy
