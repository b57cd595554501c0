#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "bwca/median/k_median.hpp"

namespace bwca {

/// All that could still hold a better plan: open `k` columns, so that each row pays the least of
/// its cap and its listed costs from open columns, unless it is among the outliers.
struct MedianRemainder {
  Index k = 0;
  Index n_columns = 0;
  std::vector<double> caps;     ///< per row
  std::vector<double> weights;  ///< per row; they count only against `outliers`
  double outliers = 0;

  std::vector<Index> rows;     ///< per listed pair
  std::vector<Index> columns;  ///< likewise
  std::vector<double> costs;   ///< likewise; below the row's cap

  double best = 0;  ///< the cost to beat, in the units of the costs
};

/// `k_median` or `max_cover` in steps, for callers who close the gap with an integer programme.
class MedianSearch {
 public:
  /// Searches as the options' method does. With `for_proof`, a time limit is left for later steps.
  /// The source must outlive the search.
  MedianSearch(const DistanceSource& source, const KMedianOptions& options, bool for_proof);
  MedianSearch(const DistanceSource& source, const MaxCoverOptions& options, bool for_proof);
  MedianSearch(const MedianSearch&) = delete;
  MedianSearch& operator=(const MedianSearch&) = delete;
  ~MedianSearch();

  /// Nothing once the plan is proven optimal or time is up. Throws MemoryLimitError if it is too
  /// large for an integer programme, unless there is a time limit.
  std::optional<MedianRemainder> remainder();

  /// Takes the best columns found for the last remainder, if any, and a bound on it. Says whether
  /// that plan paid a cap that was too low, so that the next remainder will be a stricter one.
  bool accept(const std::optional<std::vector<Index>>& columns, double bound);

  /// Infinite without a time limit.
  [[nodiscard]] double seconds_left() const;

  Clustering result();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bwca
