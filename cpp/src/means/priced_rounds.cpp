#include "means/priced_rounds.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "core/memory.hpp"
#include "means/kernels.hpp"
#include "means/lattice.hpp"
#include "means/params.hpp"
#include "means/sums.hpp"

namespace bwca::means {
namespace {

constexpr Index kLength = flow::Shortlists::kLength;
constexpr Index kNear = flow::Shortlists::kNear;
constexpr Index kChunk = 512;
constexpr Index kTileRows = 16;
static_assert(kParams.priced.min_clusters >= kLength * kBoundLanes, "a block for each entry");

template <class T>
bool are_equal(const std::vector<T>& values) {
  return std::adjacent_find(values.begin(), values.end(), std::not_equal_to<>()) == values.end();
}

/// Adds the prices to a padded row of costs, and lists the kNear lowest. `found` is scratch.
void list_lowest(float* totals, Span<float> prices, std::int32_t* found, std::int32_t* out) {
  // At least kNear totals are as low as that many of these minima.
  std::array<float, kPanel> minima{};
  minima.fill(std::numeric_limits<float>::max());
  for (Index first = 0; first < prices.size(); first += kPanel) {
    for (Index lane = 0; lane < kPanel; ++lane) {
      const float total = totals[first + lane] += prices[first + lane];
      minima[lane] = total < minima[lane] ? total : minima[lane];
    }
  }
  float limit = std::numeric_limits<float>::lowest();
  for (const float minimum : minima) {  // Counting has no branches to mispredict.
    std::int32_t rank = 0;
    for (const float other : minima) rank += static_cast<std::int32_t>(other < minimum);
    limit = std::max(limit, rank < kNear ? minimum : limit);
  }
  const Index n_found = lattice_kernels().at_most(totals, prices.size(), limit, found);
  std::nth_element(found, found + kNear - 1, found + n_found,
                   [&](std::int32_t a, std::int32_t b) { return totals[a] < totals[b]; });
  std::copy_n(found, kNear, out);
}

/// Completes a list with the best of other blocks of clusters. Neighbours have near numbers, so a
/// group of clusters that is full as a whole then still has a way out.
void list_ways_out(const float* totals, Index k, std::vector<Lowest<float>>& blocks,
                   std::int32_t* out) {
  const Index size = kBoundLanes * std::clamp<Index>(k / 256, 1, kPanel / kBoundLanes);
  const auto lowest = lattice_kernels().lowest;
  blocks.clear();
  for (Index first = 0; first < k; first += size)
    blocks.push_back(lowest(totals + first, std::min(size, round_up(k - first, kBoundLanes))));
  for (Index at = 0; at < kLength; ++at) {
    if (at >= kNear) {
      const auto best =
          std::min_element(blocks.begin(), blocks.end(),
                           [](const auto& a, const auto& b) { return a.first < b.first; });
      out[at] = static_cast<std::int32_t>((best - blocks.begin()) * size + best->at);
    }
    blocks[out[at] / size].first = std::numeric_limits<float>::infinity();
  }
}

/// Costs and prices are in the units of `squared_costs`, for a weight of 1.
class PricedRounds {
 public:
  PricedRounds(const Task& task, const flow::SizeLimits& limits, Fit& fit, Meter& meter)
      : task_(&task),
        fit_(&fit),
        meter_(&meter),
        unit_(1 / task.coordinates->largest),
        lattice_(*task.coordinates, task.points),
        sums_(*task.coordinates, task.points, task.weights, fit.centroids),
        lists_(task.n()),
        auction_(limits, fit.integral.columns) {
    for (Index j = 0; j < length(fit.potentials.values); ++j)
      auction_.prices[j] = fit.potentials.values[j] / task.capacities->unit_weights[0];
  }

  bool run() {
    const bool has_settled = make_rounds();
    fit_->integral.columns = auction_.columns;
    fit_->potentials.values = auction_.prices;
    for (double& value : fit_->potentials.values) value *= task_->capacities->unit_weights[0];
    fit_->potentials.expect_sampling_error(task_->n());
    return has_settled;
  }

 private:
  bool make_rounds() {
    const Params::Priced& params = kParams.priced;
    Run& run = meter_->run();
    const double small = small_move(*task_, fit_->centroids, auction_.columns);
    double precision = params.coarsest;
    double staleness = 1;  // the share of the points that have moved since the lists were made
    Index n_renewals = 0;
    while (fit_->n_rounds < task_->max_rounds && !run.out_of_time()) {
      run.report("Moving centers", static_cast<double>(++fit_->n_rounds) / task_->max_rounds);
      meter_->count_iteration();
      if (staleness > params.max_staleness) {
        choose_columns();
        staleness = 0;
      }
      measure();
      const std::optional<Index> n_moved = auction_.solve(lists_, precision, run);
      meter_->charge(auction_.work);
      if (!n_moved) return false;
      const double moved = 1.0 * *n_moved / task_->n();
      staleness += moved;
      const bool is_still = move_centroids() <= small;
      const bool was_fine = precision == params.finest;
      precision = is_still ? params.finest : std::clamp(moved, params.finest, params.coarsest);
      if (!is_still || !was_fine) continue;
      const bool is_stale = staleness > params.last_staleness || auction_.has_outrun_lists();
      if (!is_stale || ++n_renewals > params.max_renewals) return true;
      staleness = 1;
    }
    return false;
  }

