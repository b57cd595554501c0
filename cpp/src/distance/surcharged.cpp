#include "distance/surcharged.hpp"

#include <algorithm>

#include "distance/pair_buffer.hpp"

namespace bwca {

class Surcharged::Search final : public RangeSearch {
 public:
  Search(const Surcharged& owner, Indices points, Span<double> radii, Indices sites, Run& run)
      : owner_(&owner), radii_(radii.begin(), radii.end()), plain_radii_(radii_) {
    for (double& radius : plain_radii_)
      radius = std::min(radius, std::max(owner.radius_, radius * (1 + 1e-15) - owner.surcharge_));
    search_ = owner.source_->within(points, plain_radii_, sites, run);
  }

  [[nodiscard]] Index batch_size() const override { return search_->batch_size(); }

  void visit(Index first, Index count, const Visitor& visitor) const override {
    PairBuffer kept(visitor);
    search_->visit(first, count, [&](const Pairs& pairs) {
      for (Index at = 0; at < pairs.count; ++at) {
        const double distance = owner_->charged(pairs.distances[at]);
        if (distance <= radii_[pairs.points[at]])
          kept.add(pairs.points[at], pairs.sites[at], distance);
      }
    });
    kept.flush();
  }

 private:
  const Surcharged* owner_;
  std::vector<double> radii_;
  std::vector<double> plain_radii_;
  std::unique_ptr<RangeSearch> search_;
};

void Surcharged::block(Indices points, Indices sites, double* out) const {
  source_->block(points, sites, out);
  for (Index at = 0; at < points.size() * sites.size(); ++at) out[at] = charged(out[at]);
}

Nearest Surcharged::nearest(Indices points, Indices centers, Run& run) const {
  Nearest found = source_->nearest(points, centers, run);
  for (double& distance : found.distances) distance = charged(distance);
  return found;
}

std::unique_ptr<RangeSearch> Surcharged::within(Indices points, Span<double> radii, Indices sites,
                                                Run& run) const {
  return std::make_unique<Search>(*this, points, radii, sites, run);
}

}  // namespace bwca
