#include <doctest/doctest.h>

#include "bwca/center/k_center.hpp"
#include "bwca/median/k_median.hpp"
#include "small_problem.hpp"

// Python tests these far more, but does not run under the sanitizers.
namespace {

using namespace bwca;

template <class Options, class Solve>
void check_against_brute_force(double power, const Solve& solve) {
  for (std::uint64_t seed = 0; seed < 25; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    SmallProblem small(random, 60);
    Options options;
    static_cast<SitingOptions&>(options) = small.options;
    const Clustering plan = solve(*small.source, options);
    const double best = small.optimum(power);
    CHECK(*plan.lower_bound <= best * (1 + 1e-12));
    CHECK(plan.cost == doctest::Approx(best).scale(0));
  }
}

TEST_CASE("k_center finds the optimum of a small problem") {
  check_against_brute_force<KCenterOptions>(kInfinity, k_center);
}

TEST_CASE("k_median finds the optimum of a small problem") {
  check_against_brute_force<KMedianOptions>(1, k_median);
}

}  // namespace
