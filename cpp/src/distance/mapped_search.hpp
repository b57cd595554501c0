#pragma once

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "distance/pair_buffer.hpp"

namespace bwca {

/// The range search of a source whose distances are `map(distance, point, site)` of another's, with
/// positions in the two lists. No distance beyond `reach(radius)` may map to `radius` or less.
template <class Map>
class MappedSearch final : public RangeSearch {
 public:
  template <class Reach>
  MappedSearch(const DistanceSource& source, Indices points, Span<double> radii, Indices sites,
               const Reach& reach, Map map, Run& run)
      : map_(std::move(map)), radii_(radii.begin(), radii.end()), reaches_(radii.size()) {
    std::transform(radii.begin(), radii.end(), reaches_.begin(), reach);
    search_ = source.within(points, reaches_, sites, run);
  }

  [[nodiscard]] Index batch_size() const override { return search_->batch_size(); }

  void visit(Index first, Index count, const Visitor& visitor) const override {
    PairBuffer kept(visitor);
    search_->visit(first, count, [&](const Pairs& pairs) {
      for (Index at = 0; at < pairs.count; ++at) {
        const Index i = pairs.points[at];
        const Index j = pairs.sites[at];
        const double distance = map_(pairs.distances[at], i, j);
        if (distance <= radii_[i]) kept.add(i, j, distance);
      }
    });
    kept.flush();
  }

 private:
  Map map_;
  std::vector<double> radii_;
  std::vector<double> reaches_;
  std::unique_ptr<RangeSearch> search_;
};

}  // namespace bwca
