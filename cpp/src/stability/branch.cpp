#include "stability/branch.hpp"

#include <algorithm>
#include <optional>

namespace bwca::stability {
namespace {

using Children = std::vector<Node>;

Children split_count(const Node& node, Index g) {
  Children children(2, node);
  const Index least = node.groups[g].least;
  // A region most likely has one center.
  children[least == 0 ? 0 : 1].groups[g].most = least;
  children[least == 0 ? 1 : 0].groups[g].least = least + 1;
  return children;
}

/// Parts a group's sites by whether they serve `point` within `cost`, in every way that their
/// centers can fall. A group whose count is open has that split first.
Children split(const Node& node, Index g, Index point, double cost, bool near_first, Trial& trial) {
  const Group& group = node.groups[g];
  if (!group.is_counted()) return split_count(node, g);
  std::vector<Index> sites = group.list();
  auto middle = std::stable_partition(sites.begin(), sites.end(), [&](Index site) {
    return (trial.problem.column(site)[point] <= cost) == near_first;
  });
  if (middle == sites.begin() || middle == sites.end()) middle = sites.begin() + length(sites) / 2;
  const auto first = std::make_shared<const Sites>(std::vector(sites.begin(), middle), trial);
  const auto rest = std::make_shared<const Sites>(std::vector(middle, sites.end()), trial);
  Children children;
  for (Index count = 0; count <= group.least; ++count) {
    if (count > length(first->list) || group.least - count > length(rest->list)) continue;
    children.push_back(node);
    children.back().groups[g] = {first, count, count};
    children.back().groups.push_back({rest, group.least - count, group.least - count});
  }
  return children;
}

double median_cost(const Group& group, Index point, const RivalProblem& problem) {
  std::vector<double> costs;
  for (const Index site : group.list()) costs.push_back(problem.column(site)[point]);
  const auto middle = costs.begin() + (length(costs) - 1) / 2;
  std::nth_element(costs.begin(), middle, costs.end());
  return *middle;
}

/// How little is known of a point's cost from a group.
double doubt(const Group& group, Index point) {
  if (!group.is_counted()) return kInfinity;
  const Sites& sites = *group.sites;
  return group.is_settled() || sites.far[point] == sites.near[point]
             ? 0
             : sites.far[point] - sites.near[point];
}

/// Splits so as to learn whether the likeliest point crosses the cluster's border, unless enough
/// points are sure to.
std::optional<Children> split_border(const Node& node, const Survey& survey, const Target& target,
                                     Trial& trial) {
  const Index host = target.host(node, survey, trial).group;
  if (host < 0) return std::nullopt;
  double sure = 0;
  double best_ease = kInfinity;
  Index point = -1;
  Index chosen = -1;
  bool is_taker = false;
  for (Index v = 0; v < trial.problem.n(); ++v) {
    const TwoLeast& low = survey.low[v];
    const Index other = low.group == host ? low.second_group : low.group;
    const Index taker = target.is_member[v] != 0 ? other : host;
    const Index holder = target.is_member[v] != 0 ? host : other;
    if (taker < 0 || node.groups[taker].sites->near[v] > survey.reach[v]) continue;
    const Group& group = node.groups[taker];
    const double far = group.sites->far[v];
    const double held = trial.factor * low.without(taker);
    if (group.least > 0 && far <= std::min(node.limits[v], held)) {
      sure += trial.problem.weights[v];
      continue;
    }
    const double ease = survey.reach[v] > 0 ? group.sites->near[v] / survey.reach[v] : 0;
    const double own_doubt = doubt(group, v);
    const double other_doubt = holder < 0 || held >= far ? 0 : doubt(node.groups[holder], v);
    if (ease >= best_ease || std::max(own_doubt, other_doubt) == 0) continue;
    best_ease = ease;
    point = v;
    is_taker = own_doubt >= other_doubt;
    chosen = is_taker ? taker : holder;
  }
  if (sure > target.allowance || point < 0) return std::nullopt;
  double cost = median_cost(node.groups[chosen], point, trial.problem);
  if (is_taker) cost = std::min(cost, survey.reach[point]);
  return split(node, chosen, point, cost, is_taker, trial);
}

/// For a radius: splits on how the dearest point that may be left out is covered.
std::optional<Children> split_cover(const Node& node, const Survey& survey, Trial& trial) {
  Index point = -1;
  for (Index v = 0; v < trial.problem.n(); ++v) {
    if (survey.high[v].first > node.limits[v] && (point < 0 || node.prices[v] > node.prices[point]))
      point = v;
  }
  if (point < 0) return std::nullopt;
  const Index g = survey.low[point].group;
  if (g < 0 || node.groups[g].is_settled()) return std::nullopt;
  return split(node, g, point, node.limits[point], true, trial);
}

/// Splits an open count, or else the largest group across its widest extent.
Children split_largest(const Node& node, const Survey& survey, Trial& trial) {
  const auto rank = [](const Group& group) {
    // Where a center may be missing, then where it may be doubled, bounds move most.
    const Index crowding = group.is_counted() ? group.least : -group.least;
    return std::tuple(!group.is_settled(), !group.is_counted(), crowding, length(group.list()));
  };
  const auto ranks_lower = [&](const Group& a, const Group& b) { return rank(a) < rank(b); };
  const auto largest = std::max_element(node.groups.begin(), node.groups.end(), ranks_lower);
  Index point = 0;
  double widest = 0;
  for (Index v = 0; v < trial.problem.n(); ++v) {
    if (largest->sites->near[v] > survey.reach[v] || doubt(*largest, v) <= widest) continue;
    widest = doubt(*largest, v);
    point = v;
  }
  const double cost = median_cost(*largest, point, trial.problem);
  return split(node, largest - node.groups.begin(), point, cost, true, trial);
}

/// A plan that grows one center at a time.
class Draft {
 public:
  Draft(const Node& node, Trial& trial)
      : node_(node),
        trial_(trial),
        paid_(trial.problem.n(), kInfinity),
        counts_(node.groups.size()),
        spare_(trial.problem.k()) {
    for (const Group& group : node.groups) spare_ -= group.least;
  }

