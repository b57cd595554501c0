#pragma once

#include <string>
#include <vector>

#include "bwca/assign/assign.hpp"

namespace bwca {

/// The weights and demands of all points, checked and with their defaults filled in.
struct Service {
  Service(Index n_points, const ServiceOptions& options);

  std::vector<double> weights;
  std::vector<double> demand;  ///< empty means the weights
  double outliers;             ///< the weight that may go unserved
  double max_distance = kInfinity;
  SizeOptions sizes;

  [[nodiscard]] const std::vector<double>& demands() const {
    return demand.empty() ? weights : demand;
  }

  [[nodiscard]] bool reaches(double distance) const {
    return distance <= max_distance && distance < kInfinity;
  }
};

/// Turns every point's center into an assignment, by leaving out the unreached and the outliers.
Assignment serve(Nearest nearest, Index n_centers, const Service& service, double power);

/// The weighted sum of distance to the `power` over all replicas, or with infinity the largest.
double price(const Assignment& served, Span<double> weights, double power);

/// Throws unless each is a site of the source.
void check_sites(const DistanceSource& source, Indices sites, const std::string& name);

}  // namespace bwca
