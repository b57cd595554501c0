#include "means/sums.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/buffer.hpp"
#include "means/kernels.hpp"
#include "means/params.hpp"
#include "means/task.hpp"

namespace bwca::means {
namespace {

/// Each part has sums for all clusters. They take at most a quarter of a byte for each coordinate,
/// or a sixteenth where many clusters of many 8-bit points leave little room.
Index part_size_for(const Coordinates& coordinates, Index n, Index k) {
  const bool is_tight = k > 512 && coordinates.value_bytes == 1 &&
                        1.0 * n * coordinates.dims >= kParams.large_compact_bytes;
  return std::max({n / 64, (is_tight ? 128 : 32) * k, Index{2048}});
}

/// Writes and counts the positions from `first` to before `end` that differ. In later rounds few
/// do, and a whole block is quicker to compare.
Index list_changes(const Index* now, const std::int32_t* before, Index first, Index end,
                   Index* out) {
  constexpr Index kBlock = 16;
  Index count = 0;
  for (; first < end; first += kBlock) {
    if (first + kBlock <= end) {
      std::uint32_t differences = 0;
#pragma GCC unroll 1  // Once it is unrolled, GCC no longer makes vectors of it.
      for (Index at = 0; at < kBlock; ++at)
        differences |= static_cast<std::uint32_t>(now[first + at]) ^
                       static_cast<std::uint32_t>(before[first + at]);
      if (differences == 0) continue;
    }
    for (Index at = first; at < std::min(end, first + kBlock); ++at) {
      out[count] = at;
      count += static_cast<Index>(now[at] != before[at]);
    }
  }
  return count;
}

}  // namespace

Sums::Sums(const Coordinates& coordinates, Indices points, Span<double> weights, Centroids anchors)
    : coordinates_(&coordinates),
      points_(points),
      weights_(weights),
      anchors_(std::move(anchors)),
      part_size_(part_size_for(coordinates, points.size(), anchors_.k)),
      parts_(ceil_div(points.size(), part_size_)) {}

void Sums::update(Indices columns, Run& run) {
  const Index k = anchors_.k;
  columns_.resize(columns.size(), static_cast<std::int32_t>(k));
  // Where parts are few, threads share the clusters of each. No sum changes its order by that.
  const double work = (2 + 0.05 * anchors_.width) * columns.size();
  const Index n_shares = work < 1e5 ? 1 : std::min(k, ceil_div(run.threads(), length(parts_)));
  for (Part& part : parts_) {
    part.sums.resize(k * anchors_.width);
    part.totals.resize(k);
  }
  run.parallel_for(length(parts_) * n_shares, work, [&](Index at) {
    const Index share = at % n_shares;
    update_part(at / n_shares, columns, k * share / n_shares, k * (share + 1) / n_shares);
  });
  // A thread that has a part to itself notes its changes at once.
  if (n_shares > 1) std::copy(columns.begin(), columns.end(), columns_.begin());
  totals_.assign(k, {});
  for (const Part& part : parts_) {
    for (Index j = 0; j < k; ++j) {
      totals_[j].weight += part.totals[j].weight;
      totals_[j].turnover += part.totals[j].turnover;
      totals_[j].count += part.totals[j].count;
    }
  }
  // A weight far below its turnover has lost most of its digits to cancellation.
  const auto has_cancelled = [](const Total& total) {
    return total.count > 0 && total.weight < 1e-6 * total.turnover;
  };
  if (std::any_of(totals_.begin(), totals_.end(), has_cancelled)) refresh(anchors_, columns, run);
}

void Sums::refresh(const Centroids& anchors, Indices columns, Run& run) {
  anchors_ = anchors;
  std::fill(columns_.begin(), columns_.end(), anchors_.k);
  for (Part& part : parts_) part = {};
  update(columns, run);
}

void Sums::update_part(Index index, Indices columns, Index low, Index high) {
  constexpr Index kBatch = 16;
  Part& part = parts_[index];
  const Index first = index * part_size_;
  const Index count = std::min(part_size_, points_.size() - first);
  const Index width = anchors_.width;
  const Index replicas = columns.size() / points_.size();
  const Buffer<Index> changes(count * replicas + 1);
  Index n_changes = list_changes(columns.data(), columns_.data(), first * replicas,
                                 (first + count) * replicas, changes.data());
  const auto is_foreign = [&](Index cluster) { return cluster < low || cluster >= high; };
  const bool is_shared = high - low < anchors_.k;
  if (is_shared) {
    const auto skips = [&](Index at) {
      return is_foreign(columns[at]) && is_foreign(columns_[at]);
    };
    n_changes = std::remove_if(changes.data(), changes.data() + n_changes, skips) - changes.data();
  }
  const auto add = [&, add_row = kernels().add](const double* row, Index cluster, double weight) {
    if (is_foreign(cluster) || weight == 0) return;
    add_row(row, anchors_.row(cluster), weight, width, &part.sums[cluster * width]);
    Total& total = part.totals[cluster];
    total = {total.weight + weight, total.turnover + std::abs(weight),
             total.count + (weight > 0 ? 1 : -1)};
  };
  const Buffer<double> rows(kBatch * width);
  for (Index done = 0; done < n_changes; done += kBatch) {
    const Indices some = Indices(changes.data(), n_changes).slice(done, kBatch);
    Index sites[kBatch];
    double weights[kBatch];
    for (Index i = 0; i < some.size(); ++i) {
      const Index row = replicas == 1 ? some[i] : some[i] / replicas;
      sites[i] = points_[row];
      weights[i] = weights_[row];
    }
    for (const Index next : Indices(changes.data(), n_changes).slice(done + some.size(), kBatch)) {
      if (!coordinates_->has_few_dimensions()) coordinates_->prefetch(points_[next / replicas]);
    }
    coordinates_->load_rows({sites, some.size()}, rows.data());
    for (Index i = 0; i < some.size(); ++i) {
      add(&rows[i * width], columns_[some[i]], -weights[i]);
      add(&rows[i * width], columns[some[i]], weights[i]);
      if (!is_shared) columns_[some[i]] = static_cast<std::int32_t>(columns[some[i]]);
    }
  }
}

void Sums::write_means(Centroids& centroids, Index first) const {
  const Index width = anchors_.width;
  const std::vector<double> origin(width);
  for (Index j = first; j < anchors_.k; ++j) {
    if (is_empty(j)) continue;
    std::vector<double> mean(width);
    for (const Part& part : parts_) {
      if (part.totals[j].count > 0)
        kernels().add(&part.sums[j * width], origin.data(), 1, width, mean.data());
    }
    for (Index axis = 0; axis < width; ++axis)
      mean[axis] = anchors_.row(j)[axis] + mean[axis] / totals_[j].weight;
    const bool is_direction = coordinates_->metric == Metric::cosine;
    const double norm =
        is_direction ? std::sqrt(kernels().squared(mean.data(), origin.data(), width)) : 1;
    const double factor = has_unit_length(norm) ? 1 : 1 / norm;
    if (norm > 1e-8) bwca::kernels().doubles.widen(mean.data(), width, factor, centroids.row(j));
  }
}

}  // namespace bwca::means
