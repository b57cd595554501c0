#pragma once

#include <string>

#include "bwca/core/types.hpp"

namespace bwca {

/// The lowest limits on this process's control groups and their parents, in version 1 or 2.
struct GroupLimits {
  double bytes = kInfinity;
  double cores = kInfinity;  ///< the CPU quota, which may be a fraction
};

/// Reads `proc` and `sys` in the folder `root`.
GroupLimits group_limits(const std::string& root = "");

}  // namespace bwca
