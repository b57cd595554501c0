#pragma once

#include "bwca/distance/matrix_view.hpp"

namespace bwca {

/// Whether a sample of the doubles shows that some were floats before, as when a float32 column is
/// read into a table of float64. They keep the rounding of a float. The sign of one is a fraction
/// that fills a float's bits and no more, which happens by chance to one double in 500 million.
bool holds_widened_floats(const MatrixView<double>& matrix);

}  // namespace bwca
