#pragma once

#include <vector>

#include "bwca/linkage/tune.hpp"
#include "linkage/judge.hpp"

namespace bwca::hierarchy {

/// Each task's loss curve under one method.
std::vector<LossCurve> trace_curves(const std::vector<Task>& tasks, LinkageMethod method,
                                    const TuneOptions& options, Run& run);

/// Each task's loss under one rule.
std::vector<double> losses_under(const std::vector<Task>& tasks, Rule rule, Run& run);

/// The mean of the chosen curves.
LossCurve mean_curve(const std::vector<LossCurve>& curves, Indices chosen);

}  // namespace bwca::hierarchy
