#include "grammar/scopes.h"

#include <ranges>
#include <utility>

namespace ptxopt::grammar {
namespace {

// `%r012` gives `%r` and 12. The number is kNone if there is none, or if it is too large for any range.
inline std::pair<std::string_view, uint32_t> splitNumber(std::string_view name) {
  size_t length = name.size();
  uint64_t number = 0;
  for (uint64_t weight = 1; length > 0 && name[length - 1] >= '0' && name[length - 1] <= '9'; --length) {
    number += weight * static_cast<uint64_t>(name[length - 1] - '0');
    weight = std::min<uint64_t>(weight * 10, ir::kNone);
  }
  if (length == name.size()) return {name, ir::kNone};
  return {name.substr(0, length), static_cast<uint32_t>(std::min<uint64_t>(number, ir::kNone))};
}

// clear() would take as long after each small function as after the largest.
template <typename Map>
void reset(Map& map) {
  if (map.bucket_count() > 64 + (8 * map.size())) map = Map();
  map.clear();
}

}  // namespace

void Scopes::beginFunction(ir::Function& function) {
  function_ = &function;
  open_.push_back({});
}

void Scopes::endFunction() {
  close();
  if (!labelUses_.empty()) {
    const Lexeme& name = labelUses_.front().name;
    throw SyntaxError(name.offset, "there is no label '" + std::string(name.text) + "' in this scope");
  }
  function_ = nullptr;
  reset(stems_);
  reset(singles_);
  slots_.clear();
  reset(sparseSlots_);
  reset(variableSymbols_);
  reset(otherSymbols_);
  reset(labels_);
}

void Scopes::open() {
  function_->scopeParents.push_back(current());
  open_.push_back({.id = static_cast<ir::ScopeId>(function_->scopeParents.size() - 1),
                   .firstDeclared = declared_.size(),
                   .firstLabelUse = labelUses_.size()});
}

void Scopes::close() {
  const OpenScope scope = open_.back();
  open_.pop_back();
  for (; declared_.size() > scope.firstDeclared; declared_.pop_back()) {
    const auto [name, isRange] = declared_.back();
    if (isRange) {
      stems_[name].ranges.pop_back();
    } else {
      singles_[name].pop_back();
      --stems_[splitNumber(name).first].singleNames;
    }
  }
  size_t unresolved = scope.firstLabelUse;
  for (const LabelUse& use : labelUses_ | std::views::drop(scope.firstLabelUse)) {
    if (const auto label = labels_.find(std::pair(scope.id, use.name.text)); label != labels_.end()) {
      function_->body[use.position].operands[0].id = label->second;
    } else {
      labelUses_[unresolved++] = use;
    }
  }
  labelUses_.resize(unresolved);
}

void Scopes::declareVariable(ir::Variable& variable) {
  if (inFunction()) {
    bind(variable.name, {.variable = &variable});
  } else {
    globals_[variable.name] = &variable;
  }
}

void Scopes::declareRegister(const ir::RegisterDeclaration& declaration, uint32_t count, bool pinned) {
  if (count != ir::kNone) {
    const auto& ranges = stems_[declaration.name].ranges;
    if (!ranges.empty() && function_->declarations[ranges.back().declaration].scope == current()) {
      throw SyntaxError(declaration.declarator.begin,
                        "the registers '" + std::string(declaration.name) + "' are declared twice");
    }
  }
  function_->declarations.push_back(declaration);
  Binding binding{
      .declaration = static_cast<uint32_t>(function_->declarations.size() - 1), .count = count, .pinned = pinned};
  if (const size_t slots = count == ir::kNone ? 1 : count; slots <= slotBudget_) {
    slotBudget_ -= slots;
    binding.firstSlot = static_cast<uint32_t>(slots_.size());
    slots_.resize(slots_.size() + slots);
  }
  bind(declaration.name, binding);
}

void Scopes::bind(std::string_view name, Binding binding) {
  const bool isRange = binding.count != ir::kNone;
  if (current() != 0) markShadowed(name, isRange);
  binding.order = ++bindings_;
  declared_.emplace_back(name, isRange);
  if (isRange) {
    stems_[name].ranges.push_back(binding);
  } else {
    singles_[name].push_back(binding);
    Stem& stem = stems_[splitNumber(name).first];
    ++stem.singleNames;
    if (binding.variable == nullptr) stem.unshadowed.push_back(binding.declaration);
  }
}

void Scopes::markShadowed(std::string_view name, bool isRange) {
  const auto mark = [&](const Binding* hidden) {
    if (hidden != nullptr && hidden->variable == nullptr) function_->declarations[hidden->declaration].shadowed = true;
  };
  if (!isRange) return mark(find(name).first);
  Stem& stem = stems_[name];
  for (const Binding& range : stem.ranges) mark(&range);
  for (const uint32_t single : std::exchange(stem.unshadowed, {})) function_->declarations[single].shadowed = true;
}

std::pair<const Scopes::Binding*, uint32_t> Scopes::find(std::string_view name) const {
  const auto [stemName, number] = splitNumber(name);
  const auto stem = stems_.find(stemName);
  if (stem == stems_.end()) return {};
  const Binding* single = nullptr;
  if (stem->second.singleNames > 0) {
    const auto found = singles_.find(name);
    if (found != singles_.end() && !found->second.empty()) single = &found->second.back();
  }
  // `r01` is register 1 of `r<20>`, unless it is declared itself.
  const bool hasLeadingZero = name.size() > stemName.size() + 1 && name[stemName.size()] == '0';
  for (const Binding& range : stem->second.ranges | std::views::reverse) {
    if (single != nullptr && (single->order > range.order || hasLeadingZero)) break;
    if (number < range.count) return {&range, number};
  }
  return {single, 0};
}

ir::Operand Scopes::resolve(std::string_view name) {
  auto [binding, number] = find(name);
  const bool isPart = binding == nullptr && name.find('.') != std::string_view::npos;
  if (isPart) std::tie(binding, number) = find(name.substr(0, name.find('.')));
  if (binding == nullptr) {
    const auto global = globals_.find(name);
    return ir::Operand::symbol(symbolFor(name, global == globals_.end() ? nullptr : global->second));
  }
  if (binding->variable != nullptr) return ir::Operand::symbol(symbolFor(name, isPart ? nullptr : binding->variable));

  std::vector<ir::Register>& registers = function_->registers;
  ir::RegisterId& id = binding->firstSlot != ir::kNone ? slots_[binding->firstSlot + number]
                                                       : sparseSlots_[(uint64_t{binding->declaration} << 32) | number];
  if (id == 0) {
    id = static_cast<ir::RegisterId>(registers.size());
    ir::Register& added = registers.emplace_back();
    added.name = isPart ? name.substr(0, name.find('.')) : name;
    added.type = function_->declarations[binding->declaration].type;
    added.declaration = binding->declaration;
    added.pinned = binding->pinned;
  }
  if (isPart) registers[id].pinned = true;
  return ir::Operand::reg(id);
}

ir::SymbolId Scopes::symbolFor(std::string_view name, ir::Variable* variable) {
  const auto fresh = static_cast<ir::SymbolId>(function_->symbols.size());
  const ir::SymbolId id = variable != nullptr ? variableSymbols_.try_emplace(variable, fresh).first->second
                                              : otherSymbols_.try_emplace(name, fresh).first->second;
  if (id == fresh) {
    const auto kind = variable != nullptr ? ir::Symbol::Kind::Variable : ir::kindOfUndeclared(name);
    function_->symbols.push_back({.name = name, .kind = kind, .variable = variable});
    if (variable != nullptr) ++variable->users;
  }
  return id;
}

ir::SymbolId Scopes::defineLabel(const Lexeme& name) {
  const ir::SymbolId id = function_->addLabel();
  function_->symbols[id].name = name.text;
  if (!labels_.try_emplace(std::pair(current(), name.text), id).second) {
    throw SyntaxError(name.offset, "the label '" + std::string(name.text) + "' is defined twice");
  }
  return id;
}

void Scopes::referToLabel(const Lexeme& name, ir::Position position) { labelUses_.push_back({name, position}); }

}  // namespace ptxopt::grammar
