#include "assign/shortlist.hpp"

#include <algorithm>
#include <atomic>
#include <string>
#include <utility>

#include "assign/kernels.hpp"
#include "bwca/core/memory.hpp"
#include "distance/kernels.hpp"

namespace bwca::flow {
namespace {

/// Reads rows of costs a tile at a time, and ranks the columns of each.
class RowReader {
 public:
  RowReader(const Costs& costs, const Supply& supply, Span<double> prices, Index most_rows)
      : costs_(&costs),
        supply_(&supply),
        stride_(round_up(costs.n_columns, kLanes)),
        rows_(std::min(most_rows, round_up(4096 / stride_ + 1, kFilterRows))),
        tile_(rows_ * stride_),
        errors_(rows_),
        prices_(prices.begin(), prices.end()),
        lowest_price_(std::min(0.0, *std::min_element(prices.begin(), prices.end()))),
        saved_(supply.replicas) {
    prices_.resize(stride_, kInfinity);
    for (const double price : prices_) free_.push_back(price < kInfinity ? 0 : kInfinity);
  }

  /// Calls `use(point)` for each, during which the queries below are about that point.
  template <class Use>
  void for_each(Index first, Index count, const Use& use) {
    const bool are_units = supply_->masses.empty();
    for (Index begin = first; begin < first + count; begin += rows_) {
      const Index size = std::min(rows_, first + count - begin);
      costs_->rows(begin, size, tile_.data(), stride_, errors_.data());
      for (Index i = 0; i < size; ++i) {
        row_ = &tile_[i * stride_];
        rate_ = are_units ? 1 : supply_->rates[begin + i];
        error_ = errors_[i];
        prices_in_use_ =
            are_units || supply_->masses[begin + i] > 0 ? prices_.data() : free_.data();
        use(begin + i);
      }
    }
  }

  /// Writes the cheapest columns, and returns the priced costs of the last and the next.
  TwoLeast rank(Index* columns) {
    const Index last = supply_->replicas - 1;
    if (last == 0) {
      const TwoLeast found = two_least_(row_, prices_in_use_, rate_, stride_);
      columns[0] = found.column;
      return found;
    }
    for (Index copy = 0;; ++copy) {
      const TwoLeast found = two_least_(row_, prices_in_use_, rate_, stride_);
      columns[copy] = found.column;
      if (copy < last) {
        saved_[copy] = std::exchange(row_[found.column], kInfinity);
        continue;
      }
      while (copy-- > 0) row_[columns[copy]] = saved_[copy];
      return found;
    }
  }

  [[nodiscard]] double rate() const { return rate_; }
  [[nodiscard]] bool has_mass() const { return prices_in_use_ == prices_.data(); }
  [[nodiscard]] double cost(Index column) const { return rate_ * row_[column]; }
  [[nodiscard]] double price(Index column) const { return prices_in_use_[column]; }

  /// No column that seems to cost at most this much truly costs more than the result.
  [[nodiscard]] double above(double priced) const {
    return priced + costs_->relative_error * std::max(0.0, priced - lowest_price_) + rate_ * error_;
  }

 private:
  const Costs* costs_;
  const Supply* supply_;
  decltype(Kernels::two_least) two_least_ = kernels().two_least;
  Index stride_;
  Index rows_;
  std::vector<double> tile_;
  std::vector<double> errors_;
  std::vector<double> prices_;
  std::vector<double> free_;
  double lowest_price_;
  std::vector<double> saved_;

