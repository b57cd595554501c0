#pragma once

#include <atomic>
#include <exception>
#include <functional>

#include "bwca/distance/source.hpp"

namespace bwca::center {

/// Counts one thread's work in rough nanoseconds. Decisions follow the count and never the clock,
/// so that results repeat.
class Meter {
 public:
  /// Thrown by `spend` once `stop` is set.
  struct Stopped : std::exception {};

  Meter(Run& run, const std::atomic<bool>& stop) : run_(&run), stop_(&stop) {}

  [[nodiscard]] Run& run() const { return *run_; }
  [[nodiscard]] double spent() const { return spent_; }

  void spend(double work) {
    spent_ += work;
    if (spent_ < next_poll_) return;
    next_poll_ = spent_ + 1e5;
    if (*stop_) throw Stopped();
    run_->poll();
  }

  /// A range search on this thread. `visitor` sees the pairs of one batch of sites after another,
  /// and `end_batch`, if given, is called after each.
  void search(const DistanceSource& source, Indices points, double radius, Indices sites,
              const RangeSearch::Visitor& visitor, const std::function<void()>& end_batch = {});

  Nearest nearest(const DistanceSource& source, Indices points, Indices centers);

 private:
  Run* run_;
  const std::atomic<bool>* stop_;
  double spent_ = 0;
  double next_poll_ = 0;
};

}  // namespace bwca::center
