#include "median/prover.hpp"

#include <algorithm>

#include "median/passes.hpp"

namespace bwca {
namespace {

constexpr double kFirstStep = 0.1;
constexpr double kLeastStep = 0.005;  // at the start of a round

}  // namespace

Prover::Prover(Workspace& workspace, Random& random, Run& run)
    : workspace_(&workspace), random_(&random), run_(&run) {
  restart();
}

void Prover::restart() {
  log2_scale_ = workspace_->costs().tariff().log2_scale();
  proven_ = 0;
  root_ = {};
  if (workspace_->best_cost() == 0) return;
  workspace_->widen(iota(workspace_->instance().n()), 2);
  PriceGuess guess(workspace_->costs(), workspace_->best());
  scales_ = std::move(guess.scales);
  dual_ = {};
  dual_.prices = std::move(guess.prices);
  dual_.step = kFirstStep;
}

double Prover::gap() const {
  const Cost best = workspace_->best_cost();
  return best > 0 ? static_cast<double>(best - proven_) / best : 0;
}

bool Prover::needs_rescaling() const {
  // A search in the workspace may have changed the scale already.
  return workspace_->costs().tariff().log2_scale() != log2_scale_ || workspace_->is_too_coarse();
}

void Prover::record(Cost bound) {
  const Tariff& tariff = workspace_->costs().tariff();
  tariff.check_bound(bound, workspace_->best_cost());
  proven_ = std::max(proven_, bound);
  bound_ = std::max(bound_, tariff.true_bound(proven_));
}

void Prover::widen_where_prices_press() {
  const CappedCosts& costs = workspace_->costs();
  std::vector<Index> pressing;
  for (Index row = 0; row < costs.n(); ++row) {
    const Cost cap = costs.caps()[row];
    if (dual_.prices[row] + 1e-3 * scales_[row] >= cap && cap < costs.ceiling(row))
      pressing.push_back(row);
  }
  if (!pressing.empty()) workspace_->widen(pressing, std::min<Index>(3 + n_widenings_++, 6));
}

void Prover::relax(Index steps, Index n_plans) {
  if (workspace_->rescale() || needs_rescaling()) restart();
  if (is_done()) return;
  const Instance& instance = workspace_->instance();
  const CappedCosts& costs = workspace_->costs();
  if (!root_.dual.prices.empty()) widen_where_prices_press();
  dual_.step = std::max(dual_.step, kLeastStep);
  const Subproblem loaded{costs.loaded(), costs.caps(), instance.k};
  const Cutoff limit = cutoff();
  run_->report("Proving a bound", 1 - gap());
  run_->to_the_end([&] {
    work_ += ascend(costs, loaded, scales_, {limit.best, limit.enough(), steps}, dual_, *run_);
  });

  const bool is_complete = workspace_->is_complete();
  Dual checked = dual_;
  if (!is_complete) {
    checked.gains = column_gains(instance, costs.tariff(), dual_.prices, iota(instance.m()), *run_);
    checked.bound = lagrangian_bound(instance, dual_.prices, checked.gains, instance.k);
    checked.shares.assign(instance.m(), 0);
    work_ += 1.5 * workspace_->pass_work();
  }
  record(is_complete ? limit.lifted(checked.bound) : checked.bound);
  std::vector<Cost> ranks = checked.gains;
  if (root_.dual.prices.empty() || checked.bound > root_.dual.bound)
    root_.dual = std::move(checked);

  for (Index plan = 0; plan < n_plans && !is_done(); ++plan) {
    workspace_->learn_from(round_shares(costs, loaded, dual_, *random_));
  }
  if (is_complete || is_done()) return;
  for (Cost& rank : ranks) rank = -rank;
  for (Index at = 0; at < length(loaded.columns); ++at) {
    if (dual_.shares[at] > 1e-3) ranks[loaded.columns[at]] = std::numeric_limits<Cost>::min() / 2;
  }
  workspace_->load_best(ranks, workspace_->capacity() / 2);
}

std::optional<Branch> Prover::remainder(double most_pairs) {
  while (!is_done() && (root_.dual.prices.empty() || needs_rescaling())) relax(100, 1);
  if (is_done()) return std::nullopt;
  const Instance& instance = workspace_->instance();
  const CappedCosts& costs = workspace_->costs();
  // Granules are known only for loaded columns.
  const Cutoff limit = workspace_->is_complete() ? cutoff() : Cutoff{workspace_->best_cost(), 1};
  Branch rest{{iota(instance.m()), costs.caps(), instance.k}, {}, root_.dual};
  if (rest.dual.bound >= limit.enough()) {
    costs.tariff().check_bound(rest.dual.bound, limit.best);
    record(limit.proven());
    return std::nullopt;
  }
  fix_columns(costs, rest, limit.enough());
  const double per_column = static_cast<double>(costs.n_pairs()) / length(costs.loaded());
  if (per_column * length(rest.problem.columns) > most_pairs) return std::nullopt;
  workspace_->load(rest.problem.columns);
  outside_remainder_ = limit.proven();
  return rest;
}

void Prover::accept(Cost bound) { record(std::min(bound, outside_remainder_)); }

void Prover::branch(double work) {
  constexpr double kWorkPerPair = 500;  // what a search needs at the very least
  while (work > 0 && !is_done()) {
    std::optional<Branch> rest = remainder(std::min(work / kWorkPerPair, 2e7));
    if (!rest) return;
    const Exploration found =
        explore(workspace_->costs(), std::move(*rest), scales_, cutoff(), work, *run_);
    work -= found.work;
    accept(found.bound);
    // A plan that only seemed better has raised caps, so another search may get further.
    bool raised_caps = false;
    for (const std::vector<Index>& plan : found.plans) raised_caps |= workspace_->offer(plan);
    if (!raised_caps && !needs_rescaling()) return;
  }
}

}  // namespace bwca
