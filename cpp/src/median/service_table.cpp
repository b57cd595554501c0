#include "median/service_table.hpp"

#include <utility>

namespace bwca {
namespace {

Quote with_offer(const Quote& quote, Cost cost, std::int32_t slot) {
  if (cost < quote.first) return {cost, quote.first, slot, quote.first_slot};
  if (cost < quote.second) return {quote.first, cost, quote.first_slot, slot};
  return quote;
}

Quote capped(Cost cap, Index k) {
  return {cap, cap, static_cast<std::int32_t>(k), static_cast<std::int32_t>(k)};
}

}  // namespace

ServiceTable::ServiceTable(const CappedCosts& costs, Indices open)
    : costs_(&costs),
      open_(open.begin(), open.end()),
      is_open_(costs.instance().m()),
      losses_(open.size() + 1),
      heads_(costs.n(), -1) {
  quotes_.reserve(costs.n());
  for (const Cost cap : costs.caps()) {
    quotes_.push_back(capped(cap, open.size()));
    total_ += cap;
  }
  std::vector<Index> changed;
  for (Index slot = 0; slot < open.size(); ++slot) {
    add(slot, changed);
    changed.clear();
  }
}

void ServiceTable::requote(Index row, const Quote& quote) {
  Quote& old = quotes_[row];
  losses_[old.first_slot] -= old.second - old.first;
  losses_[quote.first_slot] += quote.second - quote.first;
  total_ += quote.first - old.first;
  old = quote;
}

void ServiceTable::add(Index slot, std::vector<Index>& changed) {
  const auto own = static_cast<std::int32_t>(slot);
  is_open_[open_[slot]] = 1;
  costs_->for_each(open_[slot], [&](Index row, Cost cost) {
    if (free_ < 0) {
      free_ = static_cast<std::int32_t>(offers_.size());
      offers_.push_back({0, 0, -1});
    }
    const std::int32_t at = std::exchange(free_, offers_[free_].next);
    offers_[at] = {cost, own, std::exchange(heads_[row], at)};
    if (cost >= quotes_[row].second) return;
    requote(row, with_offer(quotes_[row], cost, own));
    changed.push_back(row);
  });
}

void ServiceTable::remove(Index slot, std::vector<Index>& changed) {
  is_open_[open_[slot]] = 0;
  costs_->for_each(open_[slot], [&](Index row, Cost) {
    std::int32_t* link = &heads_[row];
    while (offers_[*link].slot != slot) link = &offers_[*link].next;
    const std::int32_t at = *link;
    *link = std::exchange(offers_[at].next, std::exchange(free_, at));
    if (quotes_[row].first_slot != slot && quotes_[row].second_slot != slot) return;
    Quote quote = capped(costs_->caps()[row], length(open_));
    for (std::int32_t next = heads_[row]; next >= 0; next = offers_[next].next) {
      quote = with_offer(quote, offers_[next].cost, offers_[next].slot);
    }
    requote(row, quote);
    changed.push_back(row);
  });
}

void ServiceTable::move(Index slot, Index column, std::vector<Index>& changed) {
  remove(slot, changed);
  open_[slot] = column;
  add(slot, changed);
}

}  // namespace bwca
