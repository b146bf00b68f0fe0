// Finds the groups of instructions that may hold a multi-precision sum.
#pragma once

#include "ir/analyses.h"

namespace ptxopt::passes::carry {

// Liftable instructions of one block that are connected by their values, in order. Chains of carries are whole.
using Region = std::vector<ir::Position>;

// Only those with a seed.
std::vector<Region> findRegions(const ir::Function& function, ir::Analyses& analyses);

}  // namespace ptxopt::passes::carry
