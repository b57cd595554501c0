#include "bwca/distance/precision.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>

namespace bwca {
namespace {

bool is_widened_float(double value) {
  constexpr std::uint64_t kBeyondFloat = (std::uint64_t{1} << 29U) - 1;
  constexpr std::uint64_t kLastOfFloat = std::uint64_t{0x3f} << 29U;
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return (bits & kBeyondFloat) == 0 && (bits & kLastOfFloat) != 0 && value != std::floor(value);
}

}  // namespace

bool holds_widened_floats(const MatrixView<double>& matrix) {
  const Index n_columns = std::min<Index>(matrix.cols, 16);
  const Index n_rows = std::min<Index>(matrix.rows, 256 / std::max<Index>(n_columns, 1));
  for (Index i = 0; i < n_rows; ++i) {
    for (Index j = 0; j < n_columns; ++j) {
      if (is_widened_float(matrix(i * matrix.rows / n_rows, j * matrix.cols / n_columns)))
        return true;
    }
  }
  return false;
}

}  // namespace bwca
