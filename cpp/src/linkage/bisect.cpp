// Two power means can cross many times, so there is no next change to solve for. Instead a range is
// halved until it provably has one tree, by the condition that sweep.cpp states.
#include <algorithm>
#include <array>

#include "bwca/distance/matrix.hpp"
#include "linkage/chain.hpp"
#include "linkage/search.hpp"

namespace bwca::hierarchy {
namespace {

/// In squeezed alpha. Even past the work limit, no wider piece is missed.
constexpr double kCoarsest = 1.0 / 256;

/// A pair's values at the start, middle and end of a range.
using Course = std::array<double, 3>;

/// Whether `rival` stays above `own`, or tied with it, over a range that does not span 0.
bool stays_above(const Course& rival, const Course& own, const Course& alphas) {
  if (rival[0] > own[2]) return true;  // every power mean rises with alpha
  const auto ties = [](double a, double b) { return std::abs(a - b) <= kRounding * a; };
  if (std::equal(rival.begin(), rival.end(), own.begin(), ties)) return true;
  // The logarithm of a mean of powers is convex in alpha. So it lies below its chord, by at most
  // twice what it does in the middle.
  const auto log_mean = [&](const Course& values, int i) {
    return alphas[i] * std::log(values[i] / own[1]);
  };
  const Course& upper = alphas[1] > 0 ? rival : own;
  const Course& lower = alphas[1] > 0 ? own : rival;
  const double start = log_mean(upper, 0);
  const double end = log_mean(upper, 2);
  const double sag = std::max(start + end - 2 * log_mean(upper, 1), 0.0);
  return start - log_mean(lower, 0) > sag && end - log_mean(lower, 2) > sag;
}

class Bisection final : public Search {
 public:
  Bisection(const Task& task, double from, double to, double tolerance, Index max_trees, Run& run)
      : run_(&run),
        n_(task.n()),
        width_(n_ + round_up(n_, kLanes)),
        tolerance_(tolerance),
        max_trees_(max_trees),
        // The ends stay clear of infinity, and of 0, where a zero distance makes values jump.
        from_(squeeze(from) + std::min(tolerance, kCoarsest) / 4),
        to_(squeeze(to) - std::min(tolerance, kCoarsest) / 4),
        distances_(*task.source, run),
        matrix_({distances_.row(0), n_, n_, 1, distances_.width()}),
        source_(columns_of(*task.source)->pair_work() > 3 ? &matrix_ : task.source),
        nodes_(2 * n_ - 1),
        judge_(task, distances_, nodes_),
        done_(sample(from_, {})),
        ahead_{sample(to_, {&done_})} {
    extend(curve, from, done_.loss);
  }

  double advance() override {
    const Sample& next = ahead_.back();
    const double middle = (done_.position + next.position) / 2;
    if (next.position - done_.position > tolerance_ && !is_settled(next)) {
      ahead_.push_back(sample(middle, {&done_, &next}));
      return progress();
    }
    extend(curve, stretch(middle), next.loss);
    done_ = std::move(ahead_.back());
    ahead_.pop_back();
    return ahead_.empty() ? 1 : progress();
  }

 private:
  struct Sample {
    double position;
    Nodes nodes;
    std::vector<Index> shape;  ///< the same for the same tree, whatever the order of its merges
    double loss;
  };

  [[nodiscard]] double progress() const { return (done_.position - from_) / (to_ - from_); }

  Sample sample(double position, std::initializer_list<const Sample*> neighbours) {
    ++curve.n_trees;
    const Rule rule = Rule::checked(LinkageMethod::power_mean, stretch(position));
    Sample found{position, nodes_of(build_tree(*source_, rule, *run_)), std::vector<Index>(n_), 0};
    for (Index node = n_; node < length(found.nodes); ++node) {
      // Each point but 0 is the lowest of one right child: note whom that joins, and its size.
      const Node& parent = found.nodes[node];
      found.shape[found.nodes[parent.right].lowest] = parent.lowest * (n_ + 1) + parent.size;
    }
    for (const Sample* known : neighbours) {
      if (known->shape != found.shape) continue;
      found.loss = known->loss;
      return found;
    }
    nodes_ = found.nodes;
    for (Index node = n_; node < length(nodes_); ++node) judge_.add(node);
    found.loss = judge_.loss(length(nodes_) - 1, *run_);
    return found;
  }

