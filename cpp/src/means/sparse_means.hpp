#pragma once

#include "distance/sparse_coordinates.hpp"
#include "means/task.hpp"

// Centroids of sparse rows are kept sparse too. They have no more entries than the points, where a
// dense copy would be far larger than the input.
namespace bwca::means {

/// The task must be of a SparseSource.
inline const SparseCoordinates& sparse_coordinates(const Task& task) {
  return static_cast<const SparseCoordinates&>(*task.coordinates);
}

/// Gives the process's freed pages back, if an array of these bytes is large. It would get fresh
/// ones on top of those that glibc keeps. Other allocators need no such call.
void release_freed_memory(Index bytes);

SparseRows centroids_at(const Task& task, Indices sites);

SparseRows in_order(const SparseRows& rows, Indices order);

/// The task's points, with the centroids as the sites that follow them.
struct SparseCentroids {
  SparseCentroids(const Task& task, SparseRows rows);

  [[nodiscard]] const SparseRows& rows() const { return source.coordinates().extra; }

  SparseSource source;
  std::vector<Index> sites;
};

/// The update step. `columns` holds each point's clusters in turn, and those beyond the last
/// centroid count for none. Fixed centers stay. An empty cluster's centroid goes to one of the
/// costliest points.
SparseRows sparse_means(const Task& task, const SparseRows& centroids, Indices columns, Run& run);

}  // namespace bwca::means
