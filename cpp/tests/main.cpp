#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>
#include <hwy/targets.h>

#include <cstdlib>
#include <map>
#include <string>

int main(int argc, char** argv) {
  // The kernels are chosen once, so each instruction set needs a run of its own.
  if (const char* name = std::getenv("BWCA_TEST_BELOW")) {
    const std::map<std::string, std::int64_t> targets{
        {"AVX3", HWY_AVX3}, {"AVX2", HWY_AVX2}, {"SSE4", HWY_SSE4}};
    hwy::DisableTargets(2 * targets.at(name) - 1);  // better targets have lower bits
  }
  return doctest::Context(argc, argv).run();
}
