// Proofs that an address is aligned: from its form, from what is declared, and from accesses that are sure to run.
#pragma once

#include <set>

#include "ir/addresses.h"

namespace ptxopt::ir {

// An address is `remainder` modulo `modulus`, a power of two.
struct Residue {
  unsigned modulus = 1;
  unsigned remainder = 0;
};

class Alignment {
 public:
  struct Assumptions {
    unsigned ofPointerParameters = 0;  // The user's promise.
    unsigned ofSharedVariables = 0;    // To learn what raising theirs would gain.
  };

  Alignment(const Function& function, Analyses& analyses, Addresses& addresses, Assumptions assumptions);

  // Modulo the largest power of two, from `least` to `most`, for which there is proof at the position. Else modulo 1.
  Residue residueOf(const LinearForm& address, Position position, unsigned least, unsigned most);
  // Whether the two lie at different places within aligned chunks of at most `most` bytes, and so cannot overlap.
  bool separates(const Access& a, const Access& b, unsigned most);
  // A form that is equal modulo `modulus`, without the summands that are multiples of it.
  LinearForm reduce(const LinearForm& form, unsigned modulus);

 private:
  // From this position on, wherever it dominates, some summands add up to minus `constant`.
  struct Evidence {
    Position from;
    int64_t constant;
  };
  using EvidenceBySummands = std::map<LinearForm::Summands, std::vector<Evidence>>;

  LinearForm reduce(AtomId id, unsigned modulus);
  std::optional<LinearForm> reduceMerge(AtomId id, unsigned modulus);
  const EvidenceBySummands& evidence(unsigned modulus);
  void findPointerParameters();
  std::optional<AtomId> soleRootAt(Position position);
  void collectRoots(const LinearForm& form, unsigned depth, std::set<AtomId>& roots);

  const Function& function_;
  Analyses& analyses_;
  Addresses& addresses_;
  Assumptions assumptions_;
  std::set<const Variable*> pointerParameters_;
  boost::unordered_flat_map<std::pair<AtomId, unsigned>, LinearForm> reduced_;
  std::map<unsigned, EvidenceBySummands> evidence_;
  unsigned depth_ = 0;
};

}  // namespace ptxopt::ir
