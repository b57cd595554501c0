#include <algorithm>
#include <cmath>

#include "assign/repair.hpp"
#include "core/random.hpp"

namespace bwca::flow {
namespace {

/// An item is one replica of a boundary point.
class Oscillation {
 public:
  Oscillation(const CandidateArcs& list, const TransportProblem& problem, Indices start,
              Span<double> potentials)
      : list_(&list),
        problem_(&problem),
        arcs_(list.arcs),
        demands_(pick(problem.demands, list.boundary)),
        is_used_(arcs_.size()),
        members_(potentials.size()),
        changed_(potentials.size(), 1) {
    double slack = 0;
    for (Index owner = 0; owner < length(list.boundary); ++owner) {
      start_in(owner, start.slice(list.boundary[owner] * problem.replicas, problem.replicas));
      const CandidateArc& best = arcs_[list.starts[owner]];
      const CandidateArc& next = arcs_[list.starts[owner] + problem.replicas];
      slack += (next.cost + potentials[next.column] - best.cost - potentials[best.column]) /
               length(demands_);
    }
    looked_.resize(chosen_.size());
    // Among very many items, single moves adjust the loads finely enough.
    max_partners_ = std::clamp<Index>(100'000 / (1 + length(chosen_)), 2, 96);
    loads_ = problem.loads(columns());
    for (const double potential : potentials)
      penalties_.push_back(std::abs(potential) + std::max(slack / 4, 1e-250));
  }

  /// Raises penalties and descends in turn, and says whether that met the limits.
  bool meet_limits(double max_work, Run& run) {
    constexpr Index kMaxTightenings = 60;
    constexpr double kLastDescent = 4;  // It may overrun, since half a descent is worth little.
    for (Index round = 0; round <= kMaxTightenings && work_ < max_work; ++round) {
      descend(kLastDescent * max_work, run);
      if (!tighten()) return true;
    }
    return false;
  }

  [[nodiscard]] double work() const { return work_; }

  void loosen(Random& random) {
    for (double& penalty : penalties_) penalty *= 0.15 + 0.6 * random.uniform();
    changed_.assign(changed_.size(), ++clock_);
  }

  [[nodiscard]] double cost() const {
    double total = 0;
    for (const Index arc : chosen_) total += demand_of(arc) * arcs_[arc].cost;
    return total;
  }

  [[nodiscard]] std::vector<Index> columns() const {
    std::vector<Index> all = list_->columns;
    const Index replicas = problem_->replicas;
    for (Index item = 0; item < length(chosen_); ++item)
      all[list_->boundary[item / replicas] * replicas + item % replicas] =
          arcs_[chosen_[item]].column;
    return all;
  }

 private:
  struct Ejection {
    double change = 0;
    Index arc = -1;
    Index partner = -1;  // an item that leaves the column which this one enters
    Index partner_arc = -1;
  };

  /// Makes improving moves until there is none. With many arcs a point, one move takes their
  /// square.
  void descend(double max_work, Run& run) {
    constexpr Index kMaxSweeps = 30;
    for (Index sweep = 0, before = -1; before != clock_ && sweep < kMaxSweeps; ++sweep) {
      before = clock_;
      work_ += 3.0 * arcs_.size();
      for (Index item = 0; item < length(chosen_); ++item) {
        if (work_ > max_work) return;
        if (item % 64 == 63) run.poll();
        if (is_stale(item)) improve(item);
      }
    }
  }

  /// Raises the penalties of the columns that violate a limit, and says whether there were any.
  bool tighten() {
    bool any = false;
    for (Index column = 0; column < length(loads_); ++column) {
      if (problem_->violation(column, loads_[column]) == 0) continue;
      penalties_[column] = std::min(1.6 * penalties_[column], 1e250);
      changed_[column] = ++clock_;
      any = true;
    }
    return any;
  }

  /// Starts a point in the wanted columns where it has arcs to them, and otherwise in the cheapest.
  void start_in(Index owner, Indices wanted) {
    const Index enough = length(chosen_) + wanted.size();
    for (const bool takes_any : {false, true}) {
      for (Index arc = list_->starts[owner];
           arc < list_->starts[owner + 1] && length(chosen_) < enough; ++arc) {
        const Index column = arcs_[arc].column;
        const bool is_wanted = contains(wanted, column);
        if (is_wanted == takes_any) continue;
        places_.push_back(length(members_[column]));
        members_[column].push_back(length(chosen_));
        chosen_.push_back(arc);
        is_used_[arc] = 1;
      }
    }
  }

  [[nodiscard]] Load demand_of(Index arc) const { return demands_[arcs_[arc].owner]; }

  /// The change in a column's penalty when its load grows by `added`.
  [[nodiscard]] double penalty(Index column, Load added) const {
    const Load load = loads_[column];
    return penalties_[column] *
           (problem_->violation(column, load + added) - problem_->violation(column, load));
  }

  /// Calls `use(arc, extra cost)` for each arc that an item could move to.
  template <class Use>
  void for_each_move(Index item, const Use& use) const {
    const CandidateArc& now = arcs_[chosen_[item]];
    const auto demand = static_cast<double>(demands_[now.owner]);
    for (Index arc = list_->starts[now.owner]; arc < list_->starts[now.owner + 1]; ++arc) {
      if (is_used_[arc] == 0) use(arc, demand * (arcs_[arc].cost - now.cost));
    }
  }

  [[nodiscard]] bool is_stale(Index item) const {
    bool stale = changed_[arcs_[chosen_[item]].column] > looked_[item];
    for_each_move(item, [&](Index arc, double /*extra*/) {
      stale = stale || changed_[arcs_[arc].column] > looked_[item];
    });
    return stale;
  }

  void improve(Index item) {
    looked_[item] = clock_;
    const Index from = arcs_[chosen_[item]].column;
    const Load demand = demand_of(chosen_[item]);
    const double leaving = penalty(from, -demand);
    Ejection best;
    for_each_move(item, [&](Index arc, double extra) {
      const double entering = penalty(arcs_[arc].column, demand);
      if (extra + leaving + entering < best.change) best = {extra + leaving + entering, arc};
      if (extra + std::min(leaving, 0.0) + std::min(entering, 0.0) < 0)
        find_partner(item, arc, extra, leaving, best);
    });
    if (best.change >= -1e-12 * demand * arcs_[chosen_[item]].cost) return;
    move(item, best.arc);
    if (best.partner >= 0) move(best.partner, best.partner_arc);
  }

  void find_partner(Index item, Index arc, double extra, double leaving, Ejection& best) {
    const Index from = arcs_[chosen_[item]].column;
    const Index to = arcs_[arc].column;
    const Load demand = demand_of(arc);
    const std::vector<Index>& members = members_[to];
    const Index offset = length(members) > max_partners_ ? clock_ * 31 + item : 0;
    const Index n_tried = std::min(length(members), max_partners_);
    work_ += 4.0 * n_tried * arcs_.size() / length(demands_);
    for (Index tried = 0; tried < n_tried; ++tried) {
      const Index partner = members[offset > 0 ? (offset + tried) % length(members) : tried];
      const Load other = demand_of(chosen_[partner]);
      const double both = extra + penalty(to, demand - other);
      for_each_move(partner, [&](Index next, double more) {
        const Index last = arcs_[next].column;
        const double penalties =
            last == from ? penalty(from, other - demand) : leaving + penalty(last, other);
        if (both + more + penalties < best.change)
          best = {both + more + penalties, arc, partner, next};
      });
    }
  }

  void move(Index item, Index arc) {
    const Index from = arcs_[chosen_[item]].column;
    const Index to = arcs_[arc].column;
    members_[from][places_[item]] = members_[from].back();
    places_[members_[from].back()] = places_[item];
    members_[from].pop_back();
    places_[item] = length(members_[to]);
    members_[to].push_back(item);
    loads_[from] -= demand_of(arc);
    loads_[to] += demand_of(arc);
    is_used_[chosen_[item]] = 0;
    is_used_[arc] = 1;
    chosen_[item] = arc;
    changed_[from] = changed_[to] = ++clock_;
  }

  const CandidateArcs* list_;
  const TransportProblem* problem_;
  Span<CandidateArc> arcs_;
  std::vector<Load> demands_;  // per boundary point
  std::vector<char> is_used_;
  std::vector<Index> chosen_;  // per item, its arc
  std::vector<Index> places_;  // per item, among the members of its column
  std::vector<std::vector<Index>> members_;
  std::vector<Load> loads_;
  std::vector<double> penalties_;
  Index max_partners_ = 0;
  double work_ = 0;
  Index clock_ = 1;
  std::vector<Index> changed_;  // per column, the clock at its last change
  std::vector<Index> looked_;   // per item, the clock at its last evaluation
};

}  // namespace

Repair oscillate(const Costs& costs, const TransportProblem& problem, Indices start,
                 Span<double> potentials, double n_arcs, Index oscillations, double max_work,
                 Run& run) {
  const double window = sample_costs(costs, problem, potentials, n_arcs).window;
  const CandidateArcs list = candidate_arcs(costs, problem, potentials, window, run);
  Repair best{{}, costs.n_points * (20 + costs.row_work)};
  if (!list.unreachable.empty()) return best;
  Oscillation search(list, problem, start, potentials);
  Random random(0);
  double best_cost = kInfinity;
  for (Index round = 0; round < oscillations && search.meet_limits(max_work, run); ++round) {
    if (search.cost() < best_cost) {
      best_cost = search.cost();
      best.columns = search.columns();
    }
    if (run.out_of_time()) break;
    search.loosen(random);
  }
  best.work += search.work();
  return best;
}

}  // namespace bwca::flow
