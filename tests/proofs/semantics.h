// What the instructions of the bit and float rules compute, as Z3 formulas.
#pragma once

#include "ir/mnemonic.h"
#include "tests/proofs/solver.h"

namespace ptxopt::tests {

// All values are bit-vectors of their type's width; a predicate has one bit. Throws for an instruction that it lacks.
z3::expr formulaOf(Solver& solver, const ir::Mnemonic& mnemonic, const std::vector<z3::expr>& sources);
z3::expr floatFormulaOf(Solver& solver, const ir::Mnemonic& mnemonic, const std::vector<z3::expr>& sources);

z3::expr resized(const z3::expr& bits, unsigned width, bool isSigned = false);
z3::expr bitOf(const z3::expr& condition);

}  // namespace ptxopt::tests
