#pragma once

#include <optional>
#include <vector>

#include "core/random.hpp"
#include "facility/branching.hpp"
#include "opt/mip.hpp"

namespace bwca::facility {

/// Facility location with opening costs fⱼ, capacities Uⱼ, r replicas and rules on the sites:
///
///     min Σⱼ fⱼ yⱼ + Σᵢⱼ cᵢⱼ xᵢⱼ + Σᵢ pᵢ zᵢ
///     Σⱼ xᵢⱼ = r (1 − zᵢ),   xᵢⱼ ≤ yⱼ,   Lⱼ yⱼ ≤ Σᵢ qᵢ xᵢⱼ ≤ Uⱼ yⱼ,
///     k₁ ≤ Σⱼ yⱼ ≤ k₂,   Σⱼ aₜⱼ yⱼ ≤ bₜ,   y ∈ {0, 1},   x, z ∈ {0, 1} or, if split, in [0, 1].
///
/// In a maximum cover pᵢ = wᵢ. Otherwise pᵢ = 0, and Σᵢ wᵢ zᵢ is at most the outlier budget.
/// Plans come from the greedy algorithm, annealing and tabu search, and bounds from Lagrangian
/// relaxation and branching. This class holds the best of each, and shares out the work.
class Solver {
 public:
  /// The arguments must outlive it. `start` holds sites to try first, or none.
  Solver(const Instance& instance, Indices start, Meter& meter);

  /// Finds a first plan, whatever the time limit. Says whether there is one.
  bool start();

  /// Starts from a feasible plan instead.
  void start_from(const Plan& plan);

  /// One `effort` is the usual amount of work. A further call goes on from this one.
  void improve(double effort);

  /// Only raises the bound that needs no branching, instead of `improve`.
  void relax(double effort);

  /// Prepares for a proof, and gives the next programme of one. With `limits_work`, only a small
  /// one.
  std::optional<ReducedMip> next_mip(bool limits_work);

  /// Infinite if there is no plan.
  [[nodiscard]] double bound() const;
  [[nodiscard]] bool is_done() const {
    return incumbent.is_enough() || bound() >= incumbent.cutoff();
  }

  /// Of the best bound that needs no branching, as the kind `lagrangian`.
  [[nodiscard]] Certificate certificate() const {
    return certificate_of(*instance_, certified_, incumbent);
  }

  Incumbent incumbent;

 private:
  [[nodiscard]] std::vector<State> root_states() const;
  [[nodiscard]] double granularity() const;
  [[nodiscard]] bool has_expensive_steps() const;
  [[nodiscard]] bool suits_regions() const;
  void start_ascent();
  std::vector<Index> price_sites();
  void note(const Duals& duals);
  void raise_bound(double max_work, Index max_steps);
  void take_turns(double effort);
  void branch(double max_work);
  void record();

  // These and `start` are in heuristics.cpp.
  [[nodiscard]] const Instance& searched() const { return cover_ ? *cover_ : *instance_; }
  [[nodiscard]] std::vector<double> penalties() const;
  [[nodiscard]] Span<double> annealing_prices() const;
  std::vector<Index> descend(Indices start);
  void anneal(Indices start, double effort);
  void search(Indices start, double effort);
  void drop_spare_sites(double end);
  void cheapen_cover(double effort);
  void decompose(double effort);

  const Instance* instance_;
  std::optional<Instance> cover_;  // of a set cover: its shortfall
  Meter* meter_;
  Random random_;
  std::vector<Index> start_;
  PairTable table_;
  Relaxation relaxation_{*instance_, table_, *meter_};
  Duals duals_;            // to go on from
  Duals certified_;        // the best over all sites
  double best_bound_ = 0;  // the same with knapsacks of whole points
  bool has_taken_turns_ = false;
  bool is_part_ = false;  // of a decomposition
  bool is_proving_ = false;
  std::optional<Branching> branching_;
};

}  // namespace bwca::facility
