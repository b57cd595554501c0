#include "bwca/core/memory.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>

#include "bwca/core/errors.hpp"

#ifdef __unix__
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#endif

namespace bwca {
namespace {

#ifdef __unix__
/// The lowest limit on a control group and its parents. Version 2 writes "max" for no limit.
double group_limit(const std::string& root, std::string group, const std::string& file) {
  double lowest = kInfinity;
  while (true) {
    double limit = 0;
    if (std::ifstream(root + group + file) >> limit) lowest = std::min(lowest, limit);
    if (group.empty()) return lowest;
    const auto slash = group.rfind('/');
    group.resize(slash == std::string::npos ? 0 : slash);
  }
}

double container_limit() {
  double lowest = kInfinity;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::string group = line.substr(line.find(':', line.find(':') + 1) + 1);
    if (line.rfind("0::", 0) == 0) {
      lowest = std::min(lowest, group_limit("/sys/fs/cgroup", group, "/memory.max"));
    } else if (line.find(":memory:") != std::string::npos) {
      lowest =
          std::min(lowest, group_limit("/sys/fs/cgroup/memory", group, "/memory.limit_in_bytes"));
    }
  }
  return lowest;
}
#endif

std::string gigabytes(double bytes) { return show(std::round(bytes / 1e7) / 100) + " GB"; }

}  // namespace

void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] Index bytes) {
#ifdef MADV_HUGEPAGE
  constexpr Index kPage = Index{2} << 20;
  if (bytes < 2 * kPage) return;
  const auto skipped = kPage - static_cast<Index>(reinterpret_cast<std::uintptr_t>(data) % kPage);
  madvise(static_cast<char*>(data) + skipped, bytes - skipped, MADV_HUGEPAGE);
#endif
}

double available_memory() {
#ifdef __unix__
  const auto page = static_cast<double>(sysconf(_SC_PAGESIZE));
  double mapped = 0;
  double resident = 0;
  double file_backed = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident >> file_backed;
  const double physical = page * static_cast<double>(sysconf(_SC_PHYS_PAGES));
  double available = std::min(physical, container_limit()) - page * (resident - file_backed);
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    available = std::min(available, static_cast<double>(limit.rlim_cur) - page * mapped);
  }
  return std::max(available, 0.0);
#else
  return kInfinity;
#endif
}

void require_memory(double bytes, const std::string& job, const std::string& alternative) {
  constexpr double kTooSmallToAsk = 32e6;  // asking reads several files
  if (bytes < kTooSmallToAsk) return;
  const double available = available_memory();
  if (bytes > available) {
    throw MemoryLimitError(job + " needs " + gigabytes(bytes) + " of memory, but " +
                           gigabytes(available) + " is available; " + alternative);
  }
}

}  // namespace bwca