  [[nodiscard]] const std::vector<Index>& centers() const { return centers_; }
  [[nodiscard]] bool lacks(Index g) const { return counts_[g] < node_.groups[g].least; }
  [[nodiscard]] bool has_room(Index g) const {
    return lacks(g) || (spare_ > 0 && counts_[g] < node_.groups[g].most);
  }

  void open(Index g, Index site) {
    if (!lacks(g)) --spare_;
    ++counts_[g];
    centers_.push_back(site);
    const double* costs = trial_.problem.column(site);
    for (Index v = 0; v < length(paid_); ++v) paid_[v] = std::min(paid_[v], costs[v]);
  }

  /// The most that a new site of the group saves, and that site. For a radius, it saves each point
  /// that it brings within the limit.
  [[nodiscard]] std::pair<double, Index> best_site(Index g) const {
    const RivalProblem& problem = trial_.problem;
    const Sites& sites = *node_.groups[g].sites;
    std::vector<Index> rows;
    for (Index v = 0; v < problem.n(); ++v) {
      const bool is_content = problem.is_radius && paid_[v] <= node_.limits[v];
      if (!is_content && sites.near[v] < paid_[v]) rows.push_back(v);
    }
    std::pair<double, Index> best{-1, -1};
    for (const Index site : sites.list) {
      const double* costs = problem.column(site);
      double saved = 0;
      for (const Index v : rows) {
        if (costs[v] > std::min(node_.limits[v], paid_[v])) continue;
        const double paid = std::min(paid_[v], 2 * node_.limits[v]);
        saved += problem.is_radius ? 1 : problem.weights[v] * (paid - costs[v]);
      }
      if (saved > best.first && !contains(centers_, site)) best = {saved, site};
    }
    trial_.spend(2.0 * problem.n() + 2.0 * length(rows) * length(sites.list));
    return best;
  }

 private:
  const Node& node_;
  Trial& trial_;
  std::vector<Index> centers_;
  std::vector<double> paid_;
  std::vector<Index> counts_;
  Index spare_;
};

}  // namespace

std::vector<Node> branch(const Node& node, const Target& target, Trial& trial) {
  for (Index g = 0; g < length(node.groups); ++g) {
    const Group& group = node.groups[g];
    const bool is_home = trial.problem.regions[group.list()[0]] == target.region;
    if (is_home && !group.is_counted() && group.least < 2) return split_count(node, g);
  }
  const Survey survey(node, trial);
  std::optional<Children> children = split_border(node, survey, target, trial);
  if (!children && trial.problem.is_radius) children = split_cover(node, survey, trial);
  return children ? std::move(*children) : split_largest(node, survey, trial);
}

std::vector<Index> complete(const Node& node, Trial& trial) {
  const RivalProblem& problem = trial.problem;
  const Index n_groups = length(node.groups);
  Draft draft(node, trial);
  for (Index g = 0; g < n_groups; ++g) {
    const std::vector<Index>& sites = node.groups[g].list();
    const Index known = problem.centers[problem.regions[sites[0]]];
    if (draft.has_room(g) && contains(sites, known)) draft.open(g, known);
  }
  for (Index g = 0; g < n_groups; ++g) {
    while (draft.lacks(g)) draft.open(g, draft.best_site(g).second);
  }
  while (length(draft.centers()) < problem.k()) {
    std::pair<double, Index> best{-1, -1};
    Index group = -1;
    for (Index g = 0; g < n_groups; ++g) {
      if (!draft.has_room(g)) continue;
      if (const auto offer = draft.best_site(g); offer.first > best.first) {
        best = offer;
        group = g;
      }
    }
    draft.open(group, best.second);
  }
  return draft.centers();
}

}  // namespace bwca::stability
