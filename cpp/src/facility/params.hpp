#pragma once

#include <algorithm>

#include "assign/integral.hpp"
#include "opt/volume.hpp"

namespace bwca::facility {

/// The tuning of the search with opening costs and capacities. Work is a Meter's, for an effort of
/// 1. Any values give valid plans and bounds; these were chosen on `make bench ARGS=facility`.
struct Params {
  double dense_pairs = 2e6;   ///< up to here all pairs are stored, and beyond it those below a cap
  double stored_pairs = 8e6;  ///< beyond this only some sites are stored, and the others priced
  double stored_per_point = 30;
  double min_stored_share = 0.03;  ///< of the sites, for a bound that is worth seeking under limits
  Index cap_rank = 4;  ///< a cap is the cost from the open site that is so many beyond the last
  double max_pass_work = 2e10;  ///< of pricing all sites once

  Index rounds = 4;         ///< in which ascent and search take turns
  Index priced_rounds = 8;  ///< the same where sites are priced
  Index steps_per_round = 120;
  double bound_work = 1.2e10;

  double annealing_work = 4e9;
  double sweeps = 3000;              ///< over all sites, in all chains
  double first_temperature = 0.06;   ///< of the mean loss from closing a site
  double last_temperature = 0.03;    ///< of the first
  double flow_search_work = 1.6e10;  ///< under capacities
  Index moves_tried = 24;            ///< by a flow, before a plan counts as a local optimum
  double branching_work = 6e9;       ///< three times as much for whole points under capacities
  Index steps_per_node = 40;
  Index max_whole_items = 40;   ///< a site that takes more points keeps its fractional knapsack
  double exact_branching = 40;  ///< times `branching_work`, before a MIP solver takes over

  /// With more, the searches end after a round that gains nothing, and branching after a quarter
  /// of its work that closes less than `min_gap_closed` of the gap.
  double many_points_per_site = 20;
  double min_gap_closed = 0.05;

  // For large clusters with many sites to choose from.
  Index min_recentered_cluster = 40;  ///< points, on average
  Index min_sites_per_center = 5;
  Index max_grouped_sites = 4000;  ///< into regions
  double min_regional_gap = 0.02;
  Index steps_per_region = 80;
  double first_regional_step_size = 0.01;
  double cluster_step = 3;  ///< of a whole cluster's multipliers, beside that of a single one

  flow::RepairParams first_repair{4, 5e7, 0};  ///< of a flow, into whole points
  flow::RepairParams last_repair{200, 3e8, 0};
  Index polished = 8;  ///< sets of sites that get the latter at the end

  double max_tabu_pairs = 2e4;  ///< of points and centers, where the plan suits decomposition
  Index min_decomposed = 16;    ///< clusters
  Index max_decomposed_cluster = 250;  ///< points, on average
  Index rows_per_part = 150;           ///< at first
  Index pairs_per_part = 60'000;
  double part_effort = 0.004;
  double decomposition_work_per_row = 1.5e7;  ///< and in all between the next two
  double min_decomposition_work = 1e10;
  double max_decomposition_work = 9e10;
  double usual_decomposed_gap = 0.03;  ///< the work is in proportion to the gap, up to twice this
  double max_polished_pairs =
      2e7;  ///< of points and centers; beyond this flows are too slow to try many

  VolumeParams ascent{/*growth=*/1.3, /*shrinkage=*/0.66, /*patience=*/6,
                      /*min_weight=*/0.03, /*max_weight=*/0.3};
  double first_step_size = 0.3;
  double last_step_size = 1e-6;

  [[nodiscard]] double max_stored_pairs(double n_points) const {
    return std::max(stored_pairs, stored_per_point * n_points);
  }

  /// About what share of the sites the table of a sum holds, where so many open.
  [[nodiscard]] double stored_share(double n_points, double n_sites, double n_open) const {
    const double per_site = n_points * std::min(1.0, (1 + cap_rank) / n_open);
    return std::min(1.0, max_stored_pairs(n_points) / per_site / n_sites);
  }

  [[nodiscard]] bool suits_large_clusters(double n_points, double n_sites, double n_open) const {
    return n_points >= min_recentered_cluster * n_open && n_sites >= min_sites_per_center * n_open;
  }
};

inline constexpr Params kParams;

}  // namespace bwca::facility
