// Resolves names to registers and symbols, through nested scopes and `%r<N>` ranges.
#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include "grammar/lexeme.h"
#include "grammar/word_map.h"
#include "ir/module.h"

namespace ptxopt::grammar {

class Scopes {
 public:
  explicit Scopes(size_t sourceBytes) : slotBudget_(sourceBytes / 4) {}

  // Outside a function, variables are declared for the whole module.
  void beginFunction(ir::Function& function);
  void endFunction();
  void open();
  void close();
  [[nodiscard]] bool inFunction() const { return function_ != nullptr; }
  [[nodiscard]] ir::Function& function() const { return *function_; }
  [[nodiscard]] ir::ScopeId current() const { return inFunction() ? open_.back().id : 0; }

  void declareVariable(ir::Variable& variable);
  // `count` is that of a range, or kNone for one name. Throws if a range of that name is in the same scope.
  void declareRegister(const ir::RegisterDeclaration& declaration, uint32_t count, bool pinned);
  // A register or a symbol. A part of a register, such as `v.x`, gives that register and pins it.
  ir::Operand resolve(std::string_view name);

  ir::SymbolId defineLabel(const Lexeme& name);
  // Sets the operand of the branch at `position` when the scope that has the label closes.
  void referToLabel(const Lexeme& name, ir::Position position);

 private:
  struct Binding {
    ir::Variable* variable = nullptr;
    uint32_t declaration = ir::kNone;
    uint32_t count = ir::kNone;
    uint32_t firstSlot = ir::kNone;  // Of its registers in `slots_`, if they have room there.
    uint32_t order = 0;              // Of two bindings that both give a name, the later one holds.
    bool pinned = false;
  };
  // All that is declared under one stem: `%r` for `%r<9>`, `%r5` and `%r` itself.
  struct Stem {
    boost::container::small_vector<Binding, 1> ranges;
    uint32_t singleNames = 0;
    std::vector<uint32_t> unshadowed;  // Declarations of single registers that no range has hidden yet.
  };
  struct LabelUse {
    Lexeme name;
    ir::Position position;
  };
  struct OpenScope {
    ir::ScopeId id;
    size_t firstDeclared;
    size_t firstLabelUse;
  };

  void bind(std::string_view name, Binding binding);
  void markShadowed(std::string_view name, bool isRange);
  std::pair<const Binding*, uint32_t> find(std::string_view name) const;
  ir::SymbolId symbolFor(std::string_view name, ir::Variable* variable);

  template <typename Key, typename Mapped>
  using Map = boost::unordered_flat_map<Key, Mapped>;

  ir::Function* function_ = nullptr;
  Map<std::string_view, ir::Variable*> globals_;
  std::vector<OpenScope> open_;
  std::vector<std::pair<std::string_view, bool>> declared_;  // Names, and whether they are ranges.
  WordMap<Stem> stems_;
  Map<std::string_view, boost::container::small_vector<Binding, 1>> singles_;
  // The id of each declared register that has been mentioned, and otherwise 0. A range may be far larger than the
  // input; then its registers go in the map, by declaration and number.
  std::vector<ir::RegisterId> slots_;
  Map<uint64_t, ir::RegisterId> sparseSlots_;
  size_t slotBudget_;
  Map<const ir::Variable*, ir::SymbolId> variableSymbols_;
  Map<std::string_view, ir::SymbolId> otherSymbols_;
  Map<std::pair<ir::ScopeId, std::string_view>, ir::SymbolId> labels_;
  std::vector<LabelUse> labelUses_;
  uint32_t bindings_ = 0;
};

}  // namespace ptxopt::grammar
