#pragma once

#include <optional>
#include <vector>

#include "center/cover_bound.hpp"
#include "center/cover_branch.hpp"
#include "center/working_set.hpp"

namespace bwca::center {

/// Raises the lower end of a bracket by refuting levels: first with the linear relaxation of the
/// cover, and where that ends with branch and bound.
class Ascent {
 public:
  Ascent(const Goal& goal, Index k, Meter& meter);

  /// Does one piece of work, which ends soon after the meter reaches `until`.
  void step(Bracket& bracket, double until);

  /// The reduced cover at a level, over all candidates. One of the next two calls answers it.
  Cover pose(const Bracket& bracket, double level);
  void accept(Bracket& bracket, std::vector<Index> sites);
  void refute(Bracket& bracket, double needed = 0);

 private:
  Cover reduced_cover(const Bracket& bracket);
  [[nodiscard]] bool is_relaxation_spent(const Bracket& bracket) const;
  void relax(Bracket& bracket);
  void branch(Bracket& bracket, double until);
  double price_all_sites(const Cover& cover, const CoverBound& bound);
  bool add_undercovered(const Cover& cover, double least);

  Goal goal_;
  Meter* meter_;
  Random random_;
  WorkingSet working_;
  double level_ = -1;
  double ceiling_ = kInfinity;  // the relaxation did not refute this level
  Index rounds_left_ = 0;       // at this level
  Index effort_ = 1;

  std::optional<CoverTree> tree_;
  double boldness_ = 1;  // the part of the bracket that branching tries to remove at once
  double deadline_ = 0;  // on the meter, for this level
};

}  // namespace bwca::center
