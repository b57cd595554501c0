#include "facility/reduced_mip.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

#include "core/memory.hpp"
#include "core/pace.hpp"

namespace bwca::facility {
namespace {

constexpr double kBytesPerPair = 3000;  // here and in the solver
constexpr Index kMaxPairs = 200'000;    // with `limits_work`, like the next
constexpr Index kNodesTimesPairs = 20'000'000;
constexpr double kMaxDemand = 1e5;  // more would drown a load of 1 in the solver's tolerances
constexpr double kMaxCost = 1e9;

/// The variables are yⱼ for `sites_`, then xᵢⱼ site by site, and then zᵢ. A cover without
/// capacities needs no x: its rows add up the y directly.
class Formulation {
 public:
  Formulation(const Instance& instance, const Node& node, const Subproblem& solved,
              const Incumbent& incumbent, Meter& meter)
      : instance_(&instance),
        states_(node.states),
        sites_(where(instance.m(), [&](Index site) { return states_[site] != State::closed; })),
        columns_(instance.m()),
        cutoff_(instance.enough ? incumbent.cutoff() : incumbent.upper() * (1 + 1e-7)),
        scale_(instance.enough ? 0 : 1e4 / incumbent.upper()) {
    // A pair with a reduced cost above the gap is no use, unless a part of the point may use it.
    const double gap = instance.is_split ? kInfinity : cutoff_ - solved.linear_bound();
    std::vector<double> caps(instance.n());
    for (Index row = 0; row < instance.n(); ++row)
      caps[row] = (node.duals->multipliers[row] + gap) * (1 + 1e-6) + 1e-300;
    const ColumnSearch search(instance, std::move(caps), sites_, meter.run());
    require_room_for(search.sample().first * length(sites_) / 30);
    search.for_each(meter, [&](Index site, Column column) {
      for (const Entry& pair : column) {
        if (instance.is_split || solved.bound_with(pair.other, site, pair.cost) < cutoff_)
          columns_[site].push_back(pair);
      }
    });
    for (const Index site : sites_) n_pairs += length(columns_[site]);
    require_room_for(n_pairs / (has_pair_variables() ? 1.0 : 20.0));
  }

  [[nodiscard]] ReducedMip build(double to_beat) const {
    const Instance& instance = *instance_;
    ReducedMip mip;
    MipModel& model = mip.model;
    Terms count;
    for (const Index site : sites_) {
      const Index y = add_variable(model, scaled(instance.opening_costs[site]), Domain::binary);
      count.push_back({y, 1});
      if (states_[site] == State::open) add_row(model, 1, {{y, 1}}, 1);
    }
    add_row(model, instance.min_open, count, instance.max_open);
    for (const SiteRule& rule : instance.rules) {
      const double unit = std::max(std::abs(rule.limit) / 100, rule.scale() / 1e3);
      for (Term& term : count)
        term.coefficient = std::clamp(rule.coefficients[sites_[term.variable]] / unit, -1e6, 1e6);
      add_row(model, -kInfinity, count, rule.limit / unit + 1e-5);
    }
    std::vector<Terms> served(instance.n());
    for (Index y = 0; y < length(sites_); ++y) add_site(y, served, model);
    add_service(served, mip);
    if (to_beat < kInfinity && scale_ > 0) {
      Terms objective;
      for (Index v = 0; v < length(model.costs); ++v) objective.push_back({v, model.costs[v]});
      add_row(model, -kInfinity, objective, (to_beat - instance.constant) * scale_);
    }
    return mip;
  }

