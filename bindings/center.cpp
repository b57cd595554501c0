#include "bwca/center/k_center.hpp"
#include "common.hpp"

namespace bwca::bindings {
namespace {

CenterClustering solve(const DistanceSource& source, const SitingOptions& siting,
                       const std::string& method, std::optional<double> radius) {
  auto options = extend<KCenterOptions>(siting);
  if (method == "greedy") options.method = CenterMethod::greedy;
  if (method == "resilient") options.method = CenterMethod::resilient;
  options.radius = radius;
  return k_center(source, options);
}

}  // namespace

void bind_center(py::module_ module) {
  py::class_<CenterClustering, Clustering>(module, "CenterClustering")
      .def_readonly("radius", &CenterClustering::radius)
      .def_readonly("farthest_point", &CenterClustering::farthest_point)
      .def_property_readonly("radii", array_of(&CenterClustering::radii));
  module.def("k_center", &solve, "source"_a, "siting"_a, "method"_a, "radius"_a, WithoutGil());
}

}  // namespace bwca::bindings
