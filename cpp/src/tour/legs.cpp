#include "tour/legs.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <numeric>

#include "bwca/core/errors.hpp"
#include "bwca/core/memory.hpp"

namespace bwca::tours {
namespace {

constexpr Index kMostStoredByChoice = 2000;
constexpr double kAsymmetryOfRounding = 4 * std::numeric_limits<float>::epsilon();

}  // namespace

Legs::Legs(const DistanceSource& source, Run& run) : source_(&source), n_(source.n_points()) {
  if (n_ > kMostStoredByChoice && !source.stored() && source.all_finite() &&
      source.is_symmetric()) {
    return;
  }
  require_memory(8.0 * n_ * n_, "the costs among " + std::to_string(n_) + " stops",
                 "give coordinates, which need no table");
  run.report("measuring legs", 0);
  table_ = distance_table(source, iota(n_), iota(n_), run);
  survey(run);
  if (!source.all_finite()) require_ways_in_and_out(run);
}

void Legs::survey(Run& run) {
  whole_ = true;
  for (Index i = 0; i < n_; ++i) {
    run.poll();
    table_[i * n_ + i] = 0;
    for (Index j = 0; j < i; ++j) {
      const double there = table_[j * n_ + i];
      const double back = table_[i * n_ + j];
      symmetric_ &= std::max(there, back) <= std::min(there, back) * (1 + kAsymmetryOfRounding);
      for (const double leg : {there, back}) {
        whole_ = whole_ && leg == std::floor(leg);
        if (leg < kInfinity) longest_ = std::max(longest_, leg);
      }
    }
  }
  // The lesser of the two directions keeps a bound valid for both.
  for (Index i = 0; symmetric_ && i < n_; ++i) {
    run.poll();
    for (Index j = 0; j < i; ++j) {
      table_[i * n_ + j] = table_[j * n_ + i] = std::min(table_[i * n_ + j], table_[j * n_ + i]);
    }
  }
}

void Legs::require_ways_in_and_out(Run& run) const {
  std::vector<Index> cut_off;
  std::array<std::vector<bool>, 2> reached;
  for (const bool outward : {false, true}) {
    std::vector<bool>& seen = reached[outward];
    seen.assign(n_, false);
    seen[0] = true;
    for (std::vector<Index> stack{0}; !stack.empty();) {
      const Index last = stack.back();
      stack.pop_back();
      run.poll();
      for (Index next = 0; next < n_; ++next) {
        if (seen[next] || (outward ? cost(last, next) : cost(next, last)) == kInfinity) continue;
        seen[next] = true;
        stack.push_back(next);
      }
    }
  }
  for (Index i = 0; i < n_; ++i) {
    if (!reached[0][i] || !reached[1][i]) cut_off.push_back(i);
  }
  if (cut_off.empty()) return;
  throw UnreachableError("no route leads from the first stop to these and back", cut_off);
}

double Legs::cost(Index from, Index to) const {
  return is_stored() ? table_[to * n_ + from] : source_->distance(from, to);
}

void Legs::costs(Index point, Indices others, bool outward, double* out) const {
  if (!is_stored()) {
    source_->block(others, {&point, 1}, out);
  } else if (outward && !symmetric_) {
    for (const Index other : others) *out++ = table_[other * n_ + point];
  } else {
    for (const Index other : others) *out++ = table_[point * n_ + other];
  }
}

std::vector<double> Legs::along(Indices stops) const {
  std::vector<double> legs(stops.size());
  for (Index i = 0; stops.size() > 1 && i < stops.size(); ++i) {
    const Indices next = stops.slice((i + 1) % stops.size(), 1);
    if (source_->stored()) {
      source_->block(stops.slice(i, 1), next, &legs[i]);
    } else {
      legs[i] = cost(stops[i], next[0]);
    }
  }
  return legs;
}

double Legs::safe(double bound) const {
  if (bound == kInfinity) return bound;
  // Twice, since points that count as one stop rely on the true distances' triangle inequality.
  const Tolerance each = source_->tolerance();
  const double summing = n_ * std::numeric_limits<double>::epsilon();
  const double lowered =
      Tolerance{2 * each.relative + summing, 2 * n_ * each.absolute}.below(bound);
  return whole_ ? std::ceil(lowered) : lowered;
}

std::vector<Index> greedy_tour(const Legs& legs, Run& run) {
  const Index n = legs.size();
  std::deque<Index> path{0};
  std::vector<Index> left(n - 1);
  std::iota(left.begin(), left.end(), 1);
  std::vector<double> before(n - 1);
  std::vector<double> after(n - 1);
  if (n > 1) legs.costs(0, left, false, before.data());
  for (bool at_back = true; !left.empty();) {
    run.report("greedy tour", 1 - std::pow(static_cast<double>(left.size()) / n, 2));
    legs.costs(at_back ? path.back() : path.front(), left, at_back,
               (at_back ? after : before).data());
    const auto first = std::min_element(before.begin(), before.end());
    const auto last = std::min_element(after.begin(), after.end());
    at_back = *last <= *first;
    const Index chosen = at_back ? last - after.begin() : first - before.begin();
    path.insert(at_back ? path.end() : path.begin(), left[chosen]);
    left.erase(left.begin() + chosen);
    before.erase(before.begin() + chosen);
    after.erase(after.begin() + chosen);
  }
  return {path.begin(), path.end()};
}

}  // namespace bwca::tours
