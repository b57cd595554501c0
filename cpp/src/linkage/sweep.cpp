// A tree is the greedy one exactly when, of any two disjoint nodes that are not siblings, one is
// closer to its own sibling than to the other. That condition ignores the order of the merges, so
// it fails only where the tree itself changes.
#include <algorithm>
#include <array>

#include "linkage/chain.hpp"
#include "linkage/moving_tree.hpp"
#include "linkage/search.hpp"

namespace bwca::hierarchy {
namespace {

class Sweep final : public Search {
 public:
  Sweep(const Task& task, LinkageMethod family, double from, double to, Run& run)
      : run_(&run),
        k_(task.k),
        from_(from),
        to_(to),
        rule_{family, just_after(from)},
        distances_(*task.source, run),
        tree_(distances_, build_tree(*task.source, rule_, run)),
        judge_(task, distances_, tree_.nodes()),
        deadlines_(tree_.capacity(), kInfinity),
        ones_(tree_.capacity(), 1),
        rivals_(tree_.capacity()) {
    take_in_changes(from);
  }

  double advance() override {
    const RowKernels& kernel = row_kernels();
    const Index count = tree_.capacity();
    const double alpha = kernel.lowest(deadlines_.data(), ones_.data(), count, -1).value;
    if (!(just_after(alpha) < to_)) return 1;
    rule_.alpha = just_after(alpha);
    const auto next_due = [&](Index from) {
      return kernel.next_within(deadlines_.data(), ones_.data(), from, count, rule_.alpha);
    };
    // The rival that set a deadline may have changed since, so look again.
    suspects_.clear();
    for (Index node = next_due(0); node < count; node = next_due(node + 1)) {
      set_deadline(node);
      if (deadlines_[node] <= rule_.alpha) suspects_.push_back(node);
    }
    if (!suspects_.empty()) {
      tree_.repair(rule_, suspects_);
      take_in_changes(alpha);
    }
    return std::min(0.999, (squeeze(alpha) - squeeze(from_)) / (squeeze(to_) - squeeze(from_)));
  }

 private:
  void take_in_changes(double alpha) {
    const MovingTree::Changes& changes = tree_.changes();
    for (const Index node : changes.removed) deadlines_[node] = kInfinity;
    for (const Index node : changes.added) judge_.add(node);
    for (const Index node : changes.rewired) {
      set_deadline(tree_.nodes()[node].left);
      set_deadline(tree_.nodes()[node].right);
      for (Index above = node, steps = 0; above >= 0 && steps < k_; ++steps) {
        judge_.forget(above);
        above = tree_.parent(above);
      }
      if (++n_rewired_ % 256 == 0) run_->poll();
    }
    deadlines_[tree_.root()] = kInfinity;
    if (changes.added.empty()) return;
    ++curve.n_trees;
    extend(curve, alpha, judge_.loss(tree_.root(), *run_));
  }

  /// Finds the first alpha from now on at which the node and some rival break the condition.
  void set_deadline(Index node) {
    const GapRow gaps = tree_.gaps_from(node);
    const GapRow siblings = tree_.sibling_gaps();
    const Index count = row_kernels().undercutting(gaps, siblings[node], siblings, tree_.capacity(),
                                                   rivals_.data());
    const Index sibling = tree_.sibling(node);
    double deadline = to_;
    for (Index i = 0; i < count; ++i) {
      if (rivals_[i] != sibling) deadline = failure(node, rivals_[i], gaps[rivals_[i]], deadline);
    }
    deadlines_[node] = deadline;
  }

  /// When the two first become closer to each other than to their siblings, or else `horizon`.
  double failure(Index node, Index rival, Gap gap, double horizon) {
    std::array<Gap, 2> crossed{};
    Index n_crossed = 0;
    for (const Index side : {rival, node}) {
      const Gap own = tree_.sibling_gaps()[side];
      const std::optional<int> sign = rule_.compare_ends(gap, own);
      if (!sign) {
        crossed[n_crossed++] = own;
      } else if (*sign > 0 || (*sign == 0 && tree_.tie_rank(node, rival) >
                                                 tree_.tie_rank(side, tree_.sibling(side)))) {
        return horizon;
      }
    }
    const bool mixes = rule_.method == LinkageMethod::minmax_mix;
    // A rising alpha favours the least distance in one family, and the greatest in the other.
    const auto gains_on = [&](Gap own) { return (gap.most > own.most) == mixes; };
    for (Index i = 0; i < n_crossed && !mixes; ++i) {
      // One comparison at the most favourable alpha is cheaper than finding the crossing.
      const Rule best_case{rule_.method, gains_on(crossed[i]) ? horizon : rule_.alpha};
      if (best_case.compare(gap, crossed[i]) > 0) return horizon;
    }
    double start = rule_.alpha;
    double end = horizon;
    for (Index i = 0; i < n_crossed; ++i) {
      const Gap own = crossed[i];
      const double alpha =
          gap.most > own.most ? rule_.crossing(gap, own) : rule_.crossing(own, gap);
      if (gains_on(own)) {
        start = std::max(start, alpha);
      } else {
        end = std::min(end, alpha);
      }
    }
    return start < end ? start : horizon;
  }

  Run* run_;
  Index k_;
  double from_;
  double to_;
  Rule rule_;
  Distances distances_;
  MovingTree tree_;
  Judge judge_;
  std::vector<double> deadlines_;  ///< per node; no pair fails before the lower of its two
  std::vector<double> ones_;
  std::vector<Index> rivals_;
  std::vector<Index> suspects_;
  Index n_rewired_ = 0;
};

}  // namespace

std::unique_ptr<Search> sweep(const Task& task, LinkageMethod family, double from, double to,
                              Run& run) {
  return std::make_unique<Sweep>(task, family, from, to, run);
}

}  // namespace bwca::hierarchy
