#include "bwca/tour/tour.hpp"

#include "common.hpp"

namespace bwca::bindings {
namespace {

TourSearch start_search(const DistanceSource& source, const RunOptions& run, bool greedy,
                        std::optional<std::vector<Index>> start, std::optional<double> seconds) {
  auto options = extend<TourOptions>(run);
  if (greedy) options.method = TourMethod::greedy;
  options.start = std::move(start);
  options.time_limit = seconds;
  const py::gil_scoped_release release;
  return {source, options};
}

std::vector<std::vector<Index>> subtours_of(const TourRemainder& remainder,
                                            const Array<double>& amounts) {
  const Span<double> view(amounts.data(), amounts.size());
  const py::gil_scoped_release release;
  return subtours(remainder, view);
}

}  // namespace

void bind_tour(py::module_ module) {
  py::class_<Tour>(module, "Tour")
      .def_property_readonly("stops", array_of(&Tour::stops))
      .def_property_readonly("legs", array_of(&Tour::legs))
      .def_readonly("cost", &Tour::cost)
      .def_readonly("lower_bound", &Tour::lower_bound)
      .def_readonly("symmetric", &Tour::symmetric)
      .def_property_readonly("gap", &Tour::gap)
      .def_property_readonly("optimal", &Tour::optimal);
  py::class_<TourRemainder>(module, "Remainder")
      .def_property_readonly("points", array_of(&TourRemainder::points))
      .def_readonly("symmetric", &TourRemainder::symmetric)
      .def_property_readonly("tails", array_of(&TourRemainder::tails))
      .def_property_readonly("heads", array_of(&TourRemainder::heads))
      .def_property_readonly("costs", array_of(&TourRemainder::costs));
  module.def("subtours", &subtours_of, "remainder"_a, "amounts"_a);
  py::class_<TourSearch>(module, "Search")
      .def(py::init(&start_search), "source"_a, "run"_a, "greedy"_a, "start"_a, "seconds"_a,
           py::keep_alive<1, 2>())
      .def_property_readonly("cost", &TourSearch::cost)
      .def_property_readonly("is_closed", &TourSearch::is_closed)
      .def_property_readonly("seconds_left", &TourSearch::seconds_left)
      .def(
          "report", [](TourSearch& search, double done) { search.report("proving", done); },
          "done"_a)
      .def("remainder", &TourSearch::remainder, WithoutGil())
      .def(
          "accept",
          [](TourSearch& search, const Array<Index>& stops) { search.accept(to_vector(stops)); },
          "stops"_a)
      .def("raise_bound", &TourSearch::raise_bound, "bound"_a)
      .def("result", &TourSearch::result, WithoutGil());
}

}  // namespace bwca::bindings
