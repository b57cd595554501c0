#include "bwca/limited/rounding.hpp"
#include "bwca/limited/search.hpp"
#include "common.hpp"

namespace bwca::bindings {
namespace {

/// Constructs without the GIL.
template <class Class, class... Arguments>
std::unique_ptr<Class> make(const DistanceSource& source, const Arguments&... arguments) {
  const py::gil_scoped_release release;
  return std::make_unique<Class>(source, arguments...);
}

void bind_search(py::module_& module) {
  py::class_<LimitedRemainder>(module, "Remainder")
      .def_readonly("n_columns", &LimitedRemainder::n_columns)
      .def_readonly("n_fixed", &LimitedRemainder::n_fixed)
      .def_readonly("replicas", &LimitedRemainder::replicas)
      .def_property_readonly("lowest", array_of(&LimitedRemainder::lowest))
      .def_property_readonly("highest", array_of(&LimitedRemainder::highest))
      .def_property_readonly("demands", array_of(&LimitedRemainder::demands))
      .def_property_readonly("weights", array_of(&LimitedRemainder::weights))
      .def_readonly("outliers", &LimitedRemainder::outliers)
      .def_property_readonly("rows", array_of(&LimitedRemainder::rows))
      .def_property_readonly("columns", array_of(&LimitedRemainder::columns))
      .def_property_readonly("costs", array_of(&LimitedRemainder::costs));
  py::class_<LimitedAnswer>(module, "Answer")
      .def(py::init<std::vector<Index>, std::vector<Index>>(), "columns"_a, "clusters"_a);
  py::class_<LimitedSearch>(module, "Search")
      .def(py::init(&make<LimitedSearch, KMedianOptions, bool>), "source"_a, "options"_a,
           "for_proof"_a, py::keep_alive<1, 2>())
      .def(py::init(&make<LimitedSearch, KCenterOptions, bool>), "source"_a, "options"_a,
           "for_proof"_a, py::keep_alive<1, 2>())
      .def_property_readonly("has_plan", &LimitedSearch::has_plan)
      .def("remainder", &LimitedSearch::remainder, WithoutGil())
      .def("accept", &LimitedSearch::accept, "answer"_a, "bound"_a, WithoutGil())
      .def_property_readonly("seconds_left", &LimitedSearch::seconds_left)
      .def("result", &LimitedSearch::result, WithoutGil());
}

void bind_rounding(py::module_& module) {
  py::class_<PairList>(module, "PairList")
      .def_property_readonly("points", array_of(&PairList::points))
      .def_property_readonly("sites", array_of(&PairList::sites))
      .def_property_readonly("costs", array_of(&PairList::costs));
  py::class_<LpRounding>(module, "Rounding")
      .def(py::init(&make<LpRounding, SitingOptions, double>), "source"_a, "siting"_a, "power"_a,
           py::keep_alive<1, 2>())
      .def_property_readonly("k", &LpRounding::k)
      .def_property_readonly("lowest", &LpRounding::lowest)
      .def_property_readonly("highest", &LpRounding::highest)
      .def_property_readonly("bound", &LpRounding::bound)
      .def("radii", &LpRounding::radii, WithoutGil())
      .def("start", &LpRounding::start, "radius"_a, WithoutGil())
      .def("price", &LpRounding::price, "duals"_a, WithoutGil())
      .def("true_cost", &LpRounding::true_cost, "cost"_a)
      .def("round", &LpRounding::round, "openings"_a, "paid"_a, "relaxed"_a, "bound"_a,
           WithoutGil());
}

}  // namespace

void bind_limited(py::module_ module) {
  bind_search(module);
  bind_rounding(module);
}

}  // namespace bwca::bindings
