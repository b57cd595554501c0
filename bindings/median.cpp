#include "bwca/median/search.hpp"
#include "common.hpp"

namespace bwca::bindings {
namespace {

template <class Options>
Options with_method(const SitingOptions& siting, const std::string& method) {
  auto options = extend<Options>(siting);
  if (method == "swap") options.method = MedianMethod::swap;
  if (method == "resilient") options.method = MedianMethod::resilient;
  return options;
}

KMedianOptions median_options(const SitingOptions& siting, const std::string& method, double power,
                              Index swap_size, double max_distance) {
  auto options = with_method<KMedianOptions>(siting, method);
  options.power = power;
  options.swap_size = swap_size;
  options.max_distance = max_distance;
  return options;
}

MaxCoverOptions cover_options(const SitingOptions& siting, const std::string& method,
                              double radius) {
  auto options = with_method<MaxCoverOptions>(siting, method);
  options.radius = radius;
  return options;
}

template <class Options>
std::unique_ptr<MedianSearch> start_proof(const DistanceSource& source, const Options& options) {
  const py::gil_scoped_release release;
  return std::make_unique<MedianSearch>(source, options, true);
}

}  // namespace

void bind_median(py::module_ module) {
  py::class_<KMedianOptions>(module, "MedianOptions")
      .def(py::init(&median_options), "siting"_a, "method"_a, "power"_a, "swap_size"_a,
           "max_distance"_a)
      .def_readwrite("start", &KMedianOptions::start);
  py::class_<MaxCoverOptions>(module, "CoverOptions")
      .def(py::init(&cover_options), "siting"_a, "method"_a, "radius"_a);
  module.def("k_median", &k_median, "source"_a, "options"_a, WithoutGil());
  module.def("max_cover", &max_cover, "source"_a, "options"_a, WithoutGil());

  py::class_<MedianRemainder>(module, "Remainder")
      .def_readonly("k", &MedianRemainder::k)
      .def_readonly("n_columns", &MedianRemainder::n_columns)
      .def_property_readonly("caps", array_of(&MedianRemainder::caps))
      .def_property_readonly("weights", array_of(&MedianRemainder::weights))
      .def_readonly("outliers", &MedianRemainder::outliers)
      .def_property_readonly("rows", array_of(&MedianRemainder::rows))
      .def_property_readonly("columns", array_of(&MedianRemainder::columns))
      .def_property_readonly("costs", array_of(&MedianRemainder::costs))
      .def_readonly("best", &MedianRemainder::best);
  py::class_<MedianSearch>(module, "Search")
      .def(py::init(&start_proof<KMedianOptions>), "source"_a, "options"_a, py::keep_alive<1, 2>())
      .def(py::init(&start_proof<MaxCoverOptions>), "source"_a, "options"_a, py::keep_alive<1, 2>())
      .def("remainder", &MedianSearch::remainder, WithoutGil())
      .def("accept", &MedianSearch::accept, "columns"_a, "bound"_a, WithoutGil())
      .def_property_readonly("seconds_left", &MedianSearch::seconds_left)
      .def("result", &MedianSearch::result, WithoutGil());
}

}  // namespace bwca::bindings
