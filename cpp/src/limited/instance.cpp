#include "limited/instance.hpp"

#include <algorithm>
#include <iterator>

#include "distance/tabulated.hpp"

namespace bwca::limited {

std::vector<Index> points_to_serve(const Problem& problem, Run& run) {
  const Service& service = problem.service;
  std::vector<Index> weightless;
  for (Index i = 0; i < length(service.weights); ++i) {
    if (service.weights[i] == 0 && service.demands()[i] > 0) weightless.push_back(i);
  }
  if (weightless.empty()) return problem.points;
  if (!problem.source->all_finite() || service.max_distance < kInfinity) {
    const std::vector<Index> lost = problem.out_of_reach(weightless, run);
    std::vector<Index> reached;
    std::set_difference(weightless.begin(), weightless.end(), lost.begin(), lost.end(),
                        std::back_inserter(reached));
    weightless = std::move(reached);
  }
  return rising(concat(problem.points, weightless));
}

Instance::Instance(const Problem& problem, Indices served, Run& run, Indices likely_outliers)
    : source(problem.source),
      points(served.begin(), served.end()),
      fixed(problem.fixed),
      candidates(problem.n_new > 0 ? problem.candidates : std::vector<Index>()),
      quota(*source, problem.service, points, length(fixed) + problem.n_new, run, likely_outliers) {
  for (Index i = 0; problem.points_are_candidates && i < n(); ++i)
    own_sites.push_back(position_in(candidates, points[i]) < 0 ? -1 : points[i]);
  tabulate_if_small(run);
}

void Instance::tabulate_if_small(Run& run) {
  const std::vector<Index> sites = all_sites();
  if (1.0 * n() * length(sites) > (source->has_dear_pairs() ? 1.6e7 : 4e6)) return;
  table_ = std::make_shared<Tabulated>(*source, points, sites, run);
  source = table_.get();
}

Instance Instance::sample(Index size, Indices centers, Random& random, Run& run) const {
  const std::vector<Index> rows = rising(random.sample(iota(n()), size));
  Instance part = *this;
  part.points = pick(points, rows);
  part.quota = quota.part(rows);
  if (!own_sites.empty()) part.own_sites = pick(own_sites, rows);
  part.candidates =
      rising(concat(own_sites.empty() ? random.sample(candidates, size) : part.own_sites,
                    centers.slice(n_fixed(), centers.size())));
  if (part.candidates[0] < 0) part.candidates.erase(part.candidates.begin());
  part.tabulate_if_small(run);
  return part;
}

}  // namespace bwca::limited
