#include "stability/narrow.hpp"

#include <algorithm>

namespace bwca::stability {
namespace {

/// Bounds the profit of closing a center of one group and opening another site.
class Swap {
 public:
  Swap(const Node& node, Index g, const Survey& survey, const double* incoming, Trial& trial)
      : factor_(trial.factor) {
    const Group& group = node.groups[g];
    for (Index v = 0; v < trial.problem.n(); ++v) {
      const double low = group.most > 1 ? survey.low[v].first : survey.low[v].without(g);
      const double high = group.least > 1 ? survey.high[v].first : survey.high[v].without(g);
      const double offer = factor_ * incoming[v];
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
  double elsewhere_ = 0;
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

/// Whether any two or more centers of the group could, at a profit, give way to the known center of
/// its region and the best site of the dearest point elsewhere.
bool one_would_do(const Group& group, const Survey& survey, const Floors& floors, Trial& trial) {
  const RivalProblem& problem = trial.problem;
  const double* home = problem.column(problem.centers[problem.regions[group.list()[0]]]);
  double loss = kMargin * trial.budget() + trial.factor * floors.point;
  double elsewhere = floors.plan;
  std::vector<double> highs;
  for (Index v = 0; v < problem.n(); ++v) {
    const double near = group.sites->near[v];
    const double high = problem.weights[v] * std::min(survey.high[v].first, survey.reach[v]);
    if (near <= survey.reach[v]) {
      loss += problem.weights[v] * std::max(0.0, trial.factor * home[v] - near);
      elsewhere -= high;
    } else {
      highs.push_back(high);
    }
  }
  trial.spend(5.0 * problem.n());
  // If no point elsewhere paid more than the loss, the plan would cost less than any can.
  for (const double high : highs) elsewhere -= std::min(high, loss);
  return elsewhere > kMargin * trial.budget();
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

void drop_swappable(Node& node, const Survey& survey, const Floors& floors, Trial& trial) {
  const RivalProblem& problem = trial.problem;
  const std::vector<Index> others = sites_worth_opening(node, problem);
  for (Index g = 0; g < length(node.groups); ++g) {
    Group& group = node.groups[g];
    if (group.is_fixed) continue;
    if (group.most > 1 && one_would_do(group, survey, floors, trial)) group.most = 1;
    std::vector<Index> kept = group.list();
    const auto try_swap = [&](Index incoming) {
      if (kept.empty()) return;
      const Swap swap(node, g, survey, problem.column(incoming), trial);
      const auto pays = [&](Index site) {
        return swap.least_profit(problem.column(site)) > kMargin * trial.budget();
      };
      kept.erase(std::remove_if(kept.begin(), kept.end(), pays), kept.end());
    };
    const Index home = problem.centers[problem.regions[kept[0]]];
    if (kept.size() > 1 || kept[0] != home) try_swap(home);
    for (const Index site : others) try_swap(site);
    group.keep(std::move(kept), trial);
    if (std::min(length(group.list()), group.most) < group.least) return;
  }
}

}  // namespace bwca::stability
