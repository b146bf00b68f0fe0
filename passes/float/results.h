// Gives a 32-bit result a new definition, whether an instruction writes it or it comes out of an `if`.
#pragma once

#include "passes/pass.h"

namespace ptxopt::passes {

// The used phis, selects and guarded moves whose condition may be a test of a float.
std::vector<Term> findChoices(const PassContext& context);

// The statement before which the result's new sources are to be computed and used.
ir::Position placeOf(const Term& result);

bool canRedefine(const PassContext& context, const Term& result);

// The old branches stay, and ptxas drops them once their arms are empty.
void redefine(PassContext& context, const Term& result, std::string_view mnemonic,
              std::initializer_list<ir::Slot> sources);

}  // namespace ptxopt::passes