  bool is_settled(const Sample& next) {
    if (curve.n_trees > max_trees_) {
      const bool gives_up =
          next.position - done_.position <= kCoarsest && is_same_loss(next.loss, done_.loss);
      if (gives_up) curve.exact = false;
      return gives_up;
    }
    return next.shape == done_.shape &&
           holds_throughout(stretch(done_.position), stretch(next.position));
  }

  /// The values between each merged node and all nodes.
  void tabulate(double alpha, std::vector<double>& table) const {
    const Nodes& nodes = done_.nodes;
    table.resize((n_ - 1) * width_);
    const auto unite = [&](Index node, Index first, Index count, const auto& row_of) {
      const Node& parent = nodes[node];
      row_kernels().power_mean(row_of(parent.left), row_of(parent.right),
                               1.0 * nodes[parent.right].size / parent.size, alpha, count,
                               &table[(node - n_) * width_ + first]);
    };
    for (Index node = n_; node < length(nodes); ++node) {
      unite(node, 0, round_up(n_, kLanes), [&](Index child) {
        return child < n_ ? distances_.row(child) : &table[(child - n_) * width_];
      });
    }
    // A point's values against the merged nodes are now a column of the table.
    std::vector<double> columns(2 * width_);
    for (Index node = n_; node < length(nodes); ++node) {
      run_->poll();
      unite(node, n_, width_ - n_, [&](Index child) -> const double* {
        if (child >= n_) return &table[(child - n_) * width_ + n_];
        double* column = &columns[child == nodes[node].left ? 0 : width_];
        for (Index other = 0; other < n_ - 1; ++other)
          column[other] = table[other * width_ + child];
        return column;
      });
    }
  }

  bool holds_throughout(double from, double to) {
    const Course alphas{from, (from + to) / 2, to};
    for (int i = 0; i < 3; ++i) tabulate(alphas[i], tables_[i]);
    const auto course = [&](Index a, Index b) -> Course {
      if (a < b) std::swap(a, b);
      if (a < n_) return {distances_.row(a)[b], distances_.row(a)[b], distances_.row(a)[b]};
      const Index cell = (a - n_) * width_ + b;
      return {tables_[0][cell], tables_[1][cell], tables_[2][cell]};
    };
    const Nodes& nodes = done_.nodes;
    const Index root = length(nodes) - 1;
    std::vector<Index> starts(nodes.size());  // of each node's points, laid out left to right
    std::vector<Course> own(nodes.size());
    for (Index node = root; node >= n_; --node) {
      const Index left = nodes[node].left;
      const Index right = nodes[node].right;
      starts[left] = starts[node];
      starts[right] = starts[node] + nodes[left].size;
      own[left] = own[right] = course(left, right);
    }
    for (Index a = root - 1; a > 0; --a) {
      for (Index b = 0; b < a; ++b) {
        if (starts[b] >= starts[a] && starts[b] < starts[a] + nodes[a].size) continue;
        const Course rival = course(a, b);  // siblings pass as a tie
        if (!stays_above(rival, own[b], alphas) && !stays_above(rival, own[a], alphas))
          return false;
      }
    }
    return true;
  }

  Run* run_;
  Index n_;
  Index width_;
  double tolerance_;
  Index max_trees_;
  double from_;
  double to_;
  Distances distances_;
  MatrixSource<double> matrix_;
  const DistanceSource* source_;  ///< whichever is faster to read
  Nodes nodes_;
  Judge judge_;
  Sample done_;                ///< the curve is known up to here
  std::vector<Sample> ahead_;  ///< nearest last
  std::array<std::vector<double>, 3> tables_;
};

}  // namespace

std::unique_ptr<Search> bisect(const Task& task, double from, double to, double tolerance,
                               Index max_trees, Run& run) {
  return std::make_unique<Bisection>(task, from, to, tolerance, max_trees, run);
}

}  // namespace bwca::hierarchy
