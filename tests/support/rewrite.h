// What must hold of every rewrite. Each check returns what is wrong, or an empty string.
#pragma once

#include <string>

#include "driver/optimize.h"
#include "driver/ptxas.h"

namespace ptxopt::tests {

// ptxas for sm_90, or for the module's target where sm_90 cannot run that. Modules that need a linker are only
// compiled.
driver::Ptxas ptxasFor(const std::string& ptx);

// The module, with its .target lowered to `arch` if it was above.
std::string retargeted(std::string ptx, unsigned arch);

// Runs every function of both on invented inputs.
std::string resultChange(const ir::Module& before, const ir::Module& after, const passes::PassOptions& options,
                         unsigned inputs);

// The same, and also looks for a new dependence.
std::string behaviourChange(const std::string& before, const std::string& after,
                            const passes::PassOptions& options = {}, unsigned inputs = 1000);

// Where two runs that differ only in memory took the same branches and used the same addresses before, they must
// still do so after. Tries `inputs` contents of memory.
std::string newDependence(const ir::Module& before, const ir::Module& after, unsigned inputs);

// ptxas must accept the output. It must also fuse as many float products into sums as before, which no interpreter
// can see. The text starts with "refused" or "fusion".
std::string assemblyProblem(const std::string& before, const std::string& after);

// The output must be a fixed point, reached within the limit on rounds.
std::string secondRunChange(const driver::Result& result, const driver::Options& options);

// All of the above.
std::string rewriteProblems(const std::string& before, const driver::Result& result, const driver::Options& options);

}  // namespace ptxopt::tests
