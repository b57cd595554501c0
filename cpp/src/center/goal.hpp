#pragma once

#include <vector>

#include "center/meter.hpp"
#include "problem.hpp"

namespace bwca::center {

/// Can `k` new centers serve all but the outliers within `radius`?
struct Question {
  double radius;
  Index k;
};

/// New centers, and how they serve the problem's points along with the fixed ones.
struct Plan {
  std::vector<Index> chosen;
  Nearest nearest;
  double radius = kInfinity;  ///< without the outliers
};

/// What to make small: the radius, or the number of new centers that serve everyone within the
/// problem's `max_distance`. Either is a cost, and each level of cost poses a question.
struct Goal {
  const Problem* problem;
  bool counts_centers = false;

  [[nodiscard]] Question at(double level) const;

  /// The highest level that only a cheaper plan meets, even if two queries round differently.
  [[nodiscard]] double just_below(double cost) const;

  [[nodiscard]] Plan plan(std::vector<Index> chosen, Meter& meter) const;
  [[nodiscard]] Plan plan_from(std::vector<Index> chosen, Nearest nearest) const;
  [[nodiscard]] double cost(const Plan& plan) const;

  /// How many centers to open: a plan has one even if every point may be an outlier.
  [[nodiscard]] Index count_of(Indices chosen) const;
};

/// What is known of the least cost.
struct Bracket {
  double lower = 0;
  double upper = kInfinity;
  std::vector<Index> chosen;  ///< a plan that costs `upper`, or while there is none a good attempt

  void offer(double cost, const std::vector<Index>& sites);
  void merge(const Bracket& other);
  [[nodiscard]] bool is_closed(const Goal& goal) const { return lower > goal.just_below(upper); }
};

}  // namespace bwca::center
