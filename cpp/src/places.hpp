#pragma once

#include <optional>
#include <vector>

#include "problem.hpp"

namespace bwca {

/// A problem with one candidate at each place. Copies cost time, and they weaken a relaxation,
/// which can open one place many times over.
class Places {
 public:
  /// With `merges_points`, one point at each place also takes the weight of all that are there.
  Places(const Problem& given, bool merges_points, Run& run);

  /// Its least cost is the given problem's. It is for solving, and the given one for finishing.
  [[nodiscard]] const Problem& problem() const { return merged_ ? *merged_ : *given_; }

  /// For each site, the candidate that is kept at its place, or else the site itself.
  [[nodiscard]] std::vector<Index> stand_ins(Indices sites) const;

 private:
  void choose_stand_ins(Indices firsts);
  void merge_points(Indices firsts);

  const Problem* given_;
  std::optional<Problem> merged_;
  std::vector<Index> stand_ins_;  // per site
};

}  // namespace bwca
