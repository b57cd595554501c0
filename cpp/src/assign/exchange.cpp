#include "assign/exchange.hpp"

#include <algorithm>
#include <numeric>

namespace bwca::flow {
namespace {

template <class Edges>
auto edge_to(Edges& edges, Index head) {
  return std::lower_bound(edges.begin(), edges.end(), head,
                          [](const auto& edge, Index node) { return edge.head < node; });
}

}  // namespace

Exchange::Exchange(const Shortlist& list, const Supply& supply, Span<double> prices,
                   Span<double> windows)
    : list_(&list),
      supply_(&supply),
      options_(list.options),
      drain_(prices.size()),
      windows_(windows.begin(), windows.end()),
      queue_(drain_ + 1) {
  start(prices);
}

Exchange::Exchange(const Shortlist& list, const Supply& supply, double threshold)
    : list_(&list),
      supply_(&supply),
      options_(list.options),
      drain_(length(supply.lowest)),
      is_bottleneck_(true),
      threshold_(threshold),
      windows_(drain_, kInfinity),
      queue_(drain_ + 1) {
  start(std::vector<double>(drain_));
}

void Exchange::start(Span<double> prices) {
  potentials_.assign(prices.begin(), prices.end());
  potentials_.push_back(0);
  windows_.push_back(kInfinity);
  rises_.resize(drain_ + 1);
  distances_.assign(drain_ + 1, kInfinity);
  parents_.resize(drain_ + 1);
  keys_.resize(drain_ + 1);

  excess_ = supply_->loads(list_->columns);
  for (Index column = 0; column < drain_; ++column) {
    const Mass lowest = supply_->lowest[column];
    const Mass highest = supply_->highest[column];
    const Mass priced = prices[column] > 0 ? highest : lowest;
    drained_.push_back(prices[column] != 0 ? priced : std::clamp(excess_[column], lowest, highest));
    excess_[column] -= drained_[column];
  }
  excess_.push_back(-std::accumulate(excess_.begin(), excess_.end(), Mass{0}));

  masses_ = pick(supply_->masses, list_->open);
  flows_.resize(options_.size());
  edges_.resize(drain_);
  for (Index owner = 0; owner < length(masses_); ++owner) {
    const Index first_unused = list_->starts[owner] + supply_->replicas;
    for (Index from = list_->starts[owner]; from < first_unused; ++from) {
      flows_[from] = masses_[owner];
      for (Index to = first_unused; to < list_->starts[owner + 1]; ++to) note(from, to);
    }
  }
  for (auto& edges : edges_) {
    for (Edge& edge : edges) std::make_heap(edge.moves.begin(), edge.moves.end());
  }
}

Exchange::Edge& Exchange::note(Index from, Index to) {
  std::vector<Edge>& edges = edges_[options_[from].column];
  const Index head = options_[to].column;
  auto edge = edge_to(edges, head);
  if (edge == edges.end() || edge->head != head) edge = edges.insert(edge, {head, kInfinity, {}});
  const double key = options_[to].cost - (is_bottleneck_ ? 0 : options_[from].cost);
  edge->moves.push_back({key, static_cast<std::int32_t>(from), static_cast<std::int32_t>(to)});
  edge->key = std::min(edge->key, key);
  work_ += 90;
  return *edge;
}

void Exchange::offer(Index from, Index to) {
  std::vector<Move>& moves = note(from, to).moves;
  std::push_heap(moves.begin(), moves.end());
}

Mass Exchange::room_for(const Move& move) const {
  return std::min(flows_[move.from], mass_of(move.to) - flows_[move.to]);
}

/// Brings the best possible move to the top, and says whether there is one.
bool Exchange::refresh(Edge& edge) const {
  for (; !edge.moves.empty(); edge.moves.pop_back()) {
    edge.key = edge.moves.front().key;
    if (room_for(edge.moves.front()) > 0) return true;
    std::pop_heap(edge.moves.begin(), edge.moves.end());
  }
  edge.key = kInfinity;
  return false;
}

/// One of the two nodes is the drain.
Mass Exchange::room_between(Index tail, Index head) const {
  return head == drain_ ? supply_->highest[tail] - drained_[tail]
                        : drained_[head] - supply_->lowest[head];
}

void Exchange::scan(Index tail) {
  const double here = distances_[tail];
  const auto through = [&](Index head, double key) {
    if (is_bottleneck_) return std::max(here, key);
    return here + std::max(0.0, key + (potentials_[head] - potentials_[tail]));
  };
  const auto relax = [&](Index head, double key) {
    const double distance = through(head, key);
    if (distance >= distances_[head]) return;
    if (distances_[head] == kInfinity) reached_.push_back(head);
    distances_[head] = distance;
    parents_[head] = tail;
    keys_[head] = key;
    queue_.lower(head, distance);
  };
  if (tail == drain_) {
    for (Index head = 0; head < drain_; ++head) {
      if (room_between(tail, head) > 0) relax(head, 0);
    }
    return;
  }
  work_ += 40 + 3 * length(edges_[tail]);
  if (room_between(tail, drain_) > 0) relax(drain_, 0);
  for (Edge& edge : edges_[tail]) {
    if (through(edge.head, edge.key) < distances_[edge.head] && refresh(edge))
      relax(edge.head, edge.key);
  }
}

/// Finds the nearest node that lacks mass, or -1, and raises the prices on the way.
Index Exchange::search(Index source) {
  for (const Index node : reached_) distances_[node] = kInfinity;
  reached_ = {source};
  distances_[source] = threshold_;
  queue_.clear();
  queue_.lower(source, threshold_);
  double limit = kInfinity;
  Index sink = -1;
  while (!queue_.empty() && sink < 0) {
    const Index node = queue_.pop();
    if (distances_[node] > limit) break;
    limit =
        std::min(limit, distances_[node] +
                            (excess_[node] < 0 ? 0 : std::max(0.0, windows_[node] - rises_[node])));
    if (excess_[node] < 0) sink = node;
    if (sink < 0) scan(node);
  }
  if (is_bottleneck_) {
    threshold_ = limit;
  } else if (limit < kInfinity) {
    for (const Index node : reached_) {
      const double rise = std::max(0.0, limit - distances_[node]);
      potentials_[node] += rise;
      rises_[node] += rise;
    }
  }
  return sink;
}

void Exchange::apply(const Move& move, Mass amount) {
  const Mass mass = mass_of(move.from);
  const bool was_full = flows_[move.from] == mass;
  const bool was_empty = flows_[move.to] == 0;
  flows_[move.from] -= amount;
  flows_[move.to] += amount;
  const Index owner = options_[move.from].owner;
  for (Index other = list_->starts[owner]; other < list_->starts[owner + 1]; ++other) {
    if (was_empty && other != move.to && flows_[other] < mass) offer(move.to, other);
    const bool is_offered = was_empty && other == move.to;
    if (was_full && other != move.from && flows_[other] > 0 && !is_offered) offer(other, move.from);
  }
}

/// Sends what it can along the last path. False once that is no longer a shortest one.
bool Exchange::augment(Index source, Index sink) {
  Mass amount = std::min(excess_[source], -excess_[sink]);
  path_.clear();
  for (Index head = sink; head != source && amount > 0; head = parents_[head]) {
    const Index tail = parents_[head];
    if (head == drain_ || tail == drain_) {
      amount = std::min(amount, room_between(tail, head));
      continue;
    }
    Edge& edge = *edge_to(edges_[tail], head);
    refresh(edge);
    if (edge.key > (is_bottleneck_ ? threshold_ : keys_[head])) return false;
    // A point that would pass through a column skips it. Otherwise the sliver of it that is there
    // could limit one step after another.
    const Move& move = edge.moves.front();
    if (!path_.empty() && path_.back().from == move.to) {
      path_.back().from = move.from;
    } else {
      path_.push_back(move);
    }
  }
  for (const Move& move : path_) amount = std::min(amount, room_for(move));
  if (amount == 0) return false;
  for (Index head = sink; head != source; head = parents_[head]) {
    if (head == drain_) drained_[parents_[head]] += amount;
    if (parents_[head] == drain_) drained_[head] -= amount;
  }
  for (const Move& move : path_) apply(move, amount);
  excess_[source] -= amount;
  excess_[sink] += amount;
  return true;
}

bool Exchange::balance(Run& run) {
  bool is_balanced = true;
  Index steps = 0;
  for (Index source = 0; source <= drain_; ++source) {
    while (excess_[source] > 0) {
      if (++steps % 256 == 0) run.poll();
      const Index sink = search(source);
      if (sink < 0 && windows_[0] == kInfinity) return false;
      if (sink < 0) {
        is_balanced = false;
        break;
      }
      while (augment(source, sink)) {
        if (++steps % 256 == 0) run.poll();
      }
    }
  }
  return is_balanced;
}

std::vector<double> Exchange::prices() const {
  std::vector<double> found(drain_);
  for (Index column = 0; column < drain_; ++column) {
    // Rounding must not give a price to a limit that does not bind.
    const double lowest = room_between(drain_, column) > 0 ? 0 : -kInfinity;
    const double highest = room_between(column, drain_) > 0 ? 0 : kInfinity;
    found[column] = std::clamp(potentials_[column] - potentials_[drain_], lowest, highest);
  }
  return found;
}

}  // namespace bwca::flow
