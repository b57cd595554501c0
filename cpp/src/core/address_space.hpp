#pragma once

#include "bwca/core/types.hpp"

namespace bwca {

/// The bytes that this process may map, as `ulimit -v` and `ulimit -d` set them. Unlike other
/// limits, these count memory that is never touched.
struct AddressSpace {
  double limit = kInfinity;
  double left = kInfinity;
};

AddressSpace address_space();

}  // namespace bwca