  double* row_ = nullptr;
  const double* prices_in_use_ = nullptr;
  double rate_ = 1;
  double error_ = 0;
};

double widest(Span<double> windows, const Index* columns, Index count) {
  double window = windows[columns[0]];
  for (Index copy = 1; copy < count; ++copy) window = std::max(window, windows[columns[copy]]);
  return window;
}

/// Settles a point whose row leaves doubt, by exact costs, and keeps its options if it has a
/// choice.
void list_options(const Costs& costs, const Supply& supply, const RowReader& reader, Index point,
                  double reach, Span<double> windows, Index* columns, Shortlist& part) {
  std::vector<Option>& options = part.options;
  const Index start = length(options);
  for (Index column = 0; column < costs.n_columns; ++column) {
    double cost = reader.cost(column);
    if (cost + reader.price(column) > reach) continue;
    if (costs.relative_error > 0) cost = reader.rate() * costs.at(point, column);
    if (cost < kInfinity) options.push_back({cost, static_cast<std::int32_t>(column), 0});
  }
  const auto priced = [&](const Option& option) {
    return option.cost + reader.price(option.column);
  };
  std::sort(options.begin() + start, options.end(), [&](const Option& a, const Option& b) {
    return priced(a) < priced(b) || (priced(a) == priced(b) && a.column < b.column);
  });
  const Index needed = std::min(supply.replicas, length(options) - start);
  for (Index copy = 0; copy < supply.replicas; ++copy)
    columns[copy] = copy < needed ? options[start + copy].column : -1;
  if (needed < supply.replicas) part.stranded.push_back(point);
  const double last = needed > 0 ? priced(options[start + needed - 1]) : 0;
  const double window = needed < supply.replicas ? 0 : widest(windows, columns, needed);
  const auto is_beyond = [&] { return priced(options.back()) > last + window; };
  while (length(options) > start + needed && is_beyond()) options.pop_back();
  if (length(options) == start + needed || !reader.has_mass()) return options.resize(start);
  part.open.push_back(point);
  part.starts.push_back(length(options));
}

void append(Shortlist& all, Shortlist& part) {
  all.stranded.insert(all.stranded.end(), part.stranded.begin(), part.stranded.end());
  for (Index i = 0; i < length(part.open); ++i) {
    for (Index at = part.starts[i]; at < part.starts[i + 1]; ++at) {
      part.options[at].owner = static_cast<std::int32_t>(all.open.size());
      all.options.push_back(part.options[at]);
    }
    all.open.push_back(part.open[i]);
    all.starts.push_back(length(all.options));
  }
  part = {};
}

}  // namespace

Shortlist shortlist(const Costs& costs, const Supply& supply, Span<double> prices, double window,
                    Run& run) {
  return shortlist(costs, supply, prices, std::vector<double>(costs.n_columns, window), run);
}

Shortlist shortlist(const Costs& costs, const Supply& supply, Span<double> prices,
                    Span<double> windows, Run& run) {
  constexpr Index kOptionsPerCheck = Index{1} << 22;
  constexpr double kBytesPerOption = 64;  // with what solvers keep for it
  const Index n = costs.n_points;
  const double row_work = costs.row_work + supply.replicas * (6 + 0.2 * costs.n_columns);
  const Index chunk =
      round_up(static_cast<Index>(std::max(1e5, row_work * n / 4096) / row_work) + 1, kFilterRows);
  const double widest_of_all = *std::max_element(windows.begin(), windows.end());
  Shortlist all;
  all.columns.resize(n * supply.replicas);
  std::vector<Shortlist> parts(ceil_div(n, chunk));
  std::atomic<Index> n_options{0};
  run.parallel_chunks(n, chunk, row_work * n, [&](Index first, Index count) {
    Shortlist& part = parts[first / chunk];
    RowReader reader(costs, supply, prices, count);
    reader.for_each(first, count, [&](Index point) {
      Index* columns = &all.columns[point * supply.replicas];
      const TwoLeast last = reader.rank(columns);
      // Where the order is in doubt, so is the window.
      const double above = reader.above(last.least);
      const double window =
          last.second <= above ? widest_of_all : widest(windows, columns, supply.replicas);
      const double reach = std::min(kLargestFinite, above + window);
      if (last.second <= reach || last.least == kInfinity)
        list_options(costs, supply, reader, point, reach, windows, columns, part);
    });
    const Index before = n_options.fetch_add(length(part.options));
    if ((before + length(part.options)) / kOptionsPerCheck == before / kOptionsPerCheck) return;
    require_memory(kBytesPerOption * (before + length(part.options)),
                   "choosing among " + std::to_string(before) + " close pairs of point and center",
                   "merge equal points into weights, or loosen the size limits");
  });
  all.options.reserve(n_options);
  for (Shortlist& part : parts) append(all, part);
  return all;
}

Survey survey(const Costs& costs, const Supply& supply, Span<double> prices, double n_options) {
  const Index n = costs.n_points;
  const Index run_length = std::min(n, n < 2000 ? 2 : kFilterRows);
  const Index n_runs =
      std::clamp<Index>(n / run_length / 10, std::min(n / run_length, Index{6}), 32);
  RowReader reader(costs, supply, prices, run_length);
  std::vector<Index> columns(supply.replicas);
  std::vector<double> slacks;
  slacks.reserve(n_runs * run_length * costs.n_columns);
  double paid = 0;
  for (Index run = 0; run < n_runs; ++run) {
    reader.for_each(run * n / n_runs, run_length, [&](Index /*point*/) {
      const double last = reader.rank(columns.data()).least;
      if (last < kInfinity) paid += reader.cost(columns.back());
      for (Index column = 0; column < costs.n_columns; ++column) {
        const double slack = reader.cost(column) + reader.price(column) - last;
        if (slack > 0 && slack < kInfinity) slacks.push_back(slack);
      }
    });
  }
  const auto n_rows = static_cast<double>(n_runs * run_length);
  const double rank = 1 + n_options * n_rows / n;
  if (rank >= length(slacks)) return {kInfinity, paid / n_rows};
  const auto chosen = slacks.begin() + static_cast<Index>(rank);
  std::partial_sort(slacks.begin(), chosen + 1, slacks.end());
  return {*chosen, paid / n_rows};
}

}  // namespace bwca::flow
