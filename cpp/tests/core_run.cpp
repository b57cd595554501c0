#include <doctest/doctest.h>

#include <atomic>
#include <stdexcept>
#include <thread>

#include "bwca/core/errors.hpp"
#include "bwca/core/run.hpp"

namespace bwca {
namespace {

/// Two items on two threads, of which the other thread's never ends by itself.
void run_beside_an_endless_item(Run& run, const std::function<void()>& own_item) {
  const auto caller = std::this_thread::get_id();
  std::atomic<int> n_begun{0};
  run.parallel_for(2, 1e9, [&](Index /*item*/) {
    for (++n_begun; n_begun < 2;) std::this_thread::yield();
    if (std::this_thread::get_id() == caller) return own_item();
    while (true) run.poll();
  });
}

TEST_CASE("a cancellation ends the items of other threads, also once the caller has none") {
  std::atomic<bool> is_idle{false};
  RunOptions options;
  options.threads = 2;
  options.on_progress = [&](const Progress& /*progress*/) { return !is_idle; };
  Run run(options);
  CHECK_THROWS_AS(run_beside_an_endless_item(run, [&] { is_idle = true; }), Cancelled);
}

TEST_CASE("so does an error, which is the one that the caller gets") {
  RunOptions options;
  options.threads = 2;
  Run run(options);
  const auto fail = [] { throw std::range_error("own"); };
  CHECK_THROWS_AS(run_beside_an_endless_item(run, fail), std::range_error);
  CHECK_NOTHROW(run.poll());
}

}  // namespace
}  // namespace bwca
