#include "bwca/center/search.hpp"

#include <utility>

#include "bwca/core/check.hpp"
#include "center/pose.hpp"
#include "center/reach.hpp"
#include "center/start.hpp"
#include "core/pace.hpp"
#include "distance/tabulated.hpp"
#include "median/polish.hpp"
#include "places.hpp"

namespace bwca {
namespace {

/// The search reads the same pairs many times. Returns the problem's new source, or null.
std::unique_ptr<DistanceSource> tabulate_if_worthwhile(Problem& problem, Run& run) {
  auto table = Tabulated::if_worthwhile(*problem.source, problem.points,
                                        concat(problem.candidates, problem.fixed), run);
  if (table) problem.source = table.get();
  return table;
}

}  // namespace

struct CenterSearch::State {
  State(const DistanceSource& source, const KCenterOptions& options)
      : run(options),
        problem(center::pose(source, options, run)),
        goal{&places.problem(), options.radius.has_value()},
        solver(goal, center::first_bracket(goal, run), run) {}

  State(const DistanceSource& source, const SitingOptions& options, double max_distance)
      : run(options),
        problem(source, options, run, max_distance),
        goal{&places.problem()},
        solver(goal, center::serving_bracket(places.problem(), run), run) {}

  Run run;
  Problem problem;
  std::unique_ptr<DistanceSource> table = tabulate_if_worthwhile(problem, run);
  Places places{problem, true, run};
  center::Goal goal;
  center::Solver solver;
};

CenterSearch::CenterSearch(std::unique_ptr<State> state) : state_(std::move(state)) {}
CenterSearch::CenterSearch(CenterSearch&&) noexcept = default;
CenterSearch& CenterSearch::operator=(CenterSearch&&) noexcept = default;
CenterSearch::~CenterSearch() = default;

CenterSearch::CenterSearch(const DistanceSource& source, const KCenterOptions& options)
    : CenterSearch(std::make_unique<State>(source, options)) {}

CenterSearch CenterSearch::serving(const DistanceSource& source, const SitingOptions& options,
                                   double max_distance) {
  return CenterSearch(std::make_unique<State>(source, options, max_distance));
}

void CenterSearch::narrow(bool without_end) {
  state_->solver.narrow(without_end ? kInfinity : state_->solver.usual_work());
}

std::optional<CenterRemainder> CenterSearch::remainder() {
  center::Solver& solver = state_->solver;
  std::optional<CenterRemainder> rest;
  if (solver.is_closed()) return rest;
  state_->run.within_time([&] {
    state_->run.report("Closing the gap", solver.bracket().lower / solver.bracket().upper);
    center::Cover cover = solver.pose();
    // A pair of a cover has no variable or row of its own.
    if (cover.n_entries() > 10 * pairs_in_time(state_->run)) return;
    rest = {solver.k(),
            std::move(cover.sites),
            std::move(cover.columns.starts),
            std::move(cover.columns.items),
            std::move(cover.weights),
            cover.spare};
  });
  return rest;
}

void CenterSearch::accept(const std::vector<Index>& sites) { state_->solver.accept(sites); }
void CenterSearch::refute() { state_->solver.refute(); }
double CenterSearch::seconds_left() const { return state_->run.seconds_left(); }

std::vector<Index> CenterSearch::chosen() {
  center::require_plan(state_->problem, state_->solver, state_->run);
  return state_->solver.bracket().chosen;
}

CenterClustering CenterSearch::result() {
  const center::Bracket& bracket = state_->solver.bracket();
  const bool counts_centers = state_->goal.counts_centers;
  Run& run = state_->run;
  Problem problem = state_->problem;
  const std::vector<Index> found = chosen();
  if (counts_centers) problem.n_new = state_->goal.count_of(found);
  const double radius = state_->goal.at(bracket.upper).radius;

  std::optional<Clustering> plan;
  if (radius > 0) {
    run.within_time([&] {
      const auto centers = problem.all_centers(lower_total_distance(problem, found, radius, run));
      run.to_the_end([&] {
        center::Plan polished = center::Goal{&problem}.plan_from(
            {}, problem.source->nearest(problem.points, centers, run));
        // On a graph, polishing can pass the radius by a rounding.
        if (polished.radius <= radius)
          plan = problem.finish(centers, std::move(polished.nearest), kInfinity, run);
      });
    });
  }
  if (!plan) plan = problem.finish(problem.all_centers(found), kInfinity, run);
  if (counts_centers) {
    plan->lower_bound = checked_bound(bracket.lower + length(problem.fixed), length(plan->centers));
  } else {
    attach_bound(*plan, problem.safely_below(bracket.lower), problem.service);
  }
  plan->work = state_->solver.work();
  return center::present(problem, std::move(*plan), counts_centers);
}

}  // namespace bwca
