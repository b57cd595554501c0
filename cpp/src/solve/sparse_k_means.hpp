#pragma once

#include <algorithm>

#include "bwca/means/k_means.hpp"
#include "distance/sparse_rows.hpp"

namespace bwca {

/// A fit whose `centers` are still empty. They can be far larger than the input, so the caller
/// writes them once, in the place and the type that it needs.
struct SparseMeansClustering : MeansClustering {
  template <class T>
  void write_centers(T* out) const {
    std::fill_n(out, rows.size() * dims, 0);
    for (Index j = 0, entry = 0; j < rows.size(); ++j) {
      const SparseRow row = rows[j];
      for (Index at = 0; at < row.size; ++at, ++entry)
        out[j * dims + row.columns[at]] =
            static_cast<T>(are_floats ? floats[entry] : row.values[at]);
    }
  }

  SparseRows rows;  ///< the centers, in the caller's units
  Index dims = 0;
  bool are_floats = false;
  std::vector<float> floats;  ///< if so, what takes the place of the values of `rows`
};

SparseMeansClustering sparse_k_means(const SparseSource& source, const KMeansOptions& options);

}  // namespace bwca
