#include "stability/narrow.hpp"

#include <algorithm>

namespace bwca::stability {
namespace {

/// Bounds the profit of closing a center of one group and opening another site.
class Swap {
 public:
  /// Without `incoming`, nothing opens, and the profit starts at `bonus`.
  Swap(const Node& node, Index g, const Survey& survey, const double* incoming, double bonus,
       Trial& trial)
      : factor_(trial.factor), elsewhere_(bonus) {
    const Group& group = node.groups[g];
    for (Index v = 0; v < trial.problem.n(); ++v) {
      const double low = group.most > 1 ? survey.low[v].first : survey.low[v].without(g);
      const double high = group.least > 1 ? survey.high[v].first : survey.high[v].without(g);
      const double offer = incoming != nullptr ? factor_ * incoming[v] : kInfinity;
      const double weight = trial.problem.weights[v];
      const double switched = low > offer ? low - offer : 0;
      if (group.sites->near[v] <= survey.reach[v]) {
        stakes_.push_back(
            {v, weight, survey.reach[v], low, std::min(offer, factor_ * high), switched});
      } else {
        elsewhere_ += weight * switched;
      }
    }
    trial.spend(200 + 6.0 * trial.problem.n() + 3.0 * length(stakes_) * length(group.list()));
  }

  /// Each point is either served by the closing center, or by another. It counts at the worse of
  /// the cases that are possible.
  [[nodiscard]] double least_profit(const double* closing) const {
    double profit = elsewhere_;
    for (const Stake& stake : stakes_) {
      const double cost = closing[stake.point];
      const double if_served = cost <= stake.reach ? cost - stake.fallback : kInfinity;
      const double if_not = stake.other <= factor_ * cost ? stake.switched : kInfinity;
      profit += stake.weight * std::min(if_served, if_not);
    }
    return profit;
  }

 private:
  struct Stake {
    Index point;
    double weight;
    double reach;
    double other;     // no other center is nearer
    double fallback;  // after the swap it pays no more
    double switched;  // what it saves if it leaves another center for the new one
  };

  double factor_;
  double elsewhere_;
  std::vector<Stake> stakes_;
};

/// The known centers of the regions that have no site left or, for one small plan, every site.
std::vector<Index> sites_worth_opening(const Node& node, const RivalProblem& problem) {
  constexpr Index kSmall = 200'000;
  const Index m = length(problem.regions);
  if (node.is_settled() && problem.n() * m < kSmall / problem.k()) return iota(m);
  std::vector<Index> centers = problem.centers;
  for (const Group& group : node.groups) centers[problem.regions[group.list()[0]]] = -1;
  centers.erase(std::remove(centers.begin(), centers.end(), -1), centers.end());
  return centers;
}

}  // namespace

bool serve_everyone(Node& node, const Survey& survey, Trial& trial) {
  std::vector<std::vector<Index>> dependants(node.groups.size());
  for (Index v = 0; v < trial.problem.n(); ++v) {
    if (survey.low[v].first > node.limits[v]) return false;
    if (survey.low[v].second > node.limits[v]) dependants[survey.low[v].group].push_back(v);
  }
  for (Index g = 0; g < length(node.groups); ++g) {
    Group& group = node.groups[g];
    std::vector<Index>& points = dependants[g];
    if (points.empty()) continue;
    group.least = std::max<Index>(group.least, 1);
    if (group.most > 1) continue;
    const auto is_safe = [&](Index v) { return group.sites->far[v] <= node.limits[v]; };
    points.erase(std::remove_if(points.begin(), points.end(), is_safe), points.end());
    std::vector<Index> kept;
    for (const Index site : group.list()) {
      const double* costs = trial.problem.column(site);
      const auto is_served = [&](Index v) { return costs[v] <= node.limits[v]; };
      if (std::all_of(points.begin(), points.end(), is_served)) kept.push_back(site);
    }
    trial.spend(1.0 * length(points) * length(group.list()));
    group.keep(std::move(kept), trial);
  }
  return node.count(trial.problem.k());
}

SureGain::SureGain(const Node& root, double bound, Trial& trial) : bound_(bound) {
  const Survey survey(root, trial);
  for (Index v = 0; v < trial.problem.n(); ++v)
    floor_ += trial.problem.weights[v] * survey.low[v].first;
}

void drop_swappable(Node& node, const Survey& survey, const SureGain& sure, Trial& trial) {
  const RivalProblem& problem = trial.problem;
  const std::vector<Index> others = sites_worth_opening(node, problem);
  for (Index g = 0; g < length(node.groups); ++g) {
    Group& group = node.groups[g];
    if (group.is_fixed) continue;
    std::vector<Index> kept = group.list();
    const auto try_swap = [&](const double* incoming, double bonus) {
      if (kept.empty()) return;
      const Swap swap(node, g, survey, incoming, bonus, trial);
      const auto pays = [&](Index site) {
        return swap.least_profit(problem.column(site)) > kMargin * trial.budget();
      };
      kept.erase(std::remove_if(kept.begin(), kept.end(), pays), kept.end());
    };
    const Index home = problem.centers[problem.regions[kept[0]]];
    if (kept.size() > 1 || kept[0] != home) try_swap(problem.column(home), 0);
    for (const Index site : others) try_swap(problem.column(site), 0);
    if (group.least > 1) try_swap(nullptr, sure.at(trial));
    group.keep(std::move(kept), trial);
    if (length(group.list()) < group.least) return;
  }
}

}  // namespace bwca::stability
