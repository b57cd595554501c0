#include "facility/branching.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "facility/params.hpp"

namespace bwca::facility {
namespace {

constexpr double kMaxQueueBytes = 5e8;

bool is_worse(const Node& a, const Node& b) { return a.bound > b.bound; }

std::vector<Index> sites_in(const std::vector<State>& states, State state) {
  return where(length(states), [&](Index site) { return states[site] == state; });
}

}  // namespace

Branching::Branching(const Instance& instance, PairTable& table, Incumbent& incumbent, Node root,
                     Meter& meter)
    : instance_(&instance),
      table_(&table),
      incumbent_(&incumbent),
      meter_(&meter),
      relaxation_(instance, table, meter),
      root_(root),
      current_(std::move(root)) {
  relaxation_.is_integral = true;
}

void Branching::use_regions() {
  regions_.emplace(*instance_, *meter_);
  relaxation_.clusters = nearest_open(*instance_, incumbent_->plan.open, 1, *meter_).labels;
  for (Index& cluster : relaxation_.clusters) ++cluster;  // A row may have none.
}

double Branching::bound() const {
  double least = std::min(settled_, current_ ? current_->bound : kInfinity);
  if (!queue_.empty()) least = std::min(least, queue_[0].bound);
  for (const Node& leaf : leaves_) least = std::min(least, leaf.bound);
  return incumbent_->rounded_up(least);
}

bool Branching::prunes(double bound) {
  if (bound < incumbent_->cutoff()) return false;
  settled_ = std::min(settled_, bound);
  return true;
}

/// Fixes the sites that the count or a rule leaves no choice about. False if none can be kept.
bool Branching::propagate(std::vector<State>& states) const {
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    const std::vector<Index> free = sites_in(states, State::free);
    const std::vector<Index> open = sites_in(states, State::open);
    const Index most = length(open) + length(free);
    if (length(open) > instance_->max_open || most < instance_->min_open) return false;
    if (!free.empty() && (length(open) == instance_->max_open || most == instance_->min_open)) {
      for (const Index site : free)
        states[site] = most == instance_->min_open ? State::open : State::closed;
      has_changed = true;
      continue;
    }
    for (const SiteRule& rule : instance_->rules) {
      double slack =
          rule.limit + 1e-13 * std::abs(rule.limit) - sum_of(pick(rule.coefficients, open));
      for (const Index site : free) slack -= std::min(0.0, rule.coefficients[site]);
      if (slack < 0) return false;
      for (const Index site : free) {
        if (std::abs(rule.coefficients[site]) <= slack) continue;
        states[site] = rule.coefficients[site] > 0 ? State::closed : State::open;
        has_changed = true;
      }
      if (has_changed) break;
    }
  }
  return true;
}

/// Says whether the node is still open. It leaves the relaxation at the best duals.
bool Branching::raise_bound(Node& node, Index steps) {
  const double aim =
      std::min(incumbent_->upper(), 1.5 * incumbent_->cutoff() + incumbent_->upper() / 10);
  relaxation_.start(*node.duals, node.states, node.limits);
  relaxation_.ascend(aim + std::max(0.5 * (aim - node.bound), 1e-4 * aim), incumbent_->cutoff(),
                     steps);
  node.bound = std::max(node.bound, relaxation_.best().bound);
  if (prunes(node.bound)) return false;
  node.duals = std::make_shared<Duals>(relaxation_.best());
  relaxation_.return_to_best();
  return true;
}

Index Branching::fix_sites(Node& node) {
  const std::vector<Index> free = sites_in(node.states, State::free);
  Index count = 0;
  for (const Index site : free) {
    if (prunes(relaxation_.last().bound_with(site, State::open))) {
      node.states[site] = State::closed;
    } else if (prunes(relaxation_.last().bound_with(site, State::closed))) {
      node.states[site] = State::open;
    }
    count += static_cast<Index>(node.states[site] != State::free);
  }
  return count;
}

void Branching::finish_leaf(Node node) {
  const std::vector<Index> open = sites_in(node.states, State::open);
  node.bound = std::max(node.bound, incumbent_->offer(open).bound);
  if (prunes(node.bound) || !raise_bound(node, 3 * kParams.steps_per_node)) return;
  node.bound = std::max(node.bound, incumbent_->offer(open, true).bound);
  if (!prunes(node.bound)) leaves_.push_back(std::move(node));
}

