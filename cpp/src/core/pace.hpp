#pragma once

#include "bwca/core/run.hpp"

namespace bwca {

/// Polls now and then, for a loop whose steps are too short to read the clock in each.
class Pulse {
 public:
  explicit Pulse(Run& run) : run_(&run) {}

  void beat() {
    if (++beats_ % kBeatsPerPoll == 0) run_->poll();
  }

 private:
  static constexpr unsigned kBeatsPerPoll = 1U << 16U;

  Run* run_;
  unsigned beats_ = 0;
};

/// What the search for a first answer gets beyond the time limit, so that a limit of 0 leaves no
/// small problem undecided.
inline constexpr double kGraceSeconds = 0.5;

inline bool is_overdue(const Run& run) { return run.seconds_left() < -kGraceSeconds; }

/// The pairs of an integer programme that could still be built and presolved in time.
inline double pairs_in_time(const Run& run) { return 1e5 * (run.seconds_left() + kGraceSeconds); }

}  // namespace bwca
