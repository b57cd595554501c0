#include "common.hpp"

namespace bwca::bindings {
namespace {

template <class T>
std::vector<T> or_empty(const std::optional<Array<T>>& values) {
  return values ? to_vector(*values) : std::vector<T>();
}

SitingOptions make_siting(const RunOptions& run, Index k,
                          const std::optional<Array<double>>& weights,
                          const std::optional<Array<double>>& demand,
                          const std::optional<Array<Index>>& candidates, const Array<Index>& fixed,
                          double n_outliers, bool skip_unreachable) {
  auto options = extend<SitingOptions>(run);
  options.k = k;
  options.weights = or_empty(weights);
  options.demand = or_empty(demand);
  if (candidates) options.candidates = to_vector(*candidates);
  options.fixed = to_vector(fixed);
  options.n_outliers = n_outliers;
  options.unreachable = skip_unreachable ? Unreachable::skip : Unreachable::error;
  return options;
}

Assignment assign_nearest(const DistanceSource& source, const Array<Index>& centers,
                          const std::optional<Array<double>>& weights, const RunOptions& run) {
  auto options = extend<AssignOptions>(run);
  options.weights = or_empty(weights);
  const std::vector<Index> sites = to_vector(centers);
  const py::gil_scoped_release release;
  return assign(source, sites, options);
}

}  // namespace

void bind_siting(py::module_& module) {
  py::class_<SitingOptions>(module, "SitingOptions")
      .def(py::init(&make_siting), "run"_a, "k"_a, "weights"_a, "demand"_a, "candidates"_a,
           "fixed"_a, "n_outliers"_a, "skip_unreachable"_a)
      .def_property_readonly("weights",
                             [](const SitingOptions& options) { return to_array(options.weights); })
      .def_readwrite("time_limit", &SitingOptions::time_limit);
  py::class_<Assignment>(module, "Assignment")
      .def_property_readonly("labels", array_of(&Assignment::labels))
      .def_property_readonly("distances", array_of(&Assignment::distances))
      .def_property_readonly("loads", array_of(&Assignment::loads));
  py::class_<Clustering, Assignment>(module, "Clustering")
      .def_property_readonly("centers", array_of(&Clustering::centers))
      .def_readonly("cost", &Clustering::cost)
      .def_readwrite("lower_bound", &Clustering::lower_bound)
      .def_readonly("n_coincident", &Clustering::n_coincident)
      .def_property_readonly("gap", &Clustering::gap)
      .def_property_readonly("optimal", &Clustering::optimal);
  module.def("assign", &assign_nearest, "source"_a, "centers"_a, "weights"_a, "run"_a);
}

}  // namespace bwca::bindings
