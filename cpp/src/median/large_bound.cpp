#include "median/large_bound.hpp"
namespace bwca {
void bound_large_instance(const Instance&, const Plan&, double, bool, Random&, Run&, double&) {}
}  // namespace bwca
