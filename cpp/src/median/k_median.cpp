#include "bwca/median/k_median.hpp"

#include <stdexcept>

#include "resilient/resilient.hpp"

namespace bwca {

Clustering k_median(const DistanceSource& source, const KMedianOptions& options) {
  if (options.method != MedianMethod::resilient) throw std::invalid_argument("not built yet");
  MethodTakes{"resilient", false, false}.check(options);
  Run run(options);
  return resilient_k_median(Problem(source, options, run), options, run);
}

}  // namespace bwca
