#pragma once

#include "bwca/core/types.hpp"

namespace bwca::flow {

struct TwoLeast {
  double least;
  double second;
  Index column;  ///< the first that has the least
};

/// Vector code for the best instruction set of this CPU. Counts are padded to kLanes.
struct Kernels {
  /// Of rate * costs + prices.
  TwoLeast (*two_least)(const double* costs, const double* prices, double rate, Index count);

  /// The sum of min(0, costs - prices + toll * masses).
  double (*savings)(const double* costs, const double* prices, const double* masses, double toll,
                    Index count);
};

const Kernels& kernels();

}  // namespace bwca::flow