  /// Cuts off what passes only within the solver's tolerances: a set of sites that has no plan, or
  /// a set of whole points that is too heavy or too light for its site.
  void separate(const MipResult& result, MipModel& model, Incumbent& incumbent) const {
    const Instance& instance = *instance_;
    const std::vector<Index> open = opened(result);
    const double bound = incumbent.offer(open).bound;
    if (bound == kInfinity || (instance.enough && bound > *instance.enough)) {
      Terms terms;
      for (Index y = 0; y < length(sites_); ++y) terms.push_back({y, result.x[y] > 0.5 ? 1. : -1.});
      return add_row(model, -kInfinity, terms, length(open) - 1);
    }
    Index first = length(sites_);
    for (Index y = 0; is_whole() && y < length(sites_); ++y) {
      const std::vector<Entry>& column = columns_[sites_[y]];
      std::vector<Load> sizes;
      sizes.reserve(column.size());
      for (const Entry& pair : column) sizes.push_back(instance.limits->demands[pair.other]);
      const std::vector<Index> taken = ones(result, first, length(column));
      Terms terms;
      if (const auto cut = extended_cover(sizes, taken, instance.limits->highest[sites_[y]])) {
        for (Index at = 0; at < length(column); ++at)
          terms.push_back({first + at, 1.0 * cut->members[at]});
        add_row(model, -kInfinity, terms, cut->max_taken);
      } else if (result.x[y] > 0.5 &&
                 sum_of(pick(sizes, taken)) < instance.limits->lowest[sites_[y]]) {
        for (const Index at : difference(iota(length(column)), taken))
          terms.push_back({first + at, 1});
        terms.push_back({y, -1});
        add_row(model, 0, terms, kInfinity);
      }
      first += length(column);
    }
  }

  void adopt(const MipResult& result, Incumbent& incumbent) const {
    const std::vector<Index> open = opened(result);
    const Index r = instance_->replicas;
    std::vector<Index> known(is_whole() ? instance_->n() * r : 0);
    for (Index at = 0; at < length(known); ++at) known[at] = length(open) + at % r;
    std::vector<Index> n_joined(instance_->n());
    Index x = length(sites_);
    for (const Index site : is_whole() ? Indices(sites_) : Indices()) {
      for (const Entry& pair : columns_[site]) {
        if (result.x[x++] > 0.5 && n_joined[pair.other] < r)
          known[pair.other * r + n_joined[pair.other]++] = position_in(open, site);
      }
    }
    incumbent.offer(open, flow::kQuick, known);
  }

  /// On the plans of the node.
  [[nodiscard]] double bound_from(const MipResult& result) const {
    if (result.bound == kInfinity) return cutoff_;
    const double paid = scale_ > 0 ? std::max(0.0, result.bound) / scale_ * (1 - 1e-8) : 0;
    return std::min(cutoff_, instance_->constant + paid);
  }

  Index n_pairs = 0;

 private:
  static void require_room_for(double pairs) {
    require_memory(kBytesPerPair * pairs, "an integer programme for these sites",
                   "use `method=\"auto\"`, or fewer `candidates`");
  }

  [[nodiscard]] bool is_whole() const { return instance_->has_whole_loads(); }
  [[nodiscard]] bool has_pair_variables() const {
    return instance_->is_capacitated || instance_->goal.pays_distance();
  }
  [[nodiscard]] double scaled(double cost) const { return std::min(kMaxCost, cost * scale_); }
  [[nodiscard]] std::vector<Index> opened(const MipResult& result) const {
    return pick(sites_, ones(result, 0, length(sites_)));
  }

  /// Large whole demands are rounded, down against the upper limit and up against the lower one, so
  /// that every true solution remains.
  void add_site(Index y, std::vector<Terms>& served, MipModel& model) const {
    const Instance& instance = *instance_;
    const Index site = sites_[y];
    const Index first = length(model.costs);
    for (const auto [row, cost] : columns_[site]) {
      const Domain domain = is_whole() ? Domain::binary : Domain::continuous;
      const Index x = has_pair_variables() ? add_variable(model, scaled(cost), domain) : y;
      served[row].push_back({x, 1});
      if (x != y && states_[site] == State::free) add_row(model, -kInfinity, {{x, 1}, {y, -1}}, 0);
    }
    if (!instance.is_capacitated) return;
    const double largest = *std::max_element(instance.demands.begin(), instance.demands.end());
    const double unit = std::max(1.0, std::ceil(largest / (is_whole() ? kMaxDemand : 100)));
    for (const bool is_lower : {false, true}) {
      const auto in_units = [&](double load) {
        if (!is_whole()) return load / unit;
        return is_lower ? std::ceil(load / unit) : std::floor(load / unit);
      };
      const double limit = is_lower ? instance.limits->lowest[site] : instance.capacities[site];
      if (is_lower && limit == 0) break;
      const double leeway = unit == 1 ? 0 : is_lower ? -1e-13 : 1e-13;
      Terms excess{{y, -in_units(limit * (1 + leeway))}};
      for (Index at = 0; at < length(columns_[site]); ++at)
        excess.push_back({first + at, in_units(instance.demands[columns_[site][at].other])});
      add_row(model, is_lower ? 0 : -kInfinity, excess, is_lower ? kInfinity : 0);
    }
  }

