#pragma once

#include <cstdint>
#include <vector>

#include "assign/shortlist.hpp"
#include "distance/node_heap.hpp"

namespace bwca::flow {

/// Moves mass among the options of a shortlist until the loads are within their limits.
///
/// Columns are the nodes of a small graph, whose edge from a to b is the cheapest point to move
/// that way, and excess travels along shortest paths. One more node, the drain, takes from each
/// column any amount within its limits.
class Exchange {
 public:
  /// For the least sum. The list was made at `prices`, which may rise by its `windows`.
  Exchange(const Shortlist& list, const Supply& supply, Span<double> prices, Span<double> windows);

  /// For the least largest cost of an option in use, which is known to be `threshold` or more.
  Exchange(const Shortlist& list, const Supply& supply, double threshold);

  /// False if the window, or else the options, ran out first.
  bool balance(Run& run);

  [[nodiscard]] std::vector<double> prices() const;
  [[nodiscard]] double work() const { return work_; }  ///< rough nanoseconds
  [[nodiscard]] double threshold() const { return threshold_; }
  [[nodiscard]] const std::vector<double>& rises() const { return rises_; }  ///< of the prices
  [[nodiscard]] const std::vector<Mass>& flows() const { return flows_; }    ///< per option

 private:
  struct Move {
    double key;
    std::int32_t from;  // options of one point
    std::int32_t to;

    bool operator<(const Move& other) const {
      return key > other.key || (key == other.key && from < other.from);
    }
  };
  struct Edge {
    Index head;
    double key;               // at most that of the best valid move
    std::vector<Move> moves;  // a heap, which may hold moves that are no longer possible
  };

  void start(Span<double> prices);
  [[nodiscard]] Mass mass_of(Index option) const { return masses_[options_[option].owner]; }
  Edge& note(Index from, Index to);
  void offer(Index from, Index to);
  [[nodiscard]] Mass room_for(const Move& move) const;
  bool refresh(Edge& edge) const;
  [[nodiscard]] Mass room_between(Index tail, Index head) const;
  Index search(Index source);
  void scan(Index tail);
  bool augment(Index source, Index sink);
  void apply(const Move& move, Mass amount);

  const Shortlist* list_;
  const Supply* supply_;
  Span<Option> options_;
  Index drain_;
  bool is_bottleneck_ = false;
  double threshold_ = 0;
  double work_ = 0;

  std::vector<Mass> masses_;  // per open point
  std::vector<Mass> flows_;
  std::vector<Mass> drained_;
  std::vector<Mass> excess_;
  std::vector<double> potentials_;
  std::vector<double> windows_;
  std::vector<double> rises_;
  std::vector<std::vector<Edge>> edges_;  // by rising head

  NodeHeap queue_;
  std::vector<double> distances_;
  std::vector<Index> parents_;
  std::vector<double> keys_;  // of the edge from the parent
  std::vector<Index> reached_;
  std::vector<Move> path_;
};

}  // namespace bwca::flow
