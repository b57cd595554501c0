#include "median/remainder.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <stdexcept>

namespace bwca {
namespace {

/// Puts the best cost near a million, far above a solver's absolute tolerances.
double unit_of(const Workspace& workspace) {
  return std::ldexp(1.0, std::ilogb(static_cast<double>(workspace.best_cost())) - 20);
}

}  // namespace

MedianRemainder describe(const Branch& rest, const Workspace& workspace) {
  const double unit = unit_of(workspace);
  const Subproblem& problem = rest.problem;
  MedianRemainder described;
  described.k = problem.k;
  described.n_columns = length(problem.columns);
  for (const Cost cap : problem.caps) described.caps.push_back(cap / unit);
  described.weights = workspace.instance().weights;
  described.outliers = workspace.instance().outliers;
  for (Index at = 0; at < described.n_columns; ++at) {
    workspace.costs().for_each(problem.columns[at], [&](Index row, Cost cost) {
      if (cost >= problem.caps[row]) return;
      described.rows.push_back(row);
      described.columns.push_back(at);
      described.costs.push_back(cost / unit);
    });
  }
  described.best = workspace.best_cost() / unit;
  return described;
}

bool take_answer(const Branch& rest, const std::optional<std::vector<Index>>& columns, double bound,
                 Workspace& workspace, Prover& prover) {
  constexpr double kSolverTolerance = 1e-7;
  const double scaled = bound * unit_of(workspace) * (1 - kSolverTolerance);
  if (scaled > 0) prover.accept(static_cast<Cost>(std::min<double>(scaled, workspace.best_cost())));
  if (!columns) return false;
  const std::set<Index> distinct(columns->begin(), columns->end());
  const auto is_listed = [&](Index at) { return at >= 0 && at < length(rest.problem.columns); };
  if (length(*columns) != rest.problem.k || distinct.size() != columns->size() ||
      !std::all_of(distinct.begin(), distinct.end(), is_listed)) {
    throw std::invalid_argument("the answer must be k distinct columns of the remainder");
  }
  const bool raised_caps =
      workspace.offer(concat(rest.opened, pick(rest.problem.columns, *columns)));
  return raised_caps || prover.needs_rescaling();
}

}  // namespace bwca
