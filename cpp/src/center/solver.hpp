#pragma once

#include <optional>
#include <vector>

#include "center/averaged_multipliers.hpp"
#include "center/count_search.hpp"
#include "center/lower_bounding.hpp"
#include "center/pacing.hpp"
#include "center/primal_heuristic.hpp"

// The p-center problem as a sequence of set covers. With balls Bⱼ = {i : dᵢⱼ ≤ r}, radius r can be
// met if and only if this is at most k. Point i weighs wᵢ, and oᵢ makes it an outlier.
//
//   min Σ yⱼ   s.t.  oᵢ + Σ {yⱼ : i ∈ Bⱼ} ≥ 1,   Σ wᵢ oᵢ ≤ W,   y and o binary.
//
// The dual of its LP relaxation is max Σ λᵢ − K(λ) with λ ≥ 0 and λ(Bⱼ) ≤ 1 for all j, where K is
// the fractional knapsack of λ within W. Any such λ with a value above k refutes r.
//
// Local search finds covers (Zhang et al. 2020), and bisection with the LP refutes radii (Elloumi,
// Labbé and Pochet 2004). Both add points as rows only when a solution misses them (as in Ales,
// Duran-Mateluna and Elloumi 2024). docs/dev/k-center.md says how the files fit.
namespace bwca::center {

/// Closes the gap with a primal heuristic and lower bounding, which share results after set amounts
/// of work. On a small problem they are two tasks. On a large one they take turns, and each runs
/// its own loops in parallel.
class Solver {
 public:
  /// With `is_coarse`, the model stands in for a larger one.
  Solver(const Objective& objective, Bounds start, Run& run, bool is_coarse = false);
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;

  /// The work that the heuristic and the bounding each get by default, times the run's effort.
  [[nodiscard]] double usual_work() const;

  /// Runs until the gap is closed, each of the two has had `work` more, or time is up. With a pool
  /// and finite work, it also ends once both have stalled.
  void narrow(double work);

  /// Passes the bounds to `Run::record` from now on. Only for the caller's own problem.
  void record_progress();

  /// Gives back their memory. Only the bounds and the evidence can be asked for afterwards.
  void free_searches();

  /// Gives a finished plan its lower bound, certificate and statistics. `presolve` made the model.
  void attach_evidence(Clustering& plan, const Presolve& presolve);

  [[nodiscard]] const Bounds& bounds() const { return bounds_; }
  [[nodiscard]] bool is_closed() const { return is_closed(bounds_); }

  /// Takes steps of another search until the gap is closed, time is up, or a step returns false.
  void narrow_by(const std::function<bool(Bounds&, Meter&)>& step);

  /// A cover that every better plan solves with `k()` columns, for another solver to decide.
  Cover pose() { return bounding().cover_at(bounds_, objective_.just_below(bounds_.upper)); }
  [[nodiscard]] Index k() const { return objective_.at(objective_.just_below(bounds_.upper)).k; }
  void accept(std::vector<Index> sites);
  void refute();

 private:
  [[nodiscard]] bool is_closed(const Bounds& bounds) const;
  [[nodiscard]] bool has_many_sites() const;
  [[nodiscard]] static Index coarse_size(Index k);
  LowerBounding& bounding();
  [[nodiscard]] Meter total() const;

  /// Throws InternalError if a plan meets a target that was refuted.
  void check_and_record() const;
  Coreset draw_coreset();
  Plan coarse_plan(const Objective& fine, Meter& meter);
  bool share_out(double length, bool may_stop);
  [[nodiscard]] bool has_stalled(const Pacing& pacing, double min_work_share) const;
  [[nodiscard]] bool has_heuristic_stalled() const;
  void start_count_search_if_due();
  void improve(Bounds& bounds);
  void raise_bound(Bounds& bounds);
  void run_two_tasks(double length);

  Objective objective_;
  Run* run_;
  Bounds bounds_;
  double given_lower_ = bounds_.lower;  // no proof, if the caller wants just any plan within it
  std::uint64_t seed_ = objective_.model->seed;
  bool is_coarse_;
  bool records_ = false;
  Meter meter_{*run_};
  Index typical_k_ = objective_.counts_centers ? length(bounds_.chosen) : objective_.model->n_new;
  Coreset coreset_ = draw_coreset();
  bool is_pooled_ = !is_coarse_ && (!coreset_.empty() || has_many_sites());
  bool takes_turns_ = is_coarse_ || is_pooled_;
  Meter heuristic_meter_{*run_, !takes_turns_};
  Meter bounding_meter_{*run_, !takes_turns_};
  Balls balls_{objective_, room_for_lists(*objective_.model)};
  std::optional<AveragedMultipliers> averaged_;
  std::optional<PrimalHeuristic> heuristic_;
  std::optional<CountSearch> count_search_;
  std::optional<LowerBounding> bounding_;
  double averaging_work_ = 0;
  bool needs_coarse_start_ = !coreset_.empty();
  Pacing upper_pacing_;
  Pacing lower_pacing_;
  double allowed_ = 0;  // the work of each of the two unless it stalls, by the end of this round
};

/// At most `n_new` candidates that, with the fixed centers, leave no more weight unreached than may
/// go unserved. Throws UnreachableError, naming the points that the best attempt leaves out, if
/// there are none, and UndecidedError if neither the search nor then `decide` settles that.
std::vector<Index> serving_centers(const Model& model, Run& run,
                                   const std::function<void(Solver&)>& decide = nullptr);

/// Throws as `serving_centers` does, unless the solver has a plan.
void require_plan(const Model& model, const Solver& solver, Run& run);

}  // namespace bwca::center
