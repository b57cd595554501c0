#include "assign/branching.hpp"

#include <algorithm>
#include <utility>

namespace bwca::flow {
namespace {

class Branching {
 public:
  Branching(Menu& menu, const Quota& quota, double work, std::vector<Index>& best, Run& run)
      : menu_(&menu),
        quota_(&quota),
        best_(&best),
        run_(&run),
        nodes_left_(work / (5e3 + 40.0 * menu.n_points * menu.n_columns)),
        best_cost_(best.empty() ? kInfinity : cost_of(menu, quota, best, run)) {}

  /// `room` is the weight that may still be left out.
  bool explore(Prices prices, double room) {
    if (--nodes_left_ < 0) return false;
    run_->poll();
    const std::optional<Flow> flow = transport(*menu_, *quota_, prices, *run_);
    if (!flow || is_hopeless(cost_of(*menu_, *quota_, *flow, *run_))) return true;
    if (quota_->allows(flow->columns)) {
      const double cost = cost_of(*menu_, *quota_, flow->columns, *run_);
      if (cost < best_cost_) *best_ = flow->columns;
      best_cost_ = std::min(best_cost_, cost);
      if (flow->parts.empty()) return true;
    }
    if (const Index point = doubtful_outlier(*flow); point >= 0)
      return on_leaving(point, prices, room);
    return flow->parts.empty() || on_split(flow->parts, prices, room);
  }

 private:
  [[nodiscard]] bool is_hopeless(double bound) const { return bound >= best_cost_ * (1 - 1e-11); }

  /// A point that is partly left out, or if too many are wholly, the heaviest of those; else -1.
  [[nodiscard]] Index doubtful_outlier(const Flow& flow) const {
    if (!quota_->has_outliers()) return -1;
    for (const Part& part : flow.parts) {
      if (part.column >= quota_->k) return part.point;
    }
    const Index replicas = quota_->replicas;
    Index heaviest = -1;
    double room = quota_->outliers;
    for (Index point = 0; point < quota_->n(); ++point) {
      const Indices own = Indices(flow.columns).slice(point * replicas, replicas);
      const Index n_out =
          std::count_if(own.begin(), own.end(), [&](Index column) { return column >= quota_->k; });
      if (n_out == 0) continue;
      if (n_out < replicas) return point;
      room -= quota_->weights[point];
      const bool is_heavier = heaviest < 0 || quota_->weights[point] > quota_->weights[heaviest];
      if (menu_->roles[point] == Menu::Role::free && is_heavier) heaviest = point;
    }
    return room < 0 ? heaviest : -1;
  }

  bool on_leaving(Index point, const Prices& prices, double room) {
    const double left = room - quota_->weights[point];
    menu_->roles[point] = Menu::Role::left_out;
    bool finished = left < 0 || explore(prices, left);
    menu_->roles[point] = Menu::Role::served;
    finished = finished && explore(prices, room);
    menu_->roles[point] = Menu::Role::free;
    return finished;
  }

  bool on_split(const std::vector<Part>& parts, const Prices& prices, double room) {
    // A point's parts start with its largest, and this finds the first part of the bulkiest point.
    const auto first = std::max_element(parts.begin(), parts.end(), [&](auto& a, auto& b) {
      return quota_->masses[a.point] < quota_->masses[b.point];
    });
    char* const barred = &menu_->barred[first->point * menu_->n_columns];
    const std::vector<char> before(barred, barred + menu_->n_columns);
    const auto explore_and_restore = [&] {
      const bool finished = explore(prices, room);
      std::copy(before.begin(), before.end(), barred);
      return finished;
    };
    // With one replica the point takes a column or does not. With r, it lacks one of any r + 1.
    if (quota_->replicas == 1) {
      std::fill_n(barred, menu_->n_columns, 1);
      barred[first->column] = 0;
      if (!explore_and_restore()) return false;
    }
    for (Index lacked = quota_->replicas == 1 ? 0 : quota_->replicas; lacked >= 0; --lacked) {
      barred[first[lacked].column] = 1;
      if (!explore_and_restore()) return false;
    }
    return true;
  }

  Menu* menu_;
  const Quota* quota_;
  std::vector<Index>* best_;
  Run* run_;
  double nodes_left_;
  double best_cost_;
};

}  // namespace

bool branch(Menu& menu, const Quota& quota, const Prices& prices, double work,
            std::vector<Index>& best, Run& run) {
  constexpr Index kMostPairs = 5000;  // beyond this the search would not get far
  if (work <= 0 || menu.n_points * menu.n_columns > kMostPairs) return false;
  menu.barred.assign(menu.n_points * menu.n_columns, 0);
  const bool finished = Branching(menu, quota, work, best, run).explore(prices, quota.outliers);
  menu.barred.clear();
  return finished;
}

}  // namespace bwca::flow
