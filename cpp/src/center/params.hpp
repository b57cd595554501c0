#pragma once

#include "bwca/core/types.hpp"

namespace bwca::center {

/// One kind of local search. Its target lies below the incumbent by the decrement, as a share of
/// the cost.
struct SearchParams {
  Index chains;
  Index columns_per_step;  ///< that a step evaluates, at most
  Index steps_per_center;  ///< on one pool, for all chains together
  Index pools;             ///< at one target
  double first_decrement;
  double growth;          ///< of the decrement after a success
  double cut;             ///< and after a failure
  double min_decrement;   ///< below it, the next is taken instead
  double next_decrement;  ///< 0 means a long search for any improvement
};

/// The numbers that steer the search. Any values give valid plans and bounds; these were chosen on
/// `make bench ARGS="center large"`. Work is in rough nanoseconds.
struct Params {
  // Rounds, after each of which the heuristic and the bounding share their results.
  double min_round_work = 3e4;
  double max_round_work = 4e8;

  // With a pool, a bound has stalled if the latest part of its work closed too little of the gap.
  double stall_window = 0.45;
  double stall_gain = 0.015;
  double min_heuristic_work = 0.5;  ///< as a share of the usual
  double min_bounding_work = 0.15;
  double stalled_share = 0.25;  ///< of a round, where the search may not stop
  Index points_per_site = 16;   ///< beyond this, the heuristic can stall without a pool too
  double min_few_sites_work = 0.1;

  // Primal heuristic.
  SearchParams whole_search{1, 64, 20, 1, 0.1, 1.2, 3, 1e-4, 0};
  SearchParams coarse_search{4, 64, 100, 1, 0.1, 1.2, 2, 3e-3, 0.01};
  SearchParams near_search{1, 16, 200, 1, 0.028, 1, 2, 2e-3, 0.01};
  SearchParams wide_search{4, 64, 30, 4, 0.06, 1.2, 2, 1e-3, 0.006};
  double max_decrement = 0.1;
  double penalty_kept = 0.9;        ///< from one cover to the next
  Index solo_steps_per_center = 3;  ///< before the chains start, since most covers are easy
  double chain_work = 2e6;          ///< between selections of the best chain

  // Its pools. Shifts are shares of the radius, and counts are for each center.
  double first_shift = 0.05;
  double wide_shift = 0.15;  ///< from which the wide search has turns, and a graph starts
  double max_shift = 0.2;
  double shift_growth = 1.25;  ///< after a failure
  Index sites_per_ring = 8;
  Index missed_rows = 6;       ///< after each cover that is found; a third of that without trees
  Index risky_rows = 100;      ///< with each pool on a graph
  Index net_size = 10;         ///< rows and sites of the coreset in a wide search
  Index core_size = 15;        ///< the same of the LP
  double gain_memory = 5e8;    ///< the work over which the two searches are compared
  double assumed_gain = 3e-4;  ///< added to that of each

  // Lower bounding.
  Index max_pool = 16000;  ///< more candidates are priced, unless there are few for each center:
  Index max_pool_per_center = 40;
  Index lp_steps = 256;
  Index node_lp_steps = 128;
  Index rounds_per_target = 12;  ///< of row generation
  double bisection_end = 0.05;   ///< the share of the gap that the LP leaves to branching
  double max_tree_entries = 3e7;

  // Averaged multipliers. Counts are for each center.
  Index min_pools = 16;
  Index pool_lp_steps = 96;
  double min_mean_weight = 0.15;  ///< of the latest multipliers
  double fit_lead = 0.7;  ///< how far the LP's radius is from the proven one towards its own limit
  Index first_rows = 30;
  Index max_rows = 200;
  Index new_columns = 18;
  double row_work_share = 0.25;
  double max_listed = 1.6e7;  ///< pairs of rows and candidates that are kept

  // Coreset. Work is a share of the usual.
  Index coarse_per_center = 50;
  double coarse_work = 0.25;
  double coarse_count_work = 0.05;  ///< the same with a fixed radius

  // The fewest centers by searches of the radius. Work is a share of the usual.
  double count_review_work = 0.15;
  double count_search_share = 3;  ///< of a round
};

inline constexpr Params kParams;

}  // namespace bwca::center
