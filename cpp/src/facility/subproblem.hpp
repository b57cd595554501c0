#pragma once

#include <utility>
#include <vector>

#include "facility/duals.hpp"
#include "facility/regions.hpp"
#include "opt/knapsack.hpp"

namespace bwca::facility {

enum class State : char { free, open, closed };

/// What is left once the assignment constraints (Geoffrion and McBride 1978; Beasley 1993), the
/// outlier budget Z and the rules Σⱼ aₜⱼ yⱼ ≤ bₜ are relaxed:
///
///     L = r Σᵢ λᵢ − θ Z − Σₜ νₜ bₜ + min Σⱼ vⱼ yⱼ over the allowed numbers of sites,
///     vⱼ = fⱼ + Σₜ νₜ aₜⱼ − max { Σᵢ (λᵢ − cᵢⱼ) xᵢ : Σᵢ qᵢ xᵢ ≤ Uⱼ, 0 ≤ x ≤ 1 }.
///
/// Lower limits on loads are dropped. Where the number of sites is free, the first rule is a
/// knapsack that is solved, and not relaxed. With `duals.is_integral` both kinds of knapsack take
/// whole items, which gives more than the LP does (Cornuéjols, Sridharan and Thizy 1991), but no
/// certificate.
class Subproblem {
 public:
  /// The arguments must outlive it.
  Subproblem(const Instance& instance, const PairTable& table, Meter& meter);

  /// Of any two regions, one must hold the other or share no site with it.
  void restrict_to(std::vector<State> states, std::vector<RegionLimit> limits);

  /// At the multipliers of `duals`, whose prices and bound it sets.
  void solve(std::vector<double>& subgradient);

  /// The `duals` with every site of the instance free, stored or not, scaled down if that gives a
  /// better bound. `ranking` gets the sites that are the best for some row.
  Duals price_all(std::vector<Index>& ranking);

  // Of the last solution.
  [[nodiscard]] Indices live() const { return live_; }
  [[nodiscard]] double taken(Index site) const { return taken_[site]; }
  [[nodiscard]] std::vector<Index> chosen() const;
  [[nodiscard]] double savings(Index site) const { return savings_[site]; }
  /// No plan costs less that has a free site in this state, or that uses this pair whole.
  [[nodiscard]] double bound_with(Index site, State state) const;
  [[nodiscard]] double bound_with(Index row, Index site, double cost) const;
  [[nodiscard]] double linear_bound() const { return linear_bound_; }

  Duals duals;

 private:
  /// The rows that a site takes: all whole, but for a share of the last.
  struct Served {
    std::vector<KnapsackItem> items;
    double last_share = 1;
  };

  void estimate_savings();
  double solve_site(Index site, Column column, Served& served);
  [[nodiscard]] bool is_better(Index site, Index other) const {
    return std::pair(values_[site], site) < std::pair(values_[other], other);
  }
  double select();
  bool keep_region_limits(std::vector<State>& settled) const;
  double select_by_count();
  double select_by_knapsack();

  const Instance* instance_;
  const PairTable* table_;
  Meter* meter_;
  Index n_;
  std::vector<State> states_;
  std::vector<RegionLimit> limits_;  // the smallest region first
  bool solves_first_rule_ = false;

  std::vector<Index> live_;             // the sites that are not closed
  std::vector<double> savings_;         // per site: at least its knapsack's profit
  std::vector<double> linear_savings_;  // the same from its price alone
  std::vector<double> values_;          // per site: at most vⱼ
  std::vector<double> taken_;           // yⱼ
  std::vector<char> is_solved_;
  std::vector<Served> served_;
  double linear_bound_ = 0;  // with the first rule's knapsack fractional
  double margin_ = 0;        // for rounding
  double displaced_ = 0;     // the value of the site that gives way if one more must open
  double replacing_ = 0;     // and of the one that comes in if one must close
};

}  // namespace bwca::facility
