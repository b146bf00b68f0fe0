// Collects a pass's edits and makes them all at once, so that positions and values hold while the pass runs.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <vector>

#include "ir/analyses.h"
#include "ir/term.h"

namespace ptxopt::passes {

using ir::Term;

// The mnemonic that copies a register of that width. There is no mov for 8 bits.
std::string moveOf(unsigned width);

class Rewriter {
 public:
  Rewriter(ir::Module& module, ir::Function& function, ir::Analyses& analyses)
      : module_(module), function_(function), analyses_(analyses) {}

  // make("add.cc.u32", {d, a, b})
  [[nodiscard]] ir::Statement make(std::string_view mnemonic, std::initializer_list<ir::Slot> slots) const {
    return ir::Statement::instruction(module_.mnemonics[mnemonic], slots);
  }
  // `@condition bra label`
  [[nodiscard]] ir::Statement makeBranch(ir::Operand condition, ir::Operand label, bool isNegated = false) const;
  // Inserts `mnemonic t, sources...` before the position and returns t, a new register.
  ir::Operand compute(ir::Position position, std::string_view mnemonic, std::initializer_list<ir::Slot> sources);
  // Inserts `mov.b64 {lo, hi}, whole`, or its like for 32 bits, and returns the halves.
  std::array<ir::Operand, 2> split(ir::Position position, ir::Operand whole, unsigned width);
  // Replaces an instruction by `mnemonic d, sources...`, with the same guard and first destination.
  void recompute(ir::Position position, std::string_view mnemonic, std::initializer_list<ir::Slot> sources);
  // A new untyped register, or a predicate for a width of 1.
  ir::Operand temporary(unsigned width) { return ir::Operand::reg(function_.addRegister(ir::untypedOfWidth(width))); }

  // An untyped register that holds the value just before `position`, which its definition must dominate. If the
  // value's own register is typed or will have been overwritten, this is a copy made right after the definition.
  // That definition has to stay, or be replaced by one of the same value.
  ir::Operand use(ir::ValueId value, ir::Position position);
  // Such a copy, which holds the value wherever its definition dominates.
  ir::Operand snapshot(ir::ValueId value);
  // Like use, for whatever the statement at `reader` reads as one of its operands. An immediate stays as it is.
  ir::Operand use(ir::Position reader, size_t operand, ir::Position position);
  ir::Operand use(const Term& term, ir::Position position) {
    return term.hasReader() ? use(term.reader(), term.operandIndex(), position) : use(term.value(), position);
  }

  // Statements inserted at one place keep the order of the calls. Nothing can be inserted between a label and the
  // .pragma after it: it goes after the .pragma.
  void insertBefore(ir::Position position, ir::Statement statement);
  void insertAfter(ir::Position position, ir::Statement statement);
  void replace(ir::Position position, ir::Statement statement);
  void erase(ir::Position position);
  // Whether the statement is to be replaced or erased.
  [[nodiscard]] bool isEdited(ir::Position position) const { return !edited_.empty() && edited_[position]; }
  // For a change that was made outside the statements, or to them directly.
  void markChanged() { changed_ = true; }

  // Returns whether the function changed. Call it once, last.
  bool commit();

 private:
  // The order of edits at one position.
  enum class Place : uint8_t { Copy, AfterPrevious, Before, Instead, Erased };
  struct Edit {
    auto operator<=>(const Edit&) const = default;

    ir::Position position;
    Place place;
    uint32_t statement = 0;  // Indexes `statements_`, which are in the order of the calls.
  };

  [[nodiscard]] static ir::Statement make(const ir::Mnemonic& mnemonic, ir::Operand result,
                                          std::initializer_list<ir::Slot> sources);
  void markEdited(ir::Position position);
  void record(ir::Position position, Place place, ir::Statement statement);
  void insert(ir::Position position, Place place, ir::Statement statement);

  ir::Module& module_;
  ir::Function& function_;
  ir::Analyses& analyses_;
  std::vector<Edit> edits_;
  std::vector<ir::Statement> statements_;
  std::vector<bool> edited_;
  boost::unordered_flat_map<ir::ValueId, ir::Operand> copies_;
  bool changed_ = false;
};

}  // namespace ptxopt::passes
