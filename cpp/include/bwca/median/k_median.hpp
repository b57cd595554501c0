#pragma once

#include <vector>

#include "bwca/siting.hpp"

namespace bwca {

enum class MedianMethod : std::uint8_t {
  automatic,  ///< near-optimal, with a lower bound
  swap,       ///< local search alone
  resilient,  ///< the best cut of the minimum spanning tree: optimal on 2-resilient input
};

struct KMedianOptions : SitingOptions {
  MedianMethod method = MedianMethod::automatic;
  double power = 1;  ///< at least 1
  /// The search ends when no exchange of up to this many centers helps.
  Index swap_size = 1;
  /// No point may be served from farther away.
  double max_distance = kInfinity;
};

/// Places centers so that the weighted sum of distance to the power is small.
Clustering k_median(const DistanceSource& source, const KMedianOptions& options);

}  // namespace bwca
