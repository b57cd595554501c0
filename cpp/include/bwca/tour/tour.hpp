#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "bwca/distance/source.hpp"

namespace bwca {

/// Time grows with the square of the number of stops, so more than this are refused.
inline constexpr Index kMaxStops = 100'000;

enum class TourMethod : std::uint8_t {
  automatic,  ///< local search and a Held-Karp bound, in a fixed amount of work
  greedy,     ///< optimal on 1.8-stable metrics; no bound
};

struct TourOptions : RunOptions {
  TourMethod method = TourMethod::automatic;
  /// A tour to improve, in place of the greedy one.
  std::optional<std::vector<Index>> start;
};

struct Tour {
  /// Every point once, from point 0. If the costs are symmetric, the lesser neighbour of 0 is next.
  std::vector<Index> stops;
  std::vector<double> legs;  ///< the cost from each stop to the next, and from the last to point 0
  double cost = 0;
  std::optional<double> lower_bound;  ///< no tour costs less
  bool symmetric = false;  ///< whether all costs are the same both ways, to a float's rounding

  [[nodiscard]] std::optional<double> gap() const;
  [[nodiscard]] bool optimal() const;
};

/// A short round trip through all points. Going from point i to point j costs the distance of point
/// i from site j. Throws UnreachableError if no tour has a finite cost, and UndecidedError if none
/// was found but one may exist.
Tour tour(const DistanceSource& source, const TourOptions& options = {});

/// All legs of all tours that cost no more than the best one known.
struct TourRemainder {
  /// That tour, perhaps without duplicate points. Tails and heads are positions in it.
  std::vector<Index> points;
  bool symmetric = false;  ///< if so, a leg is listed in one direction
  std::vector<Index> tails;
  std::vector<Index> heads;
  std::vector<double> costs;
};

namespace tours {
class Solver;
}

/// `tour`, for a caller who closes the gap with an integer programme. The source must outlive it.
class TourSearch {
 public:
  TourSearch(const DistanceSource& source, const TourOptions& options);
  TourSearch(TourSearch&&) noexcept;
  ~TourSearch();

  /// Of the best tour so far; infinite if there is none.
  [[nodiscard]] double cost() const;
  [[nodiscard]] bool is_closed() const;
  [[nodiscard]] double seconds_left() const;
  void report(const char* stage, double fraction);

  TourRemainder remainder();
  /// Takes another order of the remainder's points, unless it costs more.
  void accept(Indices stops);
  /// Takes the caller's proof that no tour of the remainder costs less than `bound`.
  void raise_bound(double bound);

  /// Throws as `tour` does.
  [[nodiscard]] Tour result() const;

 private:
  std::unique_ptr<tours::Solver> solver_;
};

/// Sets of positions whose subtour constraints are broken by these amounts of the remainder's legs.
/// There is at least one, unless all the constraints hold to within 1e-4.
std::vector<std::vector<Index>> subtours(const TourRemainder& remainder, Span<double> amounts);

}  // namespace bwca
