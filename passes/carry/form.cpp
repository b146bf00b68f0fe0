#include "passes/carry/form.h"

namespace ptxopt::passes::carry {

void Form::add(const Form& other, int32_t factor) {
  constant += other.constant * factor;
  if (other.terms.empty() || factor == 0) return;

  // Merges from the back, in place. Terms that meet leave a gap, which is closed afterwards.
  size_t mine = terms.size();
  size_t out = mine + other.terms.size();
  terms.resize(out, boost::container::default_init);
  Term* const all = terms.data();
  for (size_t theirs = other.terms.size(); theirs > 0; --theirs) {
    Term term = other.terms[theirs - 1];
    term.coefficient *= factor;
    while (mine > 0 && all[mine - 1].atom > term.atom) all[--out] = all[--mine];
    if (mine > 0 && all[mine - 1].atom == term.atom) term.coefficient += all[--mine].coefficient;
    if (term.coefficient != 0) all[--out] = term;
  }
  terms.erase(terms.begin() + static_cast<ptrdiff_t>(mine), terms.begin() + static_cast<ptrdiff_t>(out));
}

void Form::negate() {
  constant = -constant;
  for (Term& term : terms) term.coefficient = -term.coefficient;
}

size_t FormHash::operator()(const Form& form) const {
  auto hash = static_cast<uint64_t>(form.constant);
  for (const Term& term : form.terms) {
    hash = (hash ^ (hash >> 29)) * 0x9E3779B97F4A7C15 +
           ((uint64_t{term.atom} << 32) | static_cast<uint32_t>(term.coefficient));
  }
  return hash;
}

}  // namespace ptxopt::passes::carry
