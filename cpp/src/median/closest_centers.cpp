#include "median/closest_centers.hpp"

#include <utility>

namespace bwca::median {
namespace {

TwoClosest with_center(const TwoClosest& closest, Cost cost, std::int32_t slot) {
  if (cost < closest.first) return {cost, closest.first, slot, closest.first_slot};
  if (cost < closest.second) return {closest.first, cost, closest.first_slot, slot};
  return closest;
}

TwoClosest capped(Cost cap, Index k) {
  return {cap, cap, static_cast<std::int32_t>(k), static_cast<std::int32_t>(k)};
}

}  // namespace

ClosestCenters::ClosestCenters(const CappedCosts& costs, Indices open)
    : costs_(&costs),
      open_(open.begin(), open.end()),
      is_open_(costs.instance().m()),
      losses_(open.size() + 1),
      heads_(costs.n(), -1) {
  Index n_links = 0;
  for (const Index column : open) n_links += costs.size(column);
  links_.reserve(n_links + n_links / 8);  // Moves change their number little.
  closest_.reserve(costs.n());
  for (const Cost cap : costs.caps()) {
    closest_.push_back(capped(cap, open.size()));
    total_ += cap;
  }
  std::vector<Index> changed;
  for (Index slot = 0; slot < open.size(); ++slot) {
    add(slot, changed);
    changed.clear();
  }
}

void ClosestCenters::update(Index row, const TwoClosest& closest) {
  TwoClosest& old = closest_[row];
  losses_[old.first_slot] -= old.second - old.first;
  losses_[closest.first_slot] += closest.second - closest.first;
  total_ += closest.first - old.first;
  old = closest;
}

void ClosestCenters::add(Index slot, std::vector<Index>& changed) {
  const auto own = static_cast<std::int32_t>(slot);
  is_open_[open_[slot]] = 1;
  costs_->for_each(open_[slot], [&](Index row, Cost cost) {
    if (free_ < 0) {
      free_ = static_cast<std::int32_t>(links_.size());
      links_.push_back({0, 0, -1});
    }
    const std::int32_t at = std::exchange(free_, links_[free_].next);
    links_[at] = {cost, own, std::exchange(heads_[row], at)};
    if (cost >= closest_[row].second) return;
    update(row, with_center(closest_[row], cost, own));
    changed.push_back(row);
  });
}

void ClosestCenters::remove(Index slot, std::vector<Index>& changed) {
  is_open_[open_[slot]] = 0;
  costs_->for_each(open_[slot], [&](Index row, Cost) {
    std::int32_t* link = &heads_[row];
    while (links_[*link].slot != slot) link = &links_[*link].next;
    const std::int32_t at = *link;
    *link = std::exchange(links_[at].next, std::exchange(free_, at));
    if (closest_[row].first_slot != slot && closest_[row].second_slot != slot) return;
    TwoClosest closest = capped(costs_->caps()[row], length(open_));
    for (std::int32_t next = heads_[row]; next >= 0; next = links_[next].next) {
      closest = with_center(closest, links_[next].cost, links_[next].slot);
    }
    update(row, closest);
    changed.push_back(row);
  });
}

void ClosestCenters::move(Index slot, Index column, std::vector<Index>& changed) {
  remove(slot, changed);
  open_[slot] = column;
  add(slot, changed);
}

}  // namespace bwca::median
