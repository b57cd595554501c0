#include "distance/box_tree.hpp"

#include <numeric>

namespace bwca {

/// Splitting at medians takes a pass over the points for each level. A counting sort into a grid of
/// halved cells settles a dozen levels in one, and only crowded cells need another.
class BoxTree::Builder {
 public:
  Builder(BoxTree& tree, const Coordinates& coordinates, Indices points)
      : tree_(&tree), coordinates_(&coordinates), points_(points), order_(iota(points.size())) {}

  void build() {
    split(0, points_.size());
    tree_->positions_.assign(n_slots_, -1);
    tree_->axes_ = Buffer<double>(n_slots_ * dims_);
    tree_->boxes_.resize(2 * dims_ * length(tree_->nodes_));
    for (Index node = length(tree_->nodes_) - 1; node >= 0; --node) {
      tree_->nodes_[node].is_leaf() ? fill_leaf(node) : join_children(node);
    }
  }

 private:
  static constexpr int kMostBits = 14;
  static constexpr Index kChunk = 256;

  struct Range {
    Index first;
    Index count;
  };

  /// Calls `use(axis, values, range)` on the coordinates of order_[range], a chunk at a time.
  template <class Use>
  void scan(Range range, const Use& use) {
    for (Index first = range.first; first < range.first + range.count; first += kChunk) {
      const Range part{first, std::min(kChunk, range.first + range.count - first)};
      load(part, chunk_.data(), kChunk);
      for (Index axis = 0; axis < dims_; ++axis) use(axis, &chunk_[axis * kChunk], part);
    }
  }

  void load(Range range, double* out, Index axis_step) const {
    std::array<Index, kChunk> sites;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    for (Index i = 0; i < range.count; ++i) sites[i] = points_[order_[range.first + i]];
    coordinates_->load({sites.data(), range.count}, out, 1, axis_step);
  }

  /// Sorts the range by cell, and returns where each cell starts.
  std::vector<Index> sort_into_cells(Range range) {
    Location lowest;
    Location highest;
    lowest.fill(kInfinity);
    highest.fill(-kInfinity);
    scan(range, [&](Index axis, const double* values, Range part) {
      const Extent extent = kernels().doubles.extent(values, part.count);
      lowest[axis] = std::min(lowest[axis], extent.lowest);
      highest[axis] = std::max(highest[axis], extent.highest);
    });

    // Each bit of a cell's number halves the axis that is then the widest. Slice s of an axis
    // contributes the bits in slice_bits[axis][s].
    int n_bits = 1;
    while (n_bits < kMostBits && (range.count >> n_bits) > kLeafSize / 4) ++n_bits;
    std::vector<std::vector<std::uint16_t>> slice_bits(dims_, {0});
    const auto slices_per_unit = [&](Index axis) {
      return std::min(length(slice_bits[axis]) / (highest[axis] - lowest[axis]), kLargestFinite);
    };
    for (int bit = n_bits - 1; bit >= 0; --bit) {
      Index widest = 0;
      for (Index axis = 1; axis < dims_; ++axis) {
        if (slices_per_unit(axis) < slices_per_unit(widest)) widest = axis;
      }
      std::vector<std::uint16_t> halved;
      for (const std::uint16_t bits : slice_bits[widest]) {
        halved.insert(halved.end(), {bits, static_cast<std::uint16_t>(bits | (1U << bit))});
      }
      slice_bits[widest] = halved;
    }

    std::vector<std::uint16_t> cells(range.count);
    scan(range, [&](Index axis, const double* values, Range part) {
      const double factor = slices_per_unit(axis);
      const Index last = length(slice_bits[axis]) - 1;
      for (Index i = 0; i < part.count; ++i) {
        const auto slice = static_cast<Index>((values[i] - lowest[axis]) * factor);
        cells[part.first - range.first + i] |= slice_bits[axis][std::min(slice, last)];
      }
    });

    std::vector<Index> starts((Index{1} << n_bits) + 1);
    starts[0] = range.first;
    for (const std::uint16_t cell : cells) ++starts[cell + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<Index> next = starts;
    const std::vector<Index> unsorted(&order_[range.first], &order_[range.first] + range.count);
    for (Index i = 0; i < range.count; ++i) order_[next[cells[i]]++] = unsorted[i];
    return starts;
  }

  void split(Index first, Index count) {
    if (count <= kLeafSize) {
      tree_->nodes_.push_back({n_slots_, round_up(count, kLanes), 0});
      ranges_.push_back({first, count});
      n_slots_ += tree_->nodes_.back().n_slots;
      return;
    }
    const std::vector<Index> starts = sort_into_cells({first, count});
    const bool inseparable = starts[1] - first == count;
    if (inseparable) {
      halve(first, count);
    } else {
      split_cells(starts.data(), length(starts) - 1);
    }
  }

  void halve(Index first, Index count) {
    if (count <= kLeafSize) {
      split(first, count);
      return;
    }
    branch([&] { halve(first, count / 2); }, [&] { halve(first + count / 2, count - count / 2); });
  }

  void split_cells(const Index* starts, Index n_cells) {
    const Index half = n_cells / 2;
    const Index count = starts[n_cells] - starts[0];
    if (n_cells == 1 || count <= kLeafSize) {
      split(starts[0], count);
    } else if (starts[half] == starts[0]) {
      split_cells(starts + half, half);
    } else if (starts[half] == starts[n_cells]) {
      split_cells(starts, half);
    } else {
      branch([&] { split_cells(starts, half); }, [&] { split_cells(starts + half, half); });
    }
  }

  template <class Left, class Right>
  void branch(const Left& left, const Right& right) {
    const Index node = length(tree_->nodes_);
    tree_->nodes_.emplace_back();
    ranges_.push_back({0, 0});
    left();
    tree_->nodes_[node].right = length(tree_->nodes_);
    right();
  }

  void fill_leaf(Index node) {
    const Node& leaf = tree_->nodes_[node];
    const Range range = ranges_[node];
    std::copy_n(&order_[range.first], range.count, &tree_->positions_[leaf.first_slot]);
    double* axes = &tree_->axes_[leaf.first_slot * dims_];
    load(range, axes, leaf.n_slots);
    for (Index axis = 0; axis < dims_; ++axis) {
      double* values = axes + axis * leaf.n_slots;
      std::fill(values + range.count, values + leaf.n_slots, values[0]);
      const Extent extent = kernels().doubles.extent(values, leaf.n_slots);
      box(node)[axis] = extent.lowest;
      box(node)[dims_ + axis] = extent.highest;
    }
  }

  void join_children(Index node) {
    const double* left = box(node + 1);
    const double* right = box(tree_->nodes_[node].right);
    for (Index axis = 0; axis < dims_; ++axis) {
      box(node)[axis] = std::min(left[axis], right[axis]);
      box(node)[dims_ + axis] = std::max(left[dims_ + axis], right[dims_ + axis]);
    }
  }

  double* box(Index node) { return &tree_->boxes_[2 * dims_ * node]; }

  BoxTree* tree_;
  const Coordinates* coordinates_;
  Indices points_;
  Index dims_ = coordinates_->dims;
  std::vector<Index> order_;
  std::vector<Range> ranges_;  // of order_, per node
  Index n_slots_ = 0;
  Buffer<double> chunk_{kChunk * dims_};
};

BoxTree::BoxTree(const Coordinates& coordinates, Indices points)
    : norm_(coordinates.norm), dims_(coordinates.dims) {
  Builder(*this, coordinates, points).build();
}

}  // namespace bwca
