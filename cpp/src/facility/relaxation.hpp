#pragma once

#include <algorithm>
#include <vector>

#include "facility/subproblem.hpp"
#include "opt/volume.hpp"

namespace bwca::facility {

/// The Lagrangian relaxation: raises the bound of the `Subproblem` by the volume algorithm. Each λᵢ
/// stays within its cap, and within what the point pays for not being served.
class Relaxation {
 public:
  /// The arguments must outlive it.
  Relaxation(const Instance& instance, const PairTable& table, Meter& meter);

  /// Starts from these duals. The rest is as for `Subproblem::restrict_to`.
  void start(const Duals& duals, std::vector<State> states, std::vector<RegionLimit> limits = {});

  /// For so many steps, or until the bound is above `cutoff`. `target` is at least the optimum.
  void ascend(double target, double cutoff, Index steps);

  /// Makes the best duals the last.
  void return_to_best();

  /// `Subproblem::price_all` at the best duals.
  Duals price_all(std::vector<Index>& ranking);

  [[nodiscard]] const Duals& best() const { return best_; }
  [[nodiscard]] const Subproblem& last() const { return last_; }
  [[nodiscard]] bool has_converged() const;

  /// A running mean of yⱼ.
  [[nodiscard]] const std::vector<double>& shares() const { return shares_; }

  bool is_integral = false;  ///< whether knapsacks take whole items
  /// A cluster for each row, or none. The ascent then also moves each cluster's multipliers
  /// together, as a price on its capacity would.
  std::vector<Index> clusters;

 private:
  friend Volume<double>;

  void precondition(const std::vector<double>& slope, std::vector<double>& direction) const;
  [[nodiscard]] double project(Index at, double multiplier) const {
    return std::clamp(multiplier, 0.0, tops_[at]);
  }
  double evaluate(std::vector<double>& multipliers, std::vector<double>& subgradient);

  void set_tops();
  void set_scales(double target);
  void adjust_outlier_rate();
  void average_shares(double weight);

  const Instance* instance_;
  const PairTable* table_;
  Meter* meter_;
  Index n_;
  std::vector<double> tops_;    // of each multiplier
  std::vector<double> scales_;  // of each multiplier's steps
  double rate_step_ = 0.3;      // the next change of log θ
  Subproblem last_;
  Volume<double> volume_;
  Duals best_;
  std::vector<double> shares_;
};

}  // namespace bwca::facility
