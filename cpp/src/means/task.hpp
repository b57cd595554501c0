#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "bwca/means/k_means.hpp"
#include "distance/coordinates.hpp"
#include "model/capacities.hpp"

// k-means: minimise Σᵢ wᵢ minⱼ ‖xᵢ − cⱼ‖² over centers c₁, ..., cₖ that may stand anywhere.
//
//   seeding.hpp   greedy k-means++ (Arthur and Vassilvitskii 2007), then Ward merges (merging.hpp)
//   local_search.hpp   relocation of centers, with Hartigan's rule as the descent (region.hpp)
//   lloyd.hpp     Lloyd's algorithm, with a min-cost flow as its assignment step under size limits
//   tracker.hpp   the assignment step without limits: Yinyang k-means (Ding et al. 2015), or in few
//                 dimensions the filtering algorithm (Kanungo et al. 2002)
//   lattice.hpp   the 16-bit points on which Yinyang and long seedings measure
//   priced_rounds.hpp   many clusters under limits: auctions, from a start by bisection.hpp
//   sums.hpp      the update step
//   spectral.hpp, continuous.hpp   lower bounds in many dimensions, and in few
//   sparse_*.hpp  the same steps for sparse rows
//
// solve/k_means.cpp is the entry point, and docs/dev/references.md lists the papers.
namespace bwca::means {

/// Under cosine, a mean of this length is left as it is. Copies of one direction are then exactly
/// their own centroid, and an empty cluster finds no point to take from them.
inline bool has_unit_length(double norm) { return std::abs(norm - 1) < 1e-13; }

/// A checked k-means problem.
struct Task {
  Task(const CoordinateSource& distances, const KMeansOptions& given, Run& run)
      : Task(distances, distances.coordinates(), given, run) {}
  Task(const DistanceSource& distances, const Coordinates& space, const KMeansOptions& given,
       Run& run);

  [[nodiscard]] Index n() const { return length(points); }
  [[nodiscard]] Index n_fixed() const { return length(options->fixed); }
  /// The centers that are not fixed, for each replica.
  [[nodiscard]] double n_free_each() const {
    return static_cast<double>(options->k - n_fixed()) / options->n_replicas;
  }
  /// The exponent of the distance in the cost.
  [[nodiscard]] double power() const { return coordinates->metric == Metric::cosine ? 1 : 2; }

  /// The counted work of a typical round of Lloyd's algorithm.
  [[nodiscard]] double round_work() const;

  /// The memory that a search or a bound may take. A fit to many float16 or 8-bit points should
  /// need no more than their own size.
  [[nodiscard]] double spare_bytes() const;

  /// A sample of a task with limits, with few rounds and a loose tolerance.
  [[nodiscard]] Task part(Indices rows) const;

  const DistanceSource* source;
  const Coordinates* coordinates;
  const KMeansOptions* options;
  Clients clients;
  std::vector<Index> points;    ///< those of positive weight or demand
  std::vector<double> weights;  ///< per entry of `points`; the largest is about 1
  double weight_unit;           ///< the caller's weight of 1 there: a power of two
  double outliers;              ///< the outlier budget, in the units of `weights`
  std::optional<flow::Capacities> capacities;
  Index max_rounds;
  double tolerance;
};

/// A cost that ranks fits even where the true one would vanish.
double scaled_cost(const Task& task, Assignment served);

}  // namespace bwca::means