void Branching::push(Node node) {
  queue_.push_back(std::move(node));
  std::push_heap(queue_.begin(), queue_.end(), is_worse);
}

/// Queues both children, and says whether there was a region to branch on.
bool Branching::branch_on_region(const Node& node) {
  const auto limits = regions_ ? regions_->split(relaxation_.shares()) : std::nullopt;
  if (!limits) return false;
  for (const RegionLimit& limit : {limits->first, limits->second}) {
    Node child = node;
    child.limits.push_back(limit);
    push(std::move(child));
  }
  return true;
}

/// Returns the child to dive into, and queues the other.
std::optional<Node> Branching::expand(Node node) {
  meter_->count_node();
  std::vector<Index> free;
  for (bool needs_bound = true;;) {
    if (prunes(node.bound) || !propagate(node.states)) return std::nullopt;
    free = sites_in(node.states, State::free);
    if (free.empty()) {
      finish_leaf(std::move(node));
      return std::nullopt;
    }
    if (!needs_bound) break;
    const Index steps = regions_ ? kParams.steps_per_region : kParams.steps_per_node;
    if (!raise_bound(node, has_expanded_root_ ? steps : 6 * kParams.steps_per_node))
      return std::nullopt;
    if (const std::vector<Index> open = relaxation_.last().chosen(); instance_->allows(open))
      incumbent_->offer(open);
    needs_bound = 4 * fix_sites(node) > length(free);
  }
  if (!std::exchange(has_expanded_root_, true)) {
    root_ = node;
    table_->keep(sorted_unique(
        concat(concat(free, sites_in(node.states, State::open)), incumbent_->plan.open)));
  }
  if (branch_on_region(node)) return std::nullopt;
  // A site that is half open, and matters much, raises both bounds.
  const std::vector<double>& shares = relaxation_.shares();
  const auto merit = [&](Index site) {
    return (1e-3 + std::min(shares[site], 1 - shares[site])) * (0.01 + shares[site]) *
           std::sqrt(instance_->opening_costs[site] + relaxation_.last().savings(site) + 1e-300);
  };
  const Index site = *std::max_element(free.begin(), free.end(),
                                       [&](Index a, Index b) { return merit(a) < merit(b); });
  Node other = node;
  node.states[site] = shares[site] >= 0.5 ? State::open : State::closed;
  other.states[site] = shares[site] >= 0.5 ? State::closed : State::open;
  other.bound = std::max(other.bound, relaxation_.last().bound_with(site, other.states[site]));
  push(std::move(other));
  return node;
}

void Branching::run(double max_work) {
  const double start = meter_->spent();
  const double node_bytes = 8.0 * instance_->n() + 9.0 * instance_->m() + 200;
  while (has_nodes() && meter_->spent() - start < max_work && !incumbent_->is_enough() &&
         node_bytes * length(queue_) < kMaxQueueBytes) {
    if (!current_) {
      std::pop_heap(queue_.begin(), queue_.end(), is_worse);
      current_ = std::move(queue_.back());
      queue_.pop_back();
    }
    meter_->run().report("Branching", (meter_->spent() - start) / max_work);
    // The node stays until its children exist, since the time may run out in between.
    current_ = expand(*current_);
  }
}

const Node* Branching::next_for_mip() {
  if (has_nodes()) {
    root_.bound = std::max(root_.bound, std::min(bound(), incumbent_->upper()));
    leaves_ = {root_};
    current_.reset();
    queue_.clear();
  }
  std::sort(leaves_.begin(), leaves_.end(), is_worse);
  for (; !leaves_.empty(); leaves_.pop_back()) {
    if (!prunes(leaves_.back().bound) && raise_bound(leaves_.back(), 6 * kParams.steps_per_node))
      return &leaves_.back();
  }
  return nullptr;
}

void Branching::settle(double bound) {
  settled_ = std::min(settled_, std::max(bound, leaves_.back().bound));
  leaves_.pop_back();
}

}  // namespace bwca::facility
