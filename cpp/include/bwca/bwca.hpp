#pragma once

#include "bwca/assign/assign.hpp"
#include "bwca/center/k_center.hpp"
#include "bwca/center/search.hpp"
#include "bwca/core/errors.hpp"
#include "bwca/distance/graph.hpp"
#include "bwca/distance/matrix.hpp"
#include "bwca/distance/metric_source.hpp"
#include "bwca/distance/points.hpp"
#include "bwca/median/k_median.hpp"
#include "bwca/median/search.hpp"
