#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "median/large_bound.hpp"
#include "median/prover.hpp"

namespace bwca {

/// Chooses the route for an instance by its size, and shares out the work.
class MedianSolver {
 public:
  /// `start` holds candidates, as sites, to begin with. If they cannot be topped up to a feasible
  /// plan, a search for one follows, which throws if it fails.
  MedianSolver(const Problem& problem, const Objective& objective, Indices start, Run& run);

  /// Local search alone.
  void swap(Index swap_size);

  /// A near-optimal plan and a bound: in a fixed amount of work, or `until_the_limit` of time.
  void search_and_prove(bool until_the_limit);

  /// After `search_and_prove`: what is left for an integer programme, however large the instance.
  std::optional<Branch> reduce();

  Prover& prover();

  [[nodiscard]] const Instance& instance() const { return instance_; }
  [[nodiscard]] Workspace& workspace() { return *workspace_; }

  /// The new centers, as sites: fewer than were asked for if there are fewer places.
  [[nodiscard]] std::vector<Index> chosen() const;
  [[nodiscard]] double bound() const;
  [[nodiscard]] double work() const;

 private:
  using SampleSearch = std::function<void(const Sample&, Workspace&)>;

  MedianSolver(const Problem& problem, const Places& places, const Objective& objective,
               Indices start, Run& run);

  void tabulate_if_worthwhile();
  void bound_the_only_plan();
  [[nodiscard]] bool has_no_choice() const {
    return instance_.k == 0 || instance_.k == instance_.m();
  }
  [[nodiscard]] double estimate_pairs_per_column();
  [[nodiscard]] SampleSize sample_size(double most_pairs, double most_work) const;
  void open_workspace(double most_pairs);

  /// Lets `improve` work on a sample, then polishes on all the points.
  void search_sample(SampleSize size, double most_pairs, const SampleSearch& improve);
  std::optional<SamplePrices> solve_sample(double most_pairs);
  void search_large(bool until_the_limit);

  Run* run_;
  Random random_;
  Instance instance_;
  std::unique_ptr<DistanceSource> table_;
  Plan plan_;  // the best, until there is a workspace
  double pairs_per_column_ = 0;
  double bound_ = 0;
  double work_on_samples_ = 0;
  std::optional<Workspace> workspace_;
  std::optional<Prover> prover_;
};

}  // namespace bwca
