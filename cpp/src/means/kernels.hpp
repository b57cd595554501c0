#pragma once

#include <cstdint>

#include "bwca/core/types.hpp"

namespace bwca::means {

inline constexpr Index kPanelLanes = 16;  ///< centers in a panel
inline constexpr Index kTileRows = 8;     ///< rows that meet a panel at once
inline constexpr Index kBoundLanes = 8;   ///< a point's bounds are padded to a multiple of this

/// Lower bounds on a row's two least squared distances in a panel.
struct PanelBest {
  float least;
  float second;
  std::int32_t lane;
};

struct PackedRow {
  const float* values;
  float term;
  std::int32_t skipped_lane;  ///< or none of the lanes
};

/// Vector code for the best instruction set of this CPU. Rows of doubles have a padded width.
struct Kernels {
  double (*squared)(const double* a, const double* b, Index width);

  /// sum += weight * (row - anchor).
  void (*add)(const double* row, const double* anchor, double weight, Index width, double* sum);

  /// Lowers each point's `stride` bounds by the drifts, rounding down, and writes its least.
  void (*age)(float* bounds, const float* drifts, Index stride, Index count, float* least);

  /// For a multiple of kTileRows rows.
  void (*best_in_panel)(const PackedRow* rows, Index count, Index dims, const float* panel,
                        const float* terms, PanelBest* out);
};

const Kernels& kernels();

}  // namespace bwca::means
