#include "means/sparse_means.hpp"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "core/ranking.hpp"

namespace bwca::means {
namespace {

/// Adds up one cluster at a time.
class Averager {
 public:
  explicit Averager(const Task& task)
      : task_(&task), cells_(task.coordinates->dims), used_(ceil_div(length(cells_), 64)) {}

  /// Of these entries of the task's points.
  std::vector<SparseEntry> mean_of(const std::vector<std::int32_t>& members) {
    const SparseCoordinates& own = sparse_coordinates(*task_);
    double total = 0;
    for (const Index i : members) {
      const SparseRow row = own.row(task_->points[i]);
      const double weight = task_->weights[i];
      total += weight;
      for (Index at = 0; at < row.size; ++at) {
        const auto column = static_cast<std::uint32_t>(row.columns[at]);
        Cell& cell = cells_[column];
        cell.anchor = cell.weight == 0 ? row.values[at] : cell.anchor;
        cell.offsets += weight * (row.values[at] - cell.anchor);
        cell.weight += weight;
        used_[column / 64] |= std::uint64_t{1} << (column % 64);
      }
    }
    std::vector<SparseEntry> mean;
    for (Index word = 0; word < length(used_); ++word) {
      for (std::uint64_t& bits = used_[word]; bits != 0; bits &= bits - 1) {
        const auto column = static_cast<std::int32_t>(64 * word + __builtin_ctzll(bits));
        const Cell cell = std::exchange(cells_[column], {});
        mean.push_back(
            {column, (cell.anchor + cell.offsets / cell.weight) * (cell.weight / total)});
      }
    }
    return mean;
  }

 private:
  /// Of the members that have a column. Offsets from the first value make equal points their own
  /// mean.
  struct Cell {
    double anchor = 0;
    double offsets = 0;
    double weight = 0;
  };

  const Task* task_;
  std::vector<Cell> cells_;
  std::vector<std::uint64_t> used_;
};

/// Says whether the mean has one.
bool to_direction(std::vector<SparseEntry>& mean) {
  double squares = 0;
  for (const SparseEntry& entry : mean) squares += entry.value * entry.value;
  return has_unit_length(std::sqrt(squares)) || normalize(mean);
}

/// A cluster without a mean keeps its centroid. The means of a large input come some at a time,
/// since together they are nearly as large, and each is held twice until it is packed.
SparseRows means_of(const Task& task, const SparseRows& centroids,
                    const std::vector<std::vector<std::int32_t>>& members, Index n_entries,
                    Run& run) {
  constexpr Index kEntriesAtOnce = 500'000;
  constexpr Index kMaxBatches = 8;
  const Index k = centroids.size();
  // A task's cells take the room of three dense centers.
  const Index n_tasks = std::min<Index>(run.threads(), ceil_div(k, 4));
  const Index n_batches = std::clamp<Index>(n_entries / kEntriesAtOnce, 1, kMaxBatches);
  const Index batch = round_up(ceil_div(k, n_batches), n_tasks);
  std::vector<std::optional<Averager>> averagers(n_tasks);
  SparseRows all;
  for (Index first = 0; first < k; first += batch) {
    std::vector<SparseRows> means(std::min(batch, k - first));
    run.parallel_for(n_tasks, 5.0 * n_entries / n_batches, [&](Index own) {
      std::optional<Averager>& averager = averagers[own];
      if (!averager) averager.emplace(task);
      for (Index i = own; i < length(means); i += n_tasks) {
        run.poll();
        if (members[first + i].empty()) continue;
        std::vector<SparseEntry> mean = averager->mean_of(members[first + i]);
        if (task.coordinates->metric == Metric::cosine && !to_direction(mean)) continue;
        means[i].reserve(1, length(mean));
        means[i].append(mean);
      }
    });
    if (first + batch >= k) averagers.clear();
    const auto row = [&](Index i) {
      return means[i].size() > 0 ? means[i][0] : centroids[first + i];
    };
    if (first == 0) {
      Index size = 0;
      for (Index i = 0; i < length(means); ++i) size += row(i).size;
      const Index likely = std::max(size * k / batch, centroids.n_entries());
      all.reserve(k, batch >= k ? size : likely + likely / 4);
    }
    for (Index i = 0; i < length(means); ++i) all.append(row(i));
  }
  return all;
}

/// Up to `count` points that pay most, and more than nothing, at the first of their columns.
std::vector<Index> costliest(const Task& task, const std::vector<SparseRow>& centroids,
                             Indices columns, Index count) {
  const SparseCoordinates& own = sparse_coordinates(task);
  const Index replicas = columns.size() / task.n();
  std::vector<double> changes(task.n());
  for (Index i = 0; i < task.n(); ++i) {
    const Index j = columns[i * replicas];
    if (j < length(centroids))
      changes[i] = -task.weights[i] * raw_distance(own.norm, own.row(task.points[i]), centroids[j]);
  }
  std::vector<Index> rows = lowest_first(changes, count);
  drop_if(rows, [&](Index i) { return changes[i] == 0; });
  return pick(task.points, rows);
}

SparseRows packed(const std::vector<SparseRow>& rows) {
  Index n_entries = 0;
  for (const SparseRow& row : rows) n_entries += row.size;
  SparseRows all;
  all.reserve(length(rows), n_entries);
  for (const SparseRow& row : rows) all.append(row);
  return all;
}

std::shared_ptr<const SparseCoordinates> with_extra(const SparseCoordinates& base,
                                                    SparseRows rows) {
  auto made = std::make_shared<SparseCoordinates>(base);
  made->n_sites = base.n_points + rows.size();
  made->extra = std::move(rows);
  return made;
}

}  // namespace

void release_freed_memory([[maybe_unused]] Index bytes) {
#ifdef __GLIBC__
  if (bytes >= Index{1} << 22) malloc_trim(0);
#endif
}

SparseRows centroids_at(const Task& task, Indices sites) {
  return packed(sparse_coordinates(task).rows(sites));
}

SparseRows in_order(const SparseRows& rows, Indices order) {
  SparseRows ordered;
  for (const Index j : order) ordered.append(rows[j]);
  return ordered;
}

SparseCentroids::SparseCentroids(const Task& task, SparseRows rows)
    : source(with_extra(sparse_coordinates(task), std::move(rows))),
      sites(iota(source.n_sites() - source.n_points())) {
  for (Index& site : sites) site += source.n_points();
}

SparseRows sparse_means(const Task& task, const SparseRows& centroids, Indices columns, Run& run) {
  const SparseCoordinates& own = sparse_coordinates(task);
  const Index k = centroids.size();
  const Index replicas = columns.size() / task.n();
  std::vector<std::vector<std::int32_t>> members(k);
  for (Index i = 0; i < task.n(); ++i) {
    for (const Index j : columns.slice(i * replicas, replicas)) {
      if (j >= task.n_fixed() && j < k && task.weights[i] > 0)
        members[j].push_back(static_cast<std::int32_t>(i));
    }
  }
  SparseRows means = means_of(task, centroids, members, replicas * own.points->n_entries(), run);
  const std::vector<Index> empty =
      where(k, [&](Index j) { return j >= task.n_fixed() && members[j].empty(); });
  if (empty.empty()) return means;
  std::vector<SparseRow> rows(k);
  for (Index j = 0; j < k; ++j) rows[j] = means[j];
  const std::vector<Index> points = costliest(task, rows, columns, length(empty));
  for (Index i = 0; i < length(points); ++i) rows[empty[i]] = own.row(points[i]);
  return packed(rows);
}

}  // namespace bwca::means