  /// Lists for each point its own centroid, and the others of least cost plus price.
  void choose_columns() {
    const LatticeSites centers(lattice_, fit_->centroids);
    const Index padded = round_up(centers.count, kPanel);
    const double price_unit = lattice_.unit_square() * unit_ * unit_;
    std::vector<float> prices(padded, std::numeric_limits<float>::infinity());
    for (Index j = 0; j < centers.count; ++j)
      prices[j] = static_cast<float>(std::clamp(auction_.prices[j] / price_unit, -1e30, 1e30));
    const double work = task_->n() * (300 + 0.02 * centers.n_pairs * centers.count);
    meter_->charge(work, ceil_div(task_->n(), kChunk));
    meter_->run().parallel_chunks(task_->n(), kChunk, work, [&](Index start, Index count) {
      std::vector<float> totals(kTileRows * padded);
      const Buffer<std::int32_t> found(padded);
      std::vector<Query> queries;
      std::vector<Lowest<float>> blocks;
      for (Index first = start; first < start + count; first += kTileRows) {
        const LatticeSites rows(
            lattice_, {*task_->coordinates, Indices(task_->points).slice(first, kTileRows)});
        queries.clear();
        for (Index i = 0; i < rows.count; ++i) queries.push_back(rows.query(i, -rows.rounding));
        lattice_kernels().squares(centers.group(0, padded), queries, 1, totals.data(), padded);
        for (Index i = 0; i < rows.count; ++i) {
          totals[i * padded + auction_.columns[first + i]] = -1e35F;  // below any price
          std::int32_t* const list = &lists_.columns[(first + i) * kLength];
          list_lowest(&totals[i * padded], prices, found.data(), list);
          list_ways_out(&totals[i * padded], centers.count, blocks, list);
        }
      }
    });
    auction_.relist(lists_);
    has_moved_.assign(centers.count, 1);
  }

  /// Measures the listed centroids that have moved.
  void measure() {
    const Centroids& centroids = fit_->centroids;
    const double share = 1.0 * std::count(has_moved_.begin(), has_moved_.end(), 1) / centroids.k;
    const double work = task_->n() * kLength * (2 + 0.15 * share * centroids.width);
    meter_->charge(work, ceil_div(task_->n(), kChunk));
    meter_->run().parallel_chunks(task_->n(), kChunk, work, [&](Index first, Index count) {
      const auto squared = kernels().squared;
      const Buffer<double> row(centroids.width);
      for (Index i = first; i < first + count; ++i) {
        bool is_loaded = false;
        for (Index entry = i * kLength; entry < (i + 1) * kLength; ++entry) {
          const Index j = lists_.columns[entry];
          if (has_moved_[j] == 0) continue;
          if (!std::exchange(is_loaded, true))
            task_->coordinates->load_rows({&task_->points[i], 1}, row.data());
          lists_.costs[entry] =
              squared(row.data(), centroids.row(j), centroids.width) * unit_ * unit_;
        }
      }
    });
  }

  /// Returns the sum of their squared moves.
  double move_centroids() {
    Centroids& centroids = fit_->centroids;
    const Centroids last = centroids;
    sums_.update(auction_.columns, meter_->run());
    sums_.write_means(centroids, task_->n_fixed());
    double total = 0;
    for (Index j = 0; j < centroids.k; ++j) {
      const double move = kernels().squared(last.row(j), centroids.row(j), centroids.width);
      has_moved_[j] = static_cast<char>(move > 0);
      // As in `lloyd`, this keeps the cluster's load nearly the same.
      if (auction_.prices[j] != 0) auction_.prices[j] += move * unit_ * unit_;
      total += move;
    }
    return total;
  }

  const Task* task_;
  Fit* fit_;
  Meter* meter_;
  double unit_;
  Lattice lattice_;
  Sums sums_;
  flow::Shortlists lists_;
  flow::Auction auction_;
  std::vector<char> has_moved_;  // per centroid, since it was measured
};

}  // namespace

std::optional<flow::SizeLimits> limits_for_auctions(const Task& task) {
  if (!task.capacities || !task.options->start.empty() || task.n_fixed() == task.options->k)
    return std::nullopt;
  const flow::Capacities& capacities = *task.capacities;
  const flow::Load each = capacities.demands[0];
  if (capacities.k < kParams.priced.min_clusters || task.round_work() < kParams.priced.min_work ||
      task.coordinates->has_few_dimensions() || capacities.replicas > 1 || capacities.divisible ||
      capacities.has_outliers() || each == 0 || capacities.unit_weights[0] == 0 ||
      !are_equal(capacities.demands) || !are_equal(capacities.unit_weights) ||
      task.n() < capacities.k || task.n() * kLength > kMaxItems) {
    return std::nullopt;
  }
  flow::SizeLimits limits;
  for (Index j = 0; j < capacities.k; ++j) {
    limits.lowest.push_back(ceil_div(capacities.lowest[j], each));
    limits.highest.push_back(std::min<Index>(task.n(), capacities.highest[j] / each));
    if (limits.highest[j] < std::max<Index>(limits.lowest[j], 1)) return std::nullopt;
  }
  if (sum_of(limits.lowest) > task.n() || sum_of(limits.highest) < task.n()) return std::nullopt;
  return limits;
}

bool priced_rounds(const Task& task, const flow::SizeLimits& limits, Fit& fit, Meter& meter) {
  require_memory(36.0 * kLength * task.n(), "balancing " + std::to_string(task.n()) + " points",
                 "fit a sample, or use bwca.distributed.fit");
  return PricedRounds(task, limits, fit, meter).run();
}

}  // namespace bwca::means
