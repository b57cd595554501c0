#include "bwca/core/errors.hpp"

#include <algorithm>
#include <sstream>
#include <utility>

namespace bwca {
namespace {

std::string describe(const std::string& reason, const std::vector<Index>& points) {
  constexpr Index kShown = 10;
  std::string text = reason + (points.size() == 1 ? ": row " : ": rows ");
  for (Index i = 0; i < std::min(length(points), kShown); ++i) {
    text += (i > 0 ? ", " : "") + std::to_string(points[i]);
  }
  if (length(points) > kShown) text += " and " + std::to_string(length(points) - kShown) + " more";
  return text;
}

}  // namespace

PointError::PointError(std::string reason, std::vector<Index> points)
    : std::invalid_argument(describe(reason, points)),
      reason_(std::move(reason)),
      points_(std::move(points)) {}

std::string show(double value) {
  std::ostringstream text;
  text << value;
  return text.str();
}

}  // namespace bwca
