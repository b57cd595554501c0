#include "distance/panels.hpp"

#include <algorithm>

namespace bwca {

Panels::Panels(const Coordinates& coordinates, Index n_rows, Index lanes)
    : width(coordinates.width()),
      count(n_rows),
      padded(round_up(count, lanes)),
      scale(1 / coordinates.largest),
      exact(count * width),
      origin(width),
      packed(padded * width),
      terms(padded) {}

Panels::Panels(const Coordinates& coordinates, Indices sites)
    : Panels(coordinates, sites.size(), kPanel) {
  coordinates.load_rows(sites, exact.data());
  fill(kPanel);
}

Panels::Panels(const Coordinates& coordinates, const double* rows, Index n_rows, Index lanes)
    : Panels(coordinates, n_rows, lanes) {
  std::copy_n(rows, count * width, exact.data());
  fill(lanes);
}

void Panels::fill(Index lanes) {
  // A mean without the extremes, so that one distant site does not drag the origin along.
  const Index sampled = std::min<Index>(count, 16);
  for (Index axis = 0; axis < width; ++axis) {
    double total = 0;
    double lowest = kInfinity;
    double highest = -kInfinity;
    for (Index j = 0; j < sampled; ++j) {
      const double value = exact[j * (count / sampled) * width + axis];
      total += value;
      lowest = std::min(lowest, value);
      highest = std::max(highest, value);
    }
    origin[axis] = sampled > 2 ? (total - lowest - highest) / (sampled - 2) : total / sampled;
  }
  const Buffer<float> row(width);
  for (Index j = 0; j < padded; ++j) {
    terms[j] = j < count ? pack(&exact[j * width], row.data()) : std::numeric_limits<float>::max();
    float* lane = &packed[j / lanes * lanes * width + j % lanes];
    for (Index axis = 0; axis < width; ++axis) lane[axis * lanes] = row[axis];
  }
}

}  // namespace bwca
