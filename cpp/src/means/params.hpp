#pragma once

#include <array>

#include "bwca/core/types.hpp"

namespace bwca::means {

/// The tuning of k-means. Work is a Meter's, for an effort of 1. Any values give valid plans and
/// bounds; these were chosen on `make bench ARGS=means_quality`.
struct Params {
  double max_kept_bytes = 0x1p27;  ///< for a copy of the points in 16 bits

  double large_compact_bytes = 1e8;  ///< of float16 or 8-bit points; see `Task::spare_bytes`

  // Seeding.
  double lavish_seeding_work = 2e7;  ///< with more, a step may open several draws, on a lattice
  // A runner-up must save a share of what the best draws lately saved. It is this work over the
  // seeding's, within these limits.
  double runner_up_work = 1.3e8;
  double min_runner_up_share = 0.15;
  double max_runner_up_share = 0.7;

  /// Rounds that may miss a nearer centroid.
  struct Guessing {
    double min_work = 3e6;      ///< of a round
    Index min_rounds = 12;      ///< that the fit may take, since the last one measures everything
    double min_measured = 0.6;  ///< the share of all distances that makes a round slow
    Index slow_rounds = 2;      ///< in a row, before the first guess
    /// A bound is aged by so many typical changes of a distance: one for each `unit_change`, as a
    /// share of the distance, within these limits.
    double unit_change = 4e-3;
    double min_changes = 0.5;
    double max_changes = 2;
    double cheap_round = 0.03;  ///< after one that measures a lower share, there is room for more
    double max_cosine = 0.4;    ///< with more, guessing would not pay
  } guessing;

  // Local search.
  double quick_work = 1e7;         ///< the most that follows each seeding
  double quick_sample_work = 3e6;  ///< the same on a small share of the points, where it gains less
  double quick_work_per_center = 2.5e5;
  double sweep_descents = 4;     ///< for each point in a sweep; that too must fit in the quick work
  Index sweep_region = 24;       ///< clusters in a region
  Index relocation_region = 10;  ///< at either end
  Index shake_region = 16;
  double shake_share = 0.4;       ///< of the trials
  double max_temperature = 0.04;  ///< as a share of a cluster's mean cost
  Index max_stalls = 8;  ///< under a time limit: doublings of the work that may bring no gain

  // Under limits.
  double start_share = 0.3;      ///< of the cheap fits; the others start from the best
  Index small_cluster = 20;      ///< points; with fewer, only the first start has a local search
  Index sample_per_center = 60;  ///< the least, for the first rounds

  /// Rounds with auctions, for many clusters under limits.
  struct Priced {
    Index min_clusters = 200;
    double min_work = 5e6;     ///< of a round of flows
    Index min_even_size = 40;  ///< smaller clusters end better from k-means++ than from bisection
    double max_displaced = 0.35;   ///< unless the limits take a larger share from the nearest seeds
    double max_correction = 0.01;  ///< the share of the points that the last flow may move
    double max_staleness =
        0.15;  ///< the share of the points that may move before lists are renewed
    double last_staleness = 0.02;  ///< the same, once the centroids stand still
    Index max_renewals = 8;        ///< from then on
    double coarsest = 0.1;         ///< the auction's precision, which follows the share that moves
    double finest = 1e-3;
  } priced;

  // With a bound it searches so many times as long, up to so much work or share of a time limit.
  double bound_effort = 100;
  double bound_search_work = 2e9;
  double bound_search_time = 0.15;

  // The choice of a bound. Losses and gaps are shares of the cost.
  double max_projection_loss = 0.1;
  double small_projection_loss = 0.002;  ///< needs no further axis
  double spectral_gap = 0.03;            ///< that bound seldom does better
  double ascent_time = 0.7;              ///< of the time left; the rest is for the proof

  struct Continuous {
    double min_work = 2e9;       ///< for the ascent, and again for the proof
    double work_per_pair = 1e4;  ///< of a point and a center
    double max_work = 2e10;
    double max_proof_work = 1e10;
    double proof_tolerance = 1e-4;  ///< as a share of a cluster's mean cost
    double first_slack = 0.2;       ///< the same, for the roughest proof
    double hard_slack = 0.08;   ///< the same; if the ascent proves no less, the proof starts rough
    double slack_share = 0.05;  ///< of the gap, which such a proof may add to it
    /// In one to four dimensions, a proof's work grows as about this power of 1 / slack.
    std::array<double, 4> box_growth{0.1, 0.25, 0.5, 0.9};
    Index summit_steps = 5;
    double rounds = 30;
    Index steps_per_round = 150;
    Index sites_per_center = 30;  ///< and dimension
    Index max_pool_growth = 6;
    Index cells_per_center = 300;
    Index min_cells = 8192;
    Index max_cells = 40'000;
    double momentum = 0.95;
    double first_temperature = 0.05;  ///< as a share of a cluster's mean cost
    double last_temperature = 2e-4;
  } continuous;

  struct Spectral {
    double work_per_cluster = 7e8;  ///< and more beyond 25 clusters, since a step takes k² a point
    double max_work = 7e10;
    double min_work_per_point = 4e4;  ///< a bound is worth so much, whatever the budget
    Index steps = 200;
    double small_input = 2e4;  ///< fewer points get more steps, up to twice as many
    Index min_steps = 60;
    double rank_per_cluster = 9.6;
    Index min_rank_per_cluster = 3;
    Index max_rank = 512;
    double max_entries = 6e7;  ///< of F: about 2 GB with G, Adam's moments and the certificate
    double min_sample_per_column = 200;  ///< of F, if the factors of all points do not fit
    double rate = 2;                     ///< of Adam at its highest, in cluster radii over √rank
    double first_temperature = 0.15;     ///< as a share of the last eigenvalue that counts
    double last_temperature = 0.005;
  } spectral;

  // Principal axes.
  Index axes_sample = 8192;
  Index wide_axes_sample = 2048;  ///< for points with more coordinates than this
  Index max_order = 4096;  ///< the points or their coordinates must be no more, for the eigenvalues
  Index max_dims = 65'536;
};

inline constexpr Params kParams;

}  // namespace bwca::means
