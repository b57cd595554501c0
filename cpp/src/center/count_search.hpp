#pragma once

#include <functional>
#include <optional>

#include "center/primal_heuristic.hpp"

namespace bwca::center {

/// Looks for fewer centers within a fixed radius R, by making the radius of k centers small. Among
/// dense points that finds better packings than asking for a cover with one center fewer, since
/// every small gain counts. In d dimensions, k centers of radius r suggest k (r / R)ᵈ for R.
class CountSearch {
 public:
  /// A first plan for a number of centers.
  using Start = std::function<Plan(const Objective&)>;

  /// The coreset must not be empty. The number of centers is reviewed after each `review_work`.
  CountSearch(const Objective& objective, const Pooling& pooling, Start start, double review_work,
              Meter& meter);
  CountSearch(const CountSearch&) = delete;
  CountSearch& operator=(const CountSearch&) = delete;

  /// Does one piece of work, which ends soon after the meter reaches `until`. The gap must be
  /// open, with a plan of at least two new centers.
  void step(Bounds& counts, double until);

  [[nodiscard]] bool has_stalled() const { return n_idle_ >= 2; }

 private:
  void review(const Bounds& counts);
  void restart(const Plan& plan);
  [[nodiscard]] double estimate(double gain) const;

  double radius_;  // R
  Model model_;    // with the present k, and no limit on the distance
  Pooling pooling_;
  Start start_;
  double review_work_;
  Meter* meter_;
  Random random_;
  Bounds radii_;
  std::optional<PrimalHeuristic> heuristic_;
  double next_review_ = 0;  // on the meter
  double reviewed_radius_ = kInfinity;
  Index n_idle_ = 0;  // reviews in a row that found the radius hardly smaller
};

}  // namespace bwca::center
