#pragma once

#include "problem.hpp"

namespace bwca::center {

/// The problem on at most `size` random points and as many candidates, with the same share of
/// outliers.
Problem sampled(const Problem& problem, Index size);

}  // namespace bwca::center
