#include "tests/proofs/solver.h"

#include "driver/equivalence/patterns.h"

namespace ptxopt::tests {

constexpr size_t kSamples = 24;

void assignWord(z3::model& sample, const z3::expr& unknown, uint64_t bits) {
  z3::func_decl name = unknown.decl();
  z3::expr value = unknown.ctx().bv_val(bits & ir::lowMask(32), 32);
  sample.add_const_interp(name, value);
}

Solver::Solver(unsigned effort) : effort_(effort) {
  while (samples_.size() < kSamples) samples_.emplace_back(context_);
}

z3::expr Solver::unknownWord(const std::string& name) {
  z3::expr unknown = context_.bv_const(name.c_str(), 32);
  for (z3::model& sample : samples_) {
    if (sample.has_interp(unknown.decl())) break;
    assignWord(sample, unknown, random_.oneIn(2) ? random_.bits() : equivalence::boundaryFloat(random_, ir::Type::F32));
  }
  return unknown;
}

z3::expr Solver::shared(const z3::expr& term) {
  std::string values;
  for (const z3::model& sample : samples_) values += sample.eval(term).to_string();
  std::vector<z3::expr>& alike = termsBySamples_[values];
  for (const z3::expr& other : alike) {
    const Answer answer = z3::eq(term, other) ? Answer::Proved : prove(term == other);
    if (answer == Answer::Proved) return other;
    if (answer == Answer::Refuted) nearMiss_.emplace(term, other);
  }
  return alike.emplace_back(term);
}

Answer Solver::prove(z3::expr claim) {
  if (nearMiss_) {
    // Where the two are equal, one can stand for the other. That leaves the rare inputs on which they are not.
    const auto& [term, other] = *nearMiss_;
    z3::expr_vector from(context_);
    z3::expr_vector to(context_);
    from.push_back(term);
    to.push_back(other);
    claim = z3::ite(term == other, claim.substitute(from, to), claim);
  }
  z3::tactic tactic(context_, "simplify");
  for (const char* step : {"fpa2bv", "simplify", "bit-blast", "aig", "sat"}) {
    tactic = tactic & z3::tactic(context_, step);
  }
  z3::solver solver = tactic.mk_solver();
  solver.set("rlimit", effort_);
  solver.add(!claim);
  const z3::check_result result = solver.check();
  if (result == z3::unknown) return Answer::Unknown;
  return result == z3::unsat ? Answer::Proved : Answer::Refuted;
}

}  // namespace ptxopt::tests
