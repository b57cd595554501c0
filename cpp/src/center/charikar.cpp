#include "center/charikar.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "bwca/core/random.hpp"

namespace bwca::center {
namespace {

constexpr double kMostSide = 1500;  // of the table

std::vector<Index> rising_sample(Index count, Index size, std::uint64_t seed) {
  return rising(Random(seed).sample(iota(count), size));
}

/// The problem on at most `size` random points and as many candidates, with the same share of
/// outliers.
Problem sampled(const Problem& problem, Index size) {
  Problem few = problem;
  const std::vector<Index> kept = rising_sample(length(problem.points), size, problem.seed);
  few.points = pick(problem.points, kept);
  few.weights = pick(problem.weights, kept);
  few.outliers *= sum_of(few.weights) / sum_of(problem.weights);
  few.candidates =
      pick(problem.candidates, rising_sample(length(problem.candidates), size, problem.seed));
  few.n_new = std::min(few.n_new, length(few.candidates));
  few.points_are_candidates = problem.points_are_candidates && few.points == few.candidates;
  return few;
}

class DensestBalls {
 public:
  DensestBalls(const Problem& problem, Run& run)
      : problem_(&problem),
        run_(&run),
        table_(distance_table(*problem.source, problem.points, problem.candidates, run)),
        fixed_(problem.fixed.empty()
                   ? Nearest(n_)
                   : problem.source->nearest(problem.points, problem.fixed, run)) {}

  /// Every guess from the optimum up succeeds, so the search ends at or below it.
  std::vector<Index> bisect() {
    std::vector<double> guesses = table_;
    guesses.insert(guesses.end(), fixed_.distances.begin(), fixed_.distances.end());
    auto low = guesses.begin();
    auto high = std::remove(low, guesses.end(), kInfinity);
    std::vector<Index> best;
    while (low < high) {
      const auto middle = low + (high - low) / 2;
      std::nth_element(low, middle, high);
      const double guess = *middle;
      if (auto chosen = at(guess)) {
        best = std::move(*chosen);
        high = std::remove(low, middle, guess);
      } else {
        high = std::remove(middle, high, guess);
        low = middle;
      }
    }
    return pick(problem_->candidates, best);
  }

 private:
  /// Again and again opens the site with the most unserved weight within `radius`, and counts all
  /// within three times that as served.
  std::optional<std::vector<Index>> at(double radius) {
    const double wide = std::min(3 * radius, kLargestFinite);
    std::vector<double> unserved = problem_->weights;
    for (Index i = 0; i < n_; ++i) {
      if (fixed_.distances[i] <= wide) unserved[i] = 0;
    }
    // Weights only fall, so a stale one is an upper bound.
    std::vector<std::pair<double, Index>> heap(problem_->candidates.size());
    for (Index j = 0; j < length(heap); ++j) heap[j] = {kInfinity, j};
    std::make_heap(heap.begin(), heap.end());
    std::vector<Index> chosen;
    while (length(chosen) < problem_->n_new && !heap.empty()) {
      std::pop_heap(heap.begin(), heap.end());
      const auto [stale, site] = heap.back();
      const double* column = &table_[site * n_];
      double weight = 0;
      for (Index i = 0; i < n_; ++i)
        weight += unserved[i] * static_cast<double>(column[i] <= radius);
      if (weight < stale) {
        heap.back().first = weight;
        std::push_heap(heap.begin(), heap.end());
        continue;
      }
      if (weight == 0) break;
      heap.pop_back();
      chosen.push_back(site);
      for (Index i = 0; i < n_; ++i) unserved[i] = column[i] <= wide ? 0 : unserved[i];
    }
    run_->poll();
    if (sum_of(unserved) > problem_->outliers) return {};
    return chosen;
  }

  const Problem* problem_;
  Run* run_;
  Index n_ = length(problem_->points);
  std::vector<double> table_;
  Nearest fixed_;
};

}  // namespace

std::vector<Index> densest_balls(const Problem& problem, Run& run) {
  // On a graph each line of the table costs a search of the whole network.
  const double affordable = 1e9 / (problem.source->pair_work() * problem.source->n_points());
  const Problem few = sampled(problem, static_cast<Index>(std::clamp(affordable, 32.0, kMostSide)));
  return DensestBalls(few, run).bisect();
}

}  // namespace bwca::center
