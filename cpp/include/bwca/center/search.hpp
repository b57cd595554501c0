#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "bwca/center/k_center.hpp"

namespace bwca {

/// A set cover that every better plan solves: open at most `k` columns, so that the rows left
/// uncovered weigh at most `spare`.
struct CenterRemainder {
  Index k = 0;
  std::vector<Index> sites;  ///< per column
  /// Column j covers rows[starts[j]] to rows[starts[j + 1] - 1].
  std::vector<Index> starts;
  std::vector<std::int32_t> rows;
  std::vector<double> weights;  ///< per row
  double spare = 0;
};

/// The automatic `k_center` in steps, for callers who close the gap with an integer programme.
/// The source must outlive it.
class CenterSearch {
 public:
  /// Starts from the classic approximations.
  CenterSearch(const DistanceSource& source, const KCenterOptions& options);

  /// Looks only for some plan that serves all but the outliers within `max_distance`.
  static CenterSearch serving(const DistanceSource& source, const SitingOptions& options,
                              double max_distance);

  CenterSearch(CenterSearch&&) noexcept;
  CenterSearch& operator=(CenterSearch&&) noexcept;
  ~CenterSearch();

  /// Improves the plan and the bound for the usual amount of work, or else until they meet or time
  /// is up.
  void narrow(bool without_end);

  /// Nothing once the gap is closed or time is up.
  std::optional<CenterRemainder> remainder();

  /// Takes the sites of a solution of the last remainder.
  void accept(const std::vector<Index>& sites);

  /// Takes it as proven that the last remainder has no solution.
  void refute();

  /// Infinite without a time limit.
  [[nodiscard]] double seconds_left() const;

  /// The new centers of the best plan, which may be fewer than are to open. Throws
  /// UnreachableError if there is no plan, and UndecidedError if none is known.
  std::vector<Index> chosen();

  /// That plan, with any freedom spent on the total distance. Throws as `chosen` does.
  CenterClustering result();

 private:
  struct State;
  explicit CenterSearch(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace bwca
