#pragma once

#include <cstdint>

#include "core/buffer.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace bwca::hierarchy {

/// A buffer on huge pages where there are any, since reading down a column touches a page a row.
inline Buffer<double> large_buffer(Index size) {
  Buffer<double> buffer(size);
#ifdef __linux__
  constexpr Index kPage = (2 << 20) / sizeof(double);
  const auto address = reinterpret_cast<std::uintptr_t>(buffer.data());
  const Index skipped = kPage - static_cast<Index>(address / sizeof(double) % kPage);
  if (size > 2 * kPage) madvise(&buffer[skipped], (size - skipped) * sizeof(double), MADV_HUGEPAGE);
#endif
  return buffer;
}

}  // namespace bwca::hierarchy
