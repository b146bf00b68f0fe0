#include "ir/fusion.h"

#include <algorithm>

namespace ptxopt::ir {
namespace {

bool isUnrounded(const Statement& statement, Opcode opcode) {
  return statement.isInstruction() && statement.mnemonic->opcode == opcode && !isInteger(statement.type()) &&
         statement.mnemonic->rounding == Rounding::None;
}

// A new float result, or a comparison, is no longer the product. Anything else may be a way of moving it.
bool passesProductOn(const Statement& statement) {
  switch (statement.opcode()) {
    case Opcode::Add:
    case Opcode::Sub:
    case Opcode::Mad:
    case Opcode::Fma: return !isFloat(statement.type());
    case Opcode::Setp:
    case Opcode::Testp: return false;
    default: return true;
  }
}

}  // namespace

Fusion::Fusion(const Function& function, const ControlFlow& flow, const Values& values) : values_(values) {
  const std::vector<Statement>& body = function.body;
  if (std::ranges::none_of(body, [](const Statement& at) { return isUnrounded(at, Opcode::Mul); })) return;
  carries_.resize(values.size());

  std::vector<std::pair<ValueId, ValueId>> phiOfInput;
  for (ValueId id = 0; id < values.size(); ++id) {
    if (values[id].kind != Value::Kind::Phi || values[id].useCount == 0) continue;
    for (const ValueId input : values.incoming(id)) phiOfInput.emplace_back(input, id);
  }
  std::ranges::sort(phiOfInput);

  std::vector<ValueId> work;
  const auto mark = [&](ValueId id) {
    if (!carries_[id]) work.push_back(id);
    carries_[id] = true;
  };
  // Memory, calls and pinned registers are not followed: once a product has gone into one, any may give it back.
  bool escaped = false;
  const auto escape = [&] {
    if (std::exchange(escaped, true)) return;
    for (ValueId id = 0; id < values.size(); ++id) {
      const Value& value = values[id];
      const bool isLoaded = value.kind == Value::Kind::Definition && body[value.position].effect() != Effect::Pure;
      if (isLoaded || value.kind == Value::Kind::Pinned) mark(id);
    }
  };

  for (Position position = 0; position < body.size(); ++position) {
    if (isUnrounded(body[position], Opcode::Mul) && flow[flow.blockOf(position)].isReachable()) {
      values.forEachOutput(position, mark);
    }
  }
  while (!work.empty()) {
    const ValueId id = work.back();
    work.pop_back();
    if (values.isPinned(values[id].reg)) escape();
    for (const auto& edge : std::ranges::equal_range(phiOfInput, id, {}, &std::pair<ValueId, ValueId>::first)) {
      mark(edge.second);
    }
    for (const Position user : values.users(id)) {
      const Statement& statement = body[user];
      if (passesProductOn(statement) || statement.isGuarded()) values.forEachOutput(user, mark);
      // ptxas does not forward a value through global memory.
      const bool isKept = statement.is(Opcode::St) && statement.mnemonic->space != Space::Global;
      if (isKept || statement.mnemonic->opcode == Opcode::Call) escape();
    }
  }
}

bool Fusion::touchesProduct(Position position) const {
  if (carries_.empty()) return false;
  bool touches = false;
  const auto check = [&](ValueId id) { touches = touches || carries_[id]; };
  values_.forEachInput(position, check);
  values_.forEachOutput(position, check);
  return touches;
}

}  // namespace ptxopt::ir
