#include "means/sparse_sums.hpp"

namespace bwca::means {

std::vector<std::int32_t> count_in_columns(const Task& task) {
  std::vector<std::int32_t> counts(task.coordinates->dims);
  for (const Indices sites : {Indices(task.points), Indices(task.options->fixed)}) {
    for (const Index site : sites) {
      const SparseRow row = sparse_coordinates(task).row(site);
      for (const std::int32_t column : Span<std::int32_t>(row.columns, row.size)) ++counts[column];
    }
  }
  return counts;
}

ColumnSums::ColumnSums(const Task& task, Index k, double unit)
    : k_(k),
      width_(round_up(k, kLanes)),
      unit_(unit),
      slots_(count_in_columns(task)),
      starts_(slots_.size() + 1),
      clusters_(task.n() + task.n_fixed(), static_cast<std::int32_t>(width_)) {
  constexpr Index kClustersPerListed = 8;  // for each row of a list, which is then as quick
  std::int32_t n_slots = 1;                // the rare columns share a row of zeros
  Index n_listed = 0;
  // A list is filled from its end, which leaves its start in `starts_`.
  for (Index column = 0; column < length(slots_); ++column) {
    const bool is_rare = kClustersPerListed * slots_[column] <= k;
    starts_[column] = n_listed += is_rare ? slots_[column] : 0;
    slots_[column] = is_rare ? 0 : n_slots++;
  }
  starts_.back() = n_listed;
  release_freed_memory(8 * k * n_slots);
  table_ = filled<double>(n_slots * k + kLanes);
  members_.resize(n_listed);
  terms_.resize(n_listed);
  for (Index member = 0; member < length(clusters_) && n_listed > 0; ++member) {
    const bool is_point = member < task.n();
    const SparseRow x = sparse_coordinates(task).row(
        is_point ? task.points[member] : task.options->fixed[member - task.n()]);
    for (Index at = 0; at < x.size; ++at) {
      if (slots_[x.columns[at]] > 0) continue;
      const Index place = --starts_[x.columns[at]];
      members_[place] = static_cast<std::int32_t>(member);
      terms_[place] = (is_point ? task.weights[member] : 1) * (unit * x.values[at]);
    }
  }
}

}  // namespace bwca::means
