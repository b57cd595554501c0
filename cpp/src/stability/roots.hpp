#pragma once

#include <vector>

#include "stability/narrow.hpp"
#include "stability/pricing.hpp"

namespace bwca::stability {

/// Where searches start. What is proven here serves every cluster, and many factors.
class Roots {
 public:
  explicit Roots(Trial& trial);

  [[nodiscard]] const Floors& floors() const { return floors_; }

  /// Holds every plan within the budget.
  Node affordable(Trial& trial);

 private:
  /// What is known of the plans with no center in a group.
  struct Vacancy {
    std::vector<double> prices;
    double ruled_out_to = -kInfinity;  // the largest budget that none of them meets
    double open_from = kInfinity;      // the least at which that could not be shown
  };

  bool needs_a_center(Index g, Trial& trial);

  Node all_;
  Floors floors_;
  std::vector<Vacancy> vacancies_;
};

}  // namespace bwca::stability
