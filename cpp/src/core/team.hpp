#pragma once

#include <functional>

namespace bwca {

/// Calls `work` on this thread, and at the same time on up to `size` - 1 others: fewer where there
/// is no room for their stacks. It must not throw.
void run_team(int size, const std::function<void()>& work);

}  // namespace bwca
