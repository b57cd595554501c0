#include "bwca/median/k_median.hpp"
#include "common.hpp"

namespace bwca::bindings {
namespace {

Clustering solve(const DistanceSource& source, const SitingOptions& siting,
                 const std::string& method, double power, Index swap_size, double max_distance) {
  auto options = extend<KMedianOptions>(siting);
  if (method == "swap") options.method = MedianMethod::swap;
  if (method == "resilient") options.method = MedianMethod::resilient;
  options.power = power;
  options.swap_size = swap_size;
  options.max_distance = max_distance;
  return k_median(source, options);
}

}  // namespace

void bind_median(py::module_ module) {
  module.def("k_median", &solve, "source"_a, "siting"_a, "method"_a, "power"_a, "swap_size"_a,
             "max_distance"_a, WithoutGil());
}

}  // namespace bwca::bindings
