#include <variant>

#include "common.hpp"
#include "means/sparse_means.hpp"
#include "solve/sparse_k_means.hpp"

namespace bwca::bindings {
namespace {

template <class T>
py::array dense_centers(const SparseMeansClustering& fit) {
  const Index size = fit.rows.size() * fit.dims;
  means::release_freed_memory(size * static_cast<Index>(sizeof(T)));
  py::array_t<T> centers(size);
  fit.write_centers(centers.mutable_data());
  return centers;
}

std::variant<MeansClustering, SparseMeansClustering> fit(
    const DistanceSource& source, const ServiceOptions& service, Index k, const Array<Index>& fixed,
    const Array<Index>& start, bool is_greedy, Index n_starts, Index max_rounds, double tolerance,
    bool bound, bool float_centers) {
  const Seeding seeding = is_greedy ? Seeding::greedy : Seeding::random;
  const KMeansOptions options{
      service,   k,     to_vector(fixed), to_vector(start), seeding, n_starts, max_rounds,
      tolerance, bound, float_centers};
  const py::gil_scoped_release release;
  if (const auto* sparse = dynamic_cast<const SparseSource*>(&source))
    return sparse_k_means(*sparse, options);
  return k_means(dynamic_cast<const CoordinateSource&>(source), options);
}

}  // namespace

void bind_means(py::module_ module) {
  // The centers are a new array each time, which does not keep every label alive.
  py::class_<MeansClustering, Solution>(module, "MeansClustering")
      .def_property_readonly("centers",
                             [](const MeansClustering& fit) { return to_array(fit.centers); })
      .def_property_readonly("prices", array_of(&MeansClustering::prices))
      .def_readonly("n_rounds", &MeansClustering::n_rounds);
  py::class_<SparseMeansClustering, MeansClustering>(module, "SparseMeansClustering")
      .def_property_readonly("centers", [](const SparseMeansClustering& fit) {
        return fit.are_floats ? dense_centers<float>(fit) : dense_centers<double>(fit);
      });
  module.def("release_freed_memory", &means::release_freed_memory, "n_bytes"_a);
  module.def("k_means", &fit, "source"_a, "service"_a, "k"_a, "fixed"_a, "start"_a, "is_greedy"_a,
             "n_starts"_a, "max_rounds"_a, "tolerance"_a, "bound"_a, "float_centers"_a = false);
}

}  // namespace bwca::bindings
