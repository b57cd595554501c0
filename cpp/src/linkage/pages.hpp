#pragma once

#include <cstdint>

#include "core/buffer.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace bwca::hierarchy {

/// A buffer on huge pages where there are any, since scattered reads touch a page each.
template <class T = double>
Buffer<T> large_buffer(Index size) {
  Buffer<T> buffer(size);
#ifdef __linux__
  constexpr std::size_t kPage = 2 << 20;
  char* const start = reinterpret_cast<char*>(buffer.data());
  const std::size_t bytes = size * sizeof(T);
  const std::size_t skipped = kPage - reinterpret_cast<std::uintptr_t>(start) % kPage;
  if (bytes > 2 * kPage) madvise(start + skipped, bytes - skipped, MADV_HUGEPAGE);
#endif
  return buffer;
}

}  // namespace bwca::hierarchy
