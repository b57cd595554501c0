#include "center/sample.hpp"

#include <algorithm>

#include "bwca/core/random.hpp"

namespace bwca::center {
namespace {

std::vector<Index> rising_sample(Index count, Index size, std::uint64_t seed) {
  return rising(Random(seed).sample(iota(count), size));
}

double total_weight(const Problem& problem) {
  return std::accumulate(problem.weights.begin(), problem.weights.end(), 0.0);
}

}  // namespace

Problem sampled(const Problem& problem, Index size) {
  Problem few = problem;
  const std::vector<Index> kept = rising_sample(length(problem.points), size, problem.seed);
  few.points = pick(problem.points, kept);
  few.weights = pick(problem.weights, kept);
  few.outliers *= total_weight(few) / total_weight(problem);
  few.candidates =
      pick(problem.candidates, rising_sample(length(problem.candidates), size, problem.seed));
  few.n_new = std::min(few.n_new, length(few.candidates));
  few.points_are_candidates = problem.points_are_candidates && few.points == few.candidates;
  return few;
}

}  // namespace bwca::center
