#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "center/ascent.hpp"
#include "center/blend.hpp"
#include "center/descent.hpp"

namespace bwca::center {

/// Narrows a bracket from both ends at once. The two ends trade results only after set amounts of
/// work, so the outcome is the same on one thread and on two.
class Solver {
 public:
  Solver(const Goal& goal, Bracket start, Run& run);
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;

  /// The rough nanoseconds that a problem of this size gets by default.
  [[nodiscard]] double usual_work() const;

  /// Works until the bracket is closed, each end has done `work` more, or time is up.
  void narrow(double work);

  [[nodiscard]] double work() const { return descent_meter_.spent() + ascent_meter_.spent(); }
  [[nodiscard]] const Bracket& bracket() const { return bracket_; }
  [[nodiscard]] bool is_closed() const { return bracket_.is_closed(goal_); }

  /// A cover that every cheaper plan solves with `k()` columns, for another solver to decide.
  Cover pose();
  [[nodiscard]] Index k() const { return goal_.at(goal_.just_below(bracket_.upper)).k; }
  void accept(std::vector<Index> sites);
  void refute();

 private:
  /// Throws InternalError if a plan meets a level that was refuted.
  void check_bracket() const;
  Outline draw_outline();
  void start_from_outline();
  void step_second_thread(Bracket& bracket);
  void run_round(double length);

  Goal goal_;
  Run* run_;
  Bracket bracket_;
  double given_lower_ = bracket_.lower;  // no proof, if the caller wants just any plan within it
  std::atomic<bool> stop_{false};
  Meter descent_meter_{*run_, stop_};
  Meter ascent_meter_{*run_, stop_};
  Index usual_k_;
  Outline outline_;
  std::optional<Blend> blend_;
  Descent descent_;
  std::optional<Descent> rival_;
  Ascent ascent_;
  double worked_ = 0;
};

}  // namespace bwca::center
