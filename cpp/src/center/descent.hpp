#pragma once

#include <optional>
#include <vector>

#include "center/cover_search.hpp"
#include "center/outline.hpp"
#include "center/survey.hpp"
#include "center/working_set.hpp"

namespace bwca::center {

/// Lowers the upper end of a bracket: asks local search for a cover at ever lower levels.
/// With an outline it looks only near the best plan. Without one it may move centers anywhere.
class Descent {
 public:
  Descent(const Goal& goal, Index k, const Outline& outline, std::uint64_t seed, Meter& meter);

  /// Does one piece of work, which ends soon after the meter reaches `until`.
  void step(Bracket& bracket, double until);

 private:
  void aim(const Bracket& bracket);
  void pose(const Bracket& bracket);
  void keep_attempt();
  void learn_from(const Plan& plan);
  void regroup();
  Plan evaluate();

  Goal goal_;
  const Outline* outline_;
  Meter* meter_;
  Random random_;
  WorkingSet working_;
  double level_ = kInfinity;
  double stride_;       // how far below the best cost to aim, as a part of it
  Index patience_ = 0;  // steps left before aiming less low
  std::vector<Index> sites_;
  std::optional<Cover> cover_;
  CoverAttempt attempt_;
  std::optional<Survey> survey_;
};

}  // namespace bwca::center
