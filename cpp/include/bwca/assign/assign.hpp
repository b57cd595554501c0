#pragma once

#include <vector>

#include "bwca/distance/source.hpp"

namespace bwca {

/// Who is served, and at what price.
struct ServiceOptions : RunOptions {
  /// Per point; empty means 1. A point of weight 0 gets a label but has no say.
  std::vector<double> weights;
  /// The load that each point puts on its cluster; empty means its weight.
  std::vector<double> demand;
  /// Whole points of at most this total weight may go unserved.
  double n_outliers = 0;
};

struct AssignOptions : ServiceOptions {
  /// Outliers are chosen to lower the weighted sum of distance to this power, or with infinity the
  /// largest distance.
  double power = 1;
  /// No point is served from farther away.
  double max_distance = kInfinity;
};

struct Assignment {
  std::vector<Index> labels;      ///< per point: a position among the centers, or -1 if unserved
  std::vector<double> distances;  ///< per point: to its center, or if unserved to the nearest
  std::vector<double> loads;      ///< per center
};

/// Serves each point from its nearest center, and the first of equally near ones. Points that no
/// center reaches are unserved, and count against the outliers first.
Assignment assign(const DistanceSource& source, Indices centers, const AssignOptions& options = {});

}  // namespace bwca
