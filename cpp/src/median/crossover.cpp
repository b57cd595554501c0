#include "median/crossover.hpp"

#include <algorithm>
#include <map>

#include "core/union_find.hpp"

namespace bwca::median {
namespace {

/// What each row pays under a plan, and to which slot. Slot k stands for the cap.
struct Service {
  Service(const CappedCosts& costs, Indices open)
      : paid(costs.caps()), slots(costs.n(), open.size()), is_open(costs.instance().m()) {
    for (Index slot = 0; slot < open.size(); ++slot) {
      is_open[open[slot]] = 1;
      costs.for_each(open[slot], [&](Index row, Cost cost) {
        if (cost >= paid[row]) return;
        paid[row] = cost;
        slots[row] = slot;
      });
    }
  }

  std::vector<Cost> paid;
  std::vector<Index> slots;
  std::vector<char> is_open;
};

/// What taking a region from the other plan does.
struct Region {
  Cost change = 0;
  Index extra_centers = 0;
  bool taken = false;
};

/// Takes regions that pay: alone if they keep the number of centers, else in pairs that do.
void choose(std::vector<Region>& regions) {
  std::map<Index, std::vector<Region*>> by_extra;
  for (Region& region : regions) by_extra[region.extra_centers].push_back(&region);
  for (auto& [extra, group] : by_extra) {
    std::stable_sort(group.begin(), group.end(),
                     [](const Region* a, const Region* b) { return a->change < b->change; });
  }
  for (Region* region : by_extra[0]) region->taken = region->change < 0;
  for (auto& [extra, group] : by_extra) {
    if (extra <= 0 || by_extra.count(-extra) == 0) continue;
    const std::vector<Region*>& opposite = by_extra[-extra];
    for (Index i = 0; i < std::min(length(group), length(opposite)); ++i) {
      group[i]->taken = opposite[i]->taken = group[i]->change + opposite[i]->change < 0;
    }
  }
  // The unbalanced regions that are left balance one another.
  Cost rest = 0;
  for (const Region& region : regions)
    rest += region.taken || region.extra_centers == 0 ? 0 : region.change;
  for (Region& region : regions) region.taken |= rest < 0 && region.extra_centers != 0;
}

}  // namespace

std::vector<Index> crossover(const CappedCosts& costs, Indices base, Indices other) {
  // Items 0 to k - 1 are the base's slots, and k to 2k - 1 the other's.
  const Index k = base.size();
  const Service ours(costs, base);
  const Service theirs(costs, other);
  const auto differs = [&](Index item) {
    return (item < k ? theirs.is_open[base[item]] : ours.is_open[other[item - k]]) == 0;
  };
  std::vector<Index> sets = iota(2 * k);
  std::vector<Cost> changes(2 * k);
  for (Index row = 0; row < costs.n(); ++row) {
    const Index a = ours.slots[row];
    const Index b = theirs.slots[row];
    const bool loses = a < k && differs(a);
    const bool gains = b < k && differs(k + b);
    if (loses && gains) sets[root_in(sets, a)] = root_in(sets, k + b);
    if (loses || gains) changes[loses ? a : k + b] += theirs.paid[row] - ours.paid[row];
  }
  std::vector<Region> regions(2 * k);
  for (Index item = 0; item < 2 * k; ++item) {
    if (!differs(item)) continue;
    regions[root_in(sets, item)].change += changes[item];
    regions[root_in(sets, item)].extra_centers += item < k ? -1 : 1;
  }
  choose(regions);
  std::vector<Index> child;
  for (Index item = 0; item < 2 * k; ++item) {
    const bool replaced = differs(item) && regions[root_in(sets, item)].taken;
    if (replaced == (item >= k)) child.push_back(item < k ? base[item] : other[item - k]);
  }
  return child;
}

}  // namespace bwca::median
