#include "bwca/center/search.hpp"
#include "common.hpp"

namespace bwca::bindings {
namespace {

KCenterOptions center_options(const SitingOptions& siting, const std::string& method,
                              std::optional<double> radius) {
  auto options = extend<KCenterOptions>(siting);
  if (method == "greedy") options.method = CenterMethod::greedy;
  if (method == "resilient") options.method = CenterMethod::resilient;
  options.radius = radius;
  return options;
}

CenterSearch start_proof(const DistanceSource& source, const KCenterOptions& options) {
  const py::gil_scoped_release release;
  return {source, options};
}

}  // namespace

void bind_center(py::module_ module) {
  py::class_<KCenterOptions>(module, "Options")
      .def(py::init(&center_options), "siting"_a, "method"_a, "radius"_a);
  py::class_<CenterClustering, Clustering>(module, "CenterClustering")
      .def_readonly("radius", &CenterClustering::radius)
      .def_readonly("farthest_point", &CenterClustering::farthest_point)
      .def_property_readonly("radii", array_of(&CenterClustering::radii));
  module.def("k_center", &k_center, "source"_a, "options"_a, WithoutGil());

  py::class_<CenterRemainder>(module, "Remainder")
      .def_readonly("k", &CenterRemainder::k)
      .def_property_readonly("sites", array_of(&CenterRemainder::sites))
      .def_property_readonly("starts", array_of(&CenterRemainder::starts))
      .def_property_readonly("rows", array_of(&CenterRemainder::rows))
      .def_property_readonly("weights", array_of(&CenterRemainder::weights))
      .def_readonly("spare", &CenterRemainder::spare);
  py::class_<CenterSearch>(module, "Search")
      .def(py::init(&start_proof), "source"_a, "options"_a, py::keep_alive<1, 2>())
      .def_static("serving", &CenterSearch::serving, "source"_a, "siting"_a, "max_distance"_a,
                  py::keep_alive<0, 1>(), WithoutGil())
      .def("narrow", &CenterSearch::narrow, "without_end"_a, WithoutGil())
      .def("remainder", &CenterSearch::remainder, WithoutGil())
      .def("accept", &CenterSearch::accept, "sites"_a, WithoutGil())
      .def("refute", &CenterSearch::refute)
      .def_property_readonly("seconds_left", &CenterSearch::seconds_left)
      .def("chosen", &CenterSearch::chosen, WithoutGil())
      .def("result", &CenterSearch::result, WithoutGil());
}

}  // namespace bwca::bindings
