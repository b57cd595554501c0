#include "linkage/objective.hpp"

#include <algorithm>
#include <numeric>

#include "bwca/core/errors.hpp"
#include "bwca/core/memory.hpp"
#include "linkage/columns.hpp"

namespace bwca::hierarchy {
namespace {

/// The heaviest matching of rows to no fewer columns, by shortest augmenting paths.
template <class Weight>
Index heaviest_matching(Index n_rows, Index n_columns, const Weight& weight) {
  constexpr Index kFar = std::numeric_limits<Index>::max();
  const Index start = n_columns;  // a further column holds the row that is being placed
  std::vector<Index> row_prices(n_rows);
  std::vector<Index> prices(n_columns + 1);
  std::vector<Index> holders(n_columns + 1, -1);
  std::vector<Index> previous(n_columns);
  std::vector<Index> slacks(n_columns + 1);
  std::vector<char> is_reached(n_columns + 1);
  for (Index row = 0; row < n_rows; ++row) {
    std::fill(slacks.begin(), slacks.end(), kFar);
    std::fill(is_reached.begin(), is_reached.end(), 0);
    holders[start] = row;
    Index column = start;
    while (holders[column] >= 0) {
      is_reached[column] = 1;
      const Index holder = holders[column];
      Index next = start;
      for (Index j = 0; j < n_columns; ++j) {
        if (is_reached[j] != 0) continue;
        const Index slack = -weight(holder, j) - row_prices[holder] - prices[j];
        if (slack < slacks[j]) {
          slacks[j] = slack;
          previous[j] = column;
        }
        if (slacks[j] < slacks[next]) next = j;
      }
      const Index step = slacks[next];
      for (Index j = 0; j <= n_columns; ++j) {
        if (is_reached[j] != 0) {
          row_prices[holders[j]] += step;
          prices[j] -= step;
        } else {
          slacks[j] -= step;
        }
      }
      column = next;
    }
    for (; column != start; column = previous[column]) holders[column] = holders[previous[column]];
  }
  Index total = 0;
  for (Index j = 0; j < n_columns; ++j) total += holders[j] < 0 ? 0 : weight(holders[j], j);
  return total;
}

}  // namespace

Objective::Objective(PruneObjective kind, double power)
    : kind_(kind), norm_power_(power), cost_power_(kind == PruneObjective::phi ? 1 : power) {
  if (kind != PruneObjective::median && kind != PruneObjective::phi && power != 1) {
    throw std::invalid_argument("power is only for the objectives median and phi");
  }
  if (!(power >= 1)) throw std::invalid_argument("power must be at least 1, not " + show(power));
  if (kind == PruneObjective::median && power == kInfinity) {
    throw std::invalid_argument("median needs a finite power; its limit is the objective center");
  }
  if (kind == PruneObjective::center) norm_power_ = kInfinity;
  if (kind == PruneObjective::means) norm_power_ = cost_power_ = 2;
}

void Objective::set_scale(double norm) {
  if (!(norm < kInfinity)) throw std::invalid_argument("a distance or the cost is infinite");
  if (norm == 0) return;
  // A power of two scales exactly, but a steep power needs the norm itself to stay within range.
  unit_ = cost_power_ <= 2 ? std::ldexp(1.0, std::ilogb(norm)) : norm;
}

double Objective::unscaled(double cost) const {
  const double root = cost_power_ == 1 ? unit_ : std::pow(unit_, cost_power_ / 2);
  const double value = cost == 0 ? 0 : cost * root * (cost_power_ == 1 ? 1 : root);
  if (value == kInfinity) throw std::invalid_argument("the cost overflows; use smaller units");
  return value;
}

Classes::Classes(Indices labels) : of_point(labels.size()) {
  std::vector<Index> distinct(labels.begin(), labels.end());
  std::sort(distinct.begin(), distinct.end());
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  count = length(distinct);
  for (Index i = 0; i < labels.size(); ++i) {
    of_point[i] = position_in(distinct, labels[i]);
  }
}

Index Classes::n_matched(PruneObjective objective) const {
  if (objective != PruneObjective::hamming) return 0;
  if (count <= kMostHammingClasses) return count;
  throw std::invalid_argument("the hamming pruning takes at most " +
                              std::to_string(kMostHammingClasses) + " classes, not " +
                              std::to_string(count) + "; use majority");
}

Census::Census(Index n_groups, Index n_classes) : n_classes_(n_classes) {
  require_memory(4.0 * n_groups * n_classes, "counting the classes", "use fewer classes");
  counts_.resize(n_groups * n_classes);
}

void Census::unite(Index group, Index a, Index b) {
  std::transform(of(a), of(a) + n_classes_, of(b), &counts_[group * n_classes_], std::plus<>());
}

double Census::misplaced(Index group, Index matched, PruneObjective objective) const {
  const auto* counts = of(group);
  const Index size = std::accumulate(counts, counts + n_classes_, Index{0});
  if (objective == PruneObjective::majority)
    return size - *std::max_element(counts, counts + n_classes_);
  return matched < 0 ? size : size - counts[matched];
}

double Census::misplaced(Indices groups, PruneObjective objective) const {
  double total = 0;
  for (const Index group : groups) total += misplaced(group, -1, objective);
  if (objective == PruneObjective::majority) return total;
  const auto shared = [&](Index i, Index c) { return of(groups[i])[c]; };
  const auto transposed = [&](Index c, Index i) { return shared(i, c); };
  return total - (groups.size() <= n_classes_
                      ? heaviest_matching(groups.size(), n_classes_, shared)
                      : heaviest_matching(n_classes_, groups.size(), transposed));
}

void require_cluster_count(Index k, Index n_points) {
  if (k >= 1 && k <= n_points) return;
  throw std::invalid_argument("n_clusters must be from 1 to the number of points (n_samples=" +
                              std::to_string(n_points) + "), not " + std::to_string(k));
}

void require_objective_fits(PruneObjective objective, const DistanceSource& source) {
  require_symmetric(source);
  const Coordinates* points = coordinates_of(source);
  if (objective == PruneObjective::means &&
      (points == nullptr || points->metric != Metric::euclidean)) {
    throw std::invalid_argument(
        "means needs points under the euclidean metric; otherwise use median with power 2");
  }
}

}  // namespace bwca::hierarchy
