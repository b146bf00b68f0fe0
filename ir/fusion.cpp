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
    case Opcode::Cvt:
      return !isFloat(statement.type()) || !isFloat(statement.mnemonic->sourceType) ||
             statement.type() == statement.mnemonic->sourceType;
    default: return true;
  }
}

bool isUnroundedSum(const Statement& statement) {
  return isUnrounded(statement, Opcode::Add) || isUnrounded(statement, Opcode::Sub);
}

// ptxas does not forward a value through global memory.
bool mayGiveBack(const Statement& statement) {
  const bool isKept = statement.is(Opcode::St) && statement.mnemonic->space != Space::Global;
  return isKept || statement.isCall();
}

// Memory, calls and pinned registers are not followed: what has gone into one may come out of any.
bool comesFromOutside(const Function& function, const Value& value) {
  if (value.kind != Value::Kind::Definition) return value.kind == Value::Kind::Pinned;
  const Statement& statement = function.body[value.position];
  return statement.effect() != Effect::Pure && (statement.opaque || statement.mnemonic->space != Space::Global);
}

// The values that may travel to an unrounded add. A function's results may, once ptxas has inlined it.
std::vector<bool> findAddends(const Function& function, const Values& values) {
  const std::vector<Statement>& body = function.body;
  std::vector<bool> isAddend(values.size());
  std::vector<ValueId> work;
  const auto mark = [&](ValueId id) {
    if (!isAddend[id]) work.push_back(id);
    isAddend[id] = true;
  };
  bool escaped = false;
  const auto escape = [&] {
    if (std::exchange(escaped, true)) return;
    for (Position position = 0; position < body.size(); ++position) {
      if (mayGiveBack(body[position])) values.forEachInput(position, mark);
    }
    for (ValueId id = 1; id < values.size(); ++id) {
      if (values.isPinned(values[id].reg)) mark(id);
    }
  };
  if (!function.isKernel) escape();
  for (Position position = 0; position < body.size(); ++position) {
    if (isUnroundedSum(body[position])) values.forEachInput(position, mark);
    if (body[position].isCall()) escape();
  }
  while (!work.empty()) {
    const ValueId id = work.back();
    work.pop_back();
    const Value& value = values[id];
    if (comesFromOutside(function, value)) escape();
    if (value.kind == Value::Kind::Phi) std::ranges::for_each(values.incoming(id), mark);
    if (value.kind == Value::Kind::Definition && (passesProductOn(body[value.position]) || value.previous != kNone)) {
      values.forEachInput(value.position, mark);
    }
  }
  return isAddend;
}

}  // namespace

Fusion::Fusion(const Function& function, const ControlFlow& flow, const Values& values) : values_(values) {
  const std::vector<Statement>& body = function.body;
  const auto isProduct = [](const Statement& at) { return isUnrounded(at, Opcode::Mul); };
  // ptxas inlines calls, so a product may also come from a caller or a callee.
  const bool mayBeGiven = (!function.isKernel || std::ranges::any_of(body, &Statement::isCall)) &&
                          std::ranges::any_of(body, isUnroundedSum);
  if (!mayBeGiven && std::ranges::none_of(body, isProduct)) return;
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
  const auto escape = [&] {
    if (std::exchange(escaped_, true)) return;
    for (ValueId id = 0; id < values.size(); ++id) {
      if (comesFromOutside(function, values[id])) mark(id);
    }
  };

  const std::vector<bool> isAddend = findAddends(function, values);
  for (Position position = 0; position < body.size(); ++position) {
    if (isUnrounded(body[position], Opcode::Mul) && flow[flow.blockOf(position)].isReachable()) {
      values.forEachOutput(position, [&](ValueId product) {
        if (isAddend[product]) mark(product);
      });
    }
  }
  for (ValueId id = 0; mayBeGiven && id < values.size(); ++id) {
    if (isAddend[id] && comesFromOutside(function, values[id])) mark(id);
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
      if (mayGiveBack(statement)) escape();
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
