#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "bwca/center/k_center.hpp"
#include "bwca/median/k_median.hpp"

namespace bwca {

/// All that could still hold a better plan under size limits: give each cluster a column, and serve
/// each row that is no outlier by `replicas` of its listed pairs.
struct LimitedRemainder {
  Index n_columns = 0;
  Index n_fixed = 0;  ///< the first clusters have the first columns
  Index replicas = 1;
  /// Loads are in whole units, and must keep their limits exactly. They can be too large for a
  /// solver's tolerances to tell apart.
  std::vector<std::int64_t> lowest;   ///< load, per cluster
  std::vector<std::int64_t> highest;  ///< likewise
  std::vector<std::int64_t> demands;  ///< per row
  std::vector<double> weights;  ///< per row, against `outliers`; infinite if it must be served
  double outliers = 0;

  std::vector<Index> rows;     ///< per listed pair
  std::vector<Index> columns;  ///< likewise
  std::vector<double> costs;   ///< likewise; all 0 where any solution will do
};

/// A solution of a remainder.
struct LimitedAnswer {
  std::vector<Index> columns;   ///< per cluster
  std::vector<Index> clusters;  ///< each row's in turn, or -1
};

/// The automatic `k_median` or `k_center` under size limits or with replicas, in steps, for callers
/// who close the gap with an integer programme.
class LimitedSearch {
 public:
  /// With `for_proof`, a time limit is left for later steps. The source must outlive the search.
  LimitedSearch(const DistanceSource& source, const KMedianOptions& options, bool for_proof);
  LimitedSearch(const DistanceSource& source, const KCenterOptions& options, bool for_proof);
  LimitedSearch(const LimitedSearch&) = delete;
  LimitedSearch& operator=(const LimitedSearch&) = delete;
  ~LimitedSearch();

  [[nodiscard]] bool has_plan() const;

  /// Nothing once the plan is proven optimal or there is proven to be none, or time is up.
  std::optional<LimitedRemainder> remainder();

  /// Takes the best solution found for the last remainder, if any, and a bound on it, which is
  /// infinite if there is none. Says whether another remainder could gain anything.
  bool accept(const std::optional<LimitedAnswer>& answer, double bound);

  /// Infinite without a time limit.
  [[nodiscard]] double seconds_left() const;

  /// Throws LimitError or UnreachableError if there is no plan, and PackingUndecidedError if none
  /// is known.
  CenterClustering result();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bwca
