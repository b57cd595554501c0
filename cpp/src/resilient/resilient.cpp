#include "resilient/resilient.hpp"

#include <stdexcept>

namespace bwca {

Clustering resilient_k_center(const Problem&, const KCenterOptions&, Run&) {
  throw std::invalid_argument("method=\"resilient\" is not built yet");
}

Clustering resilient_k_median(const Problem&, const KMedianOptions&, Run&) {
  throw std::invalid_argument("method=\"resilient\" is not built yet");
}

}  // namespace bwca
