// Both functions must have the same graph of blocks. The proof is an induction over the path through it: if the two
// enter a block with equal memory and with equal values in each class of phis, they do the same there, leave by the
// same edge, and so enter the next block alike.
#include "driver/equivalence/prover.h"

#include <algorithm>
#include <ranges>

#include "driver/equivalence/symbolic_run.h"

namespace ptxopt::equivalence {
namespace {

using passes::carry::Reading;

constexpr unsigned kMaxRefinements = 16;
constexpr size_t kMaxWitnesses = 64;  // Accesses that are tried as evidence for one alignment.

bool haveSameBlocks(const ir::ControlFlow& a, const ir::ControlFlow& b) {
  return std::ranges::equal(a.blocks(), b.blocks(), [](const ir::Block& left, const ir::Block& right) {
    return left.successors == right.successors && left.predecessors == right.predecessors;
  });
}

// Splits the classes whose members come round a loop with different values. Returns whether there were any.
bool refine(const std::array<const SymbolicRun*, 2>& runs, const std::array<Subject*, 2>& subjects) {
  std::set<Key> before;
  std::map<std::pair<Key, Key>, uint64_t> after;
  for (size_t side = 0; side < 2; ++side) {
    for (const auto& [part, assumed, next] : runs.at(side)->carried) {
      before.insert(assumed);
      subjects.at(side)->classes[part] = after.try_emplace({assumed, next}, after.size()).first->second;
    }
  }
  return after.size() > before.size();
}

// Whether A, in that block or above it, makes an access that could not be aligned unless this one is.
bool isAligned(const Access& wanted, ir::BlockId block, const SymbolicRun& a, const ir::ControlFlow& flow,
               Terms& terms) {
  const auto isSure = [&](const Access& witness, ir::BlockId at) {
    return witness.condition == wanted.condition && witness.size >= wanted.size &&
           (at != block || witness.opaqueBefore <= wanted.opaqueBefore);
  };
  const auto isSame = [&](const Access& witness) {
    return witness.address == wanted.address && isSure(witness, block);
  };
  if (std::ranges::any_of(a.blocks[block].accesses, isSame)) return true;
  size_t tried = 0;
  for (ir::BlockId at = block; tried++ < kMaxWitnesses; at = flow[at].dominator) {
    for (const Access& witness : a.blocks[at].accesses) {
      if (!isSure(witness, at) || tried++ > kMaxWitnesses) continue;
      const auto distance =
          terms.algebra.constantOf(terms.arithmetic.add({wanted.address.words[0]}, -1, {witness.address.words[0]})[0]);
      if (distance && *distance % wanted.size == 0) return true;
    }
    if (at == 0) break;
  }
  return false;
}

bool agree(const SymbolicRun& a, const SymbolicRun& b, const ir::ControlFlow& flow, Terms& terms) {
  return std::ranges::all_of(flow.preorder(), [&](ir::BlockId block) {
    const BlockSummary& left = a.blocks[block];
    const BlockSummary& right = b.blocks[block];
    return left.outcome == right.outcome && std::ranges::includes(left.reads, right.reads) &&
           std::ranges::all_of(right.accesses,
                               [&](const Access& access) { return isAligned(access, block, a, flow, terms); });
  });
}

bool proveWith(Subject& a, Subject& b, Strategy first, Strategy second, bool expandsOnes) {
  a.classes.clear();
  b.classes.clear();
  for (unsigned round = 0; round < kMaxRefinements; ++round) {
    Terms terms(expandsOnes);
    const SymbolicRun left(a, terms, first);
    const SymbolicRun right(b, terms, second);
    if (!refine({&left, &right}, {&a, &b})) return agree(left, right, a.analyses.flow(), terms);
  }
  return false;
}

bool proveBodies(Subject& a, Subject& b) {
  if (!a.function.understood || !b.function.understood || !haveSameBlocks(a.analyses.flow(), b.analyses.flow())) {
    return false;
  }
  for (const bool forgets : {true, false}) {
    for (const auto& [first, second] : {std::pair(Reading::Loose, Reading::Literal),
                                        {Reading::Scaled, Reading::Literal},
                                        {Reading::Loose, Reading::Loose}}) {
      for (const bool expandsOnes : {false, true}) {
        try {
          if (proveWith(a, b, {first, forgets}, {second, forgets}, expandsOnes)) return true;
        } catch (const Unprovable&) {
          continue;
        }
      }
    }
  }
  return false;
}

bool haveSameText(const Subject& a, const Subject& b) {
  const auto meaning = [](const Subject& subject) {
    return [&subject](const ir::Symbol& symbol) { return describe(symbol, subject.module, subject.layout); };
  };
  return a.function.source.in(a.module.source) == b.function.source.in(b.module.source) &&
         std::ranges::equal(a.function.symbols, b.function.symbols, {}, meaning(a), meaning(b));
}

// B may not count on more than A does, nor give its variables less.
bool promisesNoMore(const Pair& pair, const ir::Layout& layout) {
  const auto keepsAlignment = [&](const ir::Symbol& symbol) {
    return symbol.variable == nullptr ||
           symbol.variable->alignment == layout.near(layout.addressOf(*symbol.variable))->alignment;
  };
  const auto assumesNoMore = [](const ir::Variable* a, const ir::Variable* b) {
    return b->pointeeAlignment <= a->pointeeAlignment && b->pointeeSpace == a->pointeeSpace &&
           a->alignment == b->alignment;
  };
  return std::ranges::all_of(pair.b->symbols, keepsAlignment) &&
         std::ranges::equal(pair.a->parameters, pair.b->parameters, assumesNoMore);
}

// A table of addresses may lead to any function, and to any variable.
bool namesTable(const ir::Function& function) {
  return std::ranges::any_of(function.symbols, [](const ir::Symbol& symbol) {
    return symbol.variable != nullptr && !symbol.variable->initializerKnown;
  });
}

bool haveSameGlobals(const ir::Module& a, const ir::Module& b) {
  return std::ranges::equal(a.globals, b.globals, [&](const ir::Variable* left, const ir::Variable* right) {
    return left->declaration.in(a.source) == right->declaration.in(b.source);
  });
}

}  // namespace

std::set<std::string_view> prove(const ir::Module& a, const ir::Module& b, const ir::Layout& layout,
                                 std::span<const Pair> pairs) {
  std::set<std::string_view> proved;
  if (a.target.addressBits != b.target.addressBits) return proved;
  const bool tablesAgree = haveSameGlobals(a, b);
  for (const Pair& pair : pairs) {
    if (!promisesNoMore(pair, layout) || (namesTable(*pair.a) && !tablesAgree)) continue;
    Subject left{.module = a, .function = *pair.a, .layout = layout};
    Subject right{.module = b, .function = *pair.b, .layout = layout};
    if (haveSameText(left, right) || proveBodies(left, right)) proved.insert(pair.a->name);
  }

  // Calls were taken as equal, so a function falls with any that it names.
  std::set<std::string_view> doubtful;
  for (const ir::Module* module : {&a, &b}) {
    for (const ir::Function& function : module->functions) {
      if (function.hasBody() && !proved.contains(function.name)) doubtful.insert(function.name);
    }
  }
  for (size_t before = 0; std::exchange(before, doubtful.size()) != doubtful.size();) {
    for (const Pair& pair : pairs) {
      const auto isDoubtful = [&](const ir::Symbol& symbol) {
        return doubtful.contains(symbol.name.substr(0, symbol.name.find('.')));
      };
      if (!namesTable(*pair.a) && std::ranges::none_of(pair.a->symbols, isDoubtful)) continue;
      proved.erase(pair.a->name);
      doubtful.insert(pair.a->name);
    }
  }
  return proved;
}

}  // namespace ptxopt::equivalence
