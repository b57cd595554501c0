#include <doctest/doctest.h>

#include "bwca/center/k_center.hpp"
#include "bwca/means/k_means.hpp"
#include "bwca/median/k_median.hpp"
#include "small_problem.hpp"
#include "tiny_problem.hpp"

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

/// On a line each cluster is a run of the sorted points.
double least_squares(const std::vector<double>& sorted, Index k) {
  std::vector<Index> gaps = iota(length(sorted));
  gaps.erase(gaps.begin());
  double best = kInfinity;
  for (std::vector<Index> ends : subsets(gaps, k - 1)) {
    ends.push_back(length(sorted));
    double total = 0;
    auto first = sorted.begin();
    for (const Index end : ends) {
      const auto last = sorted.begin() + end;
      const double mean = std::accumulate(first, last, 0.0) / (last - first);
      for (; first != last; ++first) total += (*first - mean) * (*first - mean);
    }
    best = std::min(best, total);
  }
  return best;
}

TEST_CASE("the bound of k_means holds beside a poor fit, and is tight on pairs") {
  Tally tally;
  Random random(0);
  for (Index trial = 0; trial < 60; ++trial) {
    std::vector<double> line(6);
    for (double& value : line) value = random.below(30);
    std::sort(line.begin(), line.end());
    KMeansOptions options;
    options.k = 2 + random.below(3);
    options.start = iota(options.k);
    options.max_rounds = 1;
    options.bound = true;
    const MeansClustering found = k_means(PointSource<double>({line.data(), 6, 1}), options);
    CHECK(tally.holds(found.lower_bound.value(), least_squares(line, options.k)));
  }
  CHECK(tally.n_tight() > 5);
}

}  // namespace
