#pragma once

#include <memory>

#include "means/centroids.hpp"

namespace bwca::means {

/// Follows each point's nearest centroid while the centroids move. The first wins a tie.
class Tracker {
 public:
  virtual ~Tracker() = default;

  /// Valid until the next call.
  virtual Indices nearest(const Centroids& centroids, Run& run) = 0;
};

/// Keeps, for each point, bounds on its distance from its own centroid and from each group of the
/// others. Only the groups that those do not rule out are measured, by a product in floats.
std::unique_ptr<Tracker> group_tracker(const Coordinates& coordinates, Indices points,
                                       const Centroids& start);

/// That, or in very few dimensions a tree of boxes. The points must outlive it.
std::unique_ptr<Tracker> make_tracker(const Coordinates& coordinates, Indices points,
                                      const Centroids& start, Run& run);

}  // namespace bwca::means
