#pragma once

#include "assign/integral.hpp"
#include "core/meter.hpp"
#include "means/sparse_means.hpp"

namespace bwca::means {

/// As `Fit`.
struct SparseFit {
  SparseCentroids centroids;
  flow::IntegralFlow integral;
  flow::Potentials potentials;
  double potential_unit = 0;
  Index n_rounds = 0;
  Nearest nearest;  ///< without limits, for each of the task's points
  /// With `float_centers`, the centroids' values in turn, as the caller gets them.
  std::vector<float> floats;
};

/// The counted work of measuring every point against every centroid.
double sparse_round_work(const Task& task);

/// `lloyd` for sparse rows.
SparseFit sparse_lloyd(const Task& task, SparseRows start, Meter& meter);

}  // namespace bwca::means
