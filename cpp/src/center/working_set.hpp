#pragma once

#include <vector>

#include "bwca/core/random.hpp"
#include "center/cover.hpp"
#include "center/goal.hpp"

namespace bwca::center {

/// The few points that decide a problem, with their distances to a pool of sites. What cannot cover
/// them cannot cover all points, and a cover that misses other points shows which to add.
class WorkingSet {
 public:
  struct Row {
    Index point;            ///< a position in the problem's points
    double fixed_distance;  ///< to the nearest fixed center
    Index nearest_site;     ///< which every partial pool holds; -1 if there is none
    std::vector<Id> sites;  ///< positions in the pool
    std::vector<double> distances;
    double dual = 0;
    Id penalty = 0;
  };

  /// Starts with every candidate in the pool unless there are too many for `k` centers.
  WorkingSet(const Problem& problem, Index k, Meter& meter);

  [[nodiscard]] bool has_all_sites() const { return pool_.size() == problem_->candidates.size(); }
  [[nodiscard]] bool has(Index point) const { return row_of_[point] >= 0; }
  [[nodiscard]] Index pool_limit() const { return pool_limit_; }
  [[nodiscard]] double n_entries() const;
  [[nodiscard]] std::vector<Row>& rows() { return rows_; }
  [[nodiscard]] const std::vector<Index>& pool() const { return pool_; }

  /// How many points to add in one round.
  [[nodiscard]] Index quota() const;

  void add(Indices points);

  /// Adds points that a plan leaves beyond `radius`: enough of them to rule the plan out.
  void add_missed(const Plan& plan, double radius, Random& random);

  /// Keeps only the flagged rows.
  void retain(const std::vector<char>& flags);

  void set_pool(std::vector<Index> sites);

  /// The cover at a radius of at most `horizon`, up to which distances are kept for later calls.
  Cover cover(double radius, double horizon);

  /// The least radius above that of the last cover at which it could change.
  [[nodiscard]] double next_radius() const { return next_radius_; }

  /// The least radius that gives the last cover.
  [[nodiscard]] double tight_radius() const { return tight_radius_; }

  /// Keeps a cover's shares and duals as the start of the next.
  void remember(const Cover& cover);

 private:
  void gather();
  void narrow(double horizon);
  void find_nearest_sites(Index first_row);
  [[nodiscard]] std::vector<Index> source_points(Index first_row) const;

  const Problem* problem_;
  Meter* meter_;
  Index k_;
  Index pool_limit_;
  std::vector<Index> pool_;  // rising
  std::vector<double> shares_;
  std::vector<Row> rows_;
  std::vector<Id> row_of_;  // per point, or -1
  Index n_gathered_ = 0;    // rows that have their distances
  double horizon_ = -1;
  double next_radius_ = 0;
  double tight_radius_ = 0;
};

/// The position of a value in a rising list, or -1.
Index position_in(Indices rising, Index value);

}  // namespace bwca::center