  /// Where any plan of cost `enough` will do, the points that go unserved are outliers.
  void add_service(std::vector<Terms>& served, ReducedMip& mip) const {
    const Instance& instance = *instance_;
    const auto r = static_cast<double>(instance.replicas);
    const bool is_paid = instance.goal.is_optional() && !instance.enough;
    const bool is_exact = instance.replicas == 1 && !is_whole();
    mip.outlier_budget = instance.enough.value_or(instance.outliers);
    Terms parts;
    for (Index row = 0; row < instance.n(); ++row) {
      const double weight = instance.weights[row];
      if (is_paid) {
        const Domain domain = is_exact ? Domain::continuous : Domain::binary;
        served[row].push_back({add_variable(mip.model, scaled(weight), domain), r});
      } else if (weight > 0 && mip.outlier_budget > 0 && instance.is_split) {
        served[row].push_back({add_variable(mip.model, 0, Domain::continuous), r});
        parts.push_back({served[row].back().variable, std::min(1e6, weight / mip.outlier_budget)});
      } else if (weight > 0) {
        mip.add_outlier(weight, r, served[row]);
      }
      add_row(mip.model, r, served[row], has_pair_variables() ? r : kInfinity);
    }
    if (!parts.empty()) add_row(mip.model, -kInfinity, parts, 1);
  }

  const Instance* instance_;
  std::vector<State> states_;
  std::vector<Index> sites_;
  std::vector<std::vector<Entry>> columns_;
  double cutoff_;  // plans that cost this much may be missing
  double scale_;   // from costs to the solver's; 0 if any plan will do
};

}  // namespace

std::optional<ReducedMip> reduced_mip(const Instance& instance, Branching& branching,
                                      Incumbent& incumbent, bool limits_work, Meter& meter) {
  Run& run = meter.run();
  std::shared_ptr<const Formulation> posed;
  run.within_time([&] {
    run.report("Closing the gap", branching.bound() / incumbent.upper());
    if (const Node* node = incumbent.is_enough() ? nullptr : branching.next_for_mip())
      posed = std::make_shared<Formulation>(instance, *node, branching.relaxation().last(),
                                            incumbent, meter);
  });
  const bool counts = limits_work && !run.has_time_limit();
  if (!posed || posed->n_pairs > (counts ? kMaxPairs : pairs_in_time(run))) return std::nullopt;
  const double cost = incumbent.upper();
  // A solver fails on a limit that cuts off the incumbent by less than its tolerances.
  const double to_beat =
      incumbent.granularity > 1e-4 * cost ? cost - incumbent.granularity / 2 : cost * (1 + 1e-5);
  ReducedMip mip = posed->build(to_beat);
  if (counts) mip.model.max_nodes = kNodesTimesPairs / (posed->n_pairs + 1000);
  mip.separate = [posed, &incumbent](const MipResult& found, MipModel& model) {
    posed->separate(found, model, incumbent);
  };
  mip.accept = [=, &instance, &branching, &incumbent, &run](const MipResult& found) {
    if (!found.x.empty()) posed->adopt(found, incumbent);
    if (!instance.enough && incumbent.upper() < 1e-2 * cost) return true;  // beyond the scale
    branching.settle(std::min(posed->bound_from(found), instance.enough ? kInfinity : to_beat));
    return !run.out_of_time();
  };
  return mip;
}

}  // namespace bwca::facility
