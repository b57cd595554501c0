#pragma once

#include "bwca/median/search.hpp"
#include "median/prover.hpp"

// The exchange with an outside solver, which works in floating point.
namespace bwca {

MedianRemainder describe(const Branch& rest, const Workspace& workspace);

/// See `MedianSearch::accept`.
bool take_answer(const Branch& rest, const std::optional<std::vector<Index>>& columns, double bound,
                 Workspace& workspace, Prover& prover);

}  // namespace bwca
