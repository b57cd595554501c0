#include "places.hpp"

#include <algorithm>

#include "distance/coincidence.hpp"

namespace bwca {

Places::Places(const Problem& given, bool merges_points, Run& run) : given_(&given) {
  const std::vector<Index> firsts = first_coincident(*given.source, run);
  if (firsts.empty()) return;
  merged_ = given;
  choose_stand_ins(firsts);
  std::vector<Index>& candidates = merged_->candidates;
  const auto is_copy = [&](Index site) { return stand_ins_[site] != site; };
  candidates.erase(std::remove_if(candidates.begin(), candidates.end(), is_copy), candidates.end());
  merged_->n_new = std::min(given.n_new, length(candidates));
  if (merges_points) merge_points(firsts);
}

/// The first point of a place comes before other sites, so that it stays a candidate if it is one.
void Places::choose_stand_ins(Indices firsts) {
  std::vector<char> is_candidate(firsts.size());
  for (const Index site : given_->candidates) is_candidate[site] = 1;
  std::vector<Index> kept(firsts.size(), -1);  // by the first site of each place
  for (const Index site : concat(given_->points, given_->candidates)) {
    if (is_candidate[site] != 0 && kept[firsts[site]] < 0) kept[firsts[site]] = site;
  }
  stand_ins_ = pick(kept, firsts);
  for (Index site = 0; site < firsts.size(); ++site) {
    if (stand_ins_[site] < 0) stand_ins_[site] = site;
  }
}

void Places::merge_points(Indices firsts) {
  std::vector<Index> points;
  std::vector<long double> weights;  // a bound allows for the rounding of a short sum only
  std::vector<Index> positions(firsts.size(), -1);
  for (Index i = 0; i < length(given_->points); ++i) {
    Index& position = positions[firsts[given_->points[i]]];
    if (position < 0) {
      position = length(points);
      points.push_back(given_->points[i]);
      weights.push_back(0);
    }
    weights[position] += given_->weights[i];
  }
  merged_->points = std::move(points);
  merged_->weights.assign(weights.begin(), weights.end());
}

std::vector<Index> Places::stand_ins(Indices sites) const {
  return merged_ ? pick(stand_ins_, sites) : std::vector<Index>(sites.begin(), sites.end());
}

}  // namespace bwca
