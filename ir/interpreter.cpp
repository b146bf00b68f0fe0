#include "ir/interpreter.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "ir/evaluator.h"
#include "ir/hash.h"
#include "ir/interpreter_memory.h"
#include "ir/soft_float.h"
#include "ir/uninterpreted.h"

namespace ptxopt::ir {
namespace {

static_assert(std::endian::native == std::endian::little, "values are copied to and from memory as they lie");

Uint128 truncate(Uint128 bits, unsigned width) { return width == 0 || width > 64 ? bits : bits & lowMask(width); }

Uint128 fromBytes(std::span<const uint8_t> bytes) {
  Uint128 bits = 0;
  std::memcpy(&bits, bytes.data(), std::min(bytes.size(), sizeof bits));
  return bits;
}

Bytes toBytes(Uint128 bits, Type type) {
  Bytes bytes(type == Type::None ? sizeof bits : (bitWidth(type) + 7) / 8);
  std::memcpy(bytes.data(), &bits, bytes.size());
  return bytes;
}

uint64_t windowOf(Space space) { return space == Space::Generic || space == Space::Global ? 0 : kGenericWindow; }

struct Frame {
  const Function& function;
  const Frame* caller = nullptr;
  std::vector<Uint128> registers;
};

}  // namespace

class Interpreter::Thread {
 public:
  Thread(Interpreter& interpreter, const Function& function, const Launch& launch)
      : interpreter_(interpreter),
        layout_(interpreter.layout_),
        launch_(launch),
        memory_(interpreter.module_, layout_, launch, function.isKernel) {}

  Trace run(const Function& function) {
    try {
      for (Bytes& result : invoke(function, launch_.arguments)) {
        trace_.events.push_back({.kind = Event::Kind::Result, .bytes = std::move(result)});
      }
    } catch (const Stop& stop) {
      trace_.ending = stop.ending;
      trace_.problem = stop.what();
    }
    memory_.endEpoch(trace_.events);
    return std::move(trace_);
  }

 private:
  std::vector<Bytes> invoke(const Function& function, std::span<const Bytes> arguments) {
    if (!function.understood) throw Stop(Trace::Ending::Unsupported, "its control flow is not understood");
    if (arguments.size() != function.parameters.size() + function.registerParameters.size()) {
      throw Stop(Trace::Ending::Unsupported, "a function has other parameters than it is given");
    }
    Frame frame{.function = function, .caller = frame_};
    Frame* const caller = std::exchange(frame_, &frame);
    frame.registers.reserve(function.registers.size());
    for (const Register& reg : function.registers) {
      frame.registers.push_back(truncate(garbageAt(launch_, frame.registers.size()), bitWidth(reg.type)));
    }

    auto argument = arguments.begin();
    for (const Variable* parameter : function.parameters) memory_.write(layout_.addressOf(*parameter), *argument++);
    for (const RegisterId id : function.registerParameters) assign(Operand::reg(id), fromBytes(*argument++));
    executeBody();
    std::vector<Bytes> results;
    results.reserve(function.results.size() + function.registerResults.size());
    for (const Variable* result : function.results) results.push_back(contentsOf(*result));
    for (const RegisterId id : function.registerResults) results.push_back(contentsOf(Operand::reg(id)));
    frame_ = caller;
    return results;
  }

  void executeBody() {
    const std::vector<Statement>& body = frame_->function.body;
    const std::vector<Position>& labels = interpreter_.labelsOf(frame_->function);
    for (Position position = 0; position < body.size(); ++position) {
      const Statement& statement = body[position];
      if (!statement.isInstruction()) continue;
      if (++steps_ > launch_.stepLimit) throw Stop(Trace::Ending::StepLimit, "it does not end within the step limit");
      if (statement.isGuarded() && (frame_->registers[statement.guard] != 0) == statement.guardNegated) continue;
      switch (statement.opcode()) {
        case Opcode::Bra:
          trace_.footprint = mix(trace_.footprint, position);
          position = labels[statement.operands[0].id];
          break;
        case Opcode::Ret: return;
        case Opcode::Exit: throw Stop(Trace::Ending::Returned, "");
        case Opcode::Trap: throw Stop(Trace::Ending::Trapped, "it traps");
        case Opcode::Unknown: executeOpaque(statement); break;
        case Opcode::Ld:
        case Opcode::Ldu:
        case Opcode::St: access(statement); break;
        case Opcode::Mov: move(statement); break;
        case Opcode::Cvta: convertAddress(statement); break;
        default: compute(statement);
      }
    }
  }

  uint64_t valueOf(const Symbol& symbol) {
    if (symbol.variable != nullptr) return layout_.addressOf(*symbol.variable) - windowOf(symbol.variable->space);
    if (symbol.kind == Symbol::Kind::Changing) {
      trace_.events.push_back({.kind = Event::Kind::Ordered, .instruction = std::string(symbol.name)});
      return ++counterReads_ << 12;
    }
    const auto axis = static_cast<size_t>(symbol.name.back() - 'x');
    if (axis < 3) {
      if (symbol.name.starts_with("%tid.")) return launch_.thread.at(axis);
      if (symbol.name.starts_with("%ntid.")) return launch_.blockSize.at(axis);
      if (symbol.name.starts_with("%ctaid.")) return launch_.block.at(axis);
      if (symbol.name.starts_with("%nctaid.")) return launch_.gridSize.at(axis);
    }
    return symbol.name == "%laneid" ? launch_.thread[0] % 32 : mixAll(launch_.seed, symbol.name);
  }

  Uint128 valueOf(const Operand& operand) {
    if (operand.isRegister()) return frame_->registers[operand.id] ^ (operand.negated ? 1 : 0);
    return operand.isSymbol() ? valueOf(frame_->function.symbols[operand.id]) + operand.bits : operand.bits;
  }

  // A register that is wider than a signed type gets the sign.
  void assign(const Operand& operand, Uint128 bits, Type type = Type::None) {
    if (!operand.isRegister()) return;
    if (isSigned(type)) bits = static_cast<uint64_t>(signExtend(static_cast<uint64_t>(bits), bitWidth(type)));
    frame_->registers[operand.id] = truncate(bits, bitWidth(frame_->function.typeOf(operand.id)));
  }

  void compute(const Statement& statement) {
    const Mnemonic& mnemonic = *statement.mnemonic;
    boost::container::small_vector<uint64_t, 4> sources;
    for (const Operand& operand : statement.operands) {
      if (operand.slot != 0) sources.push_back(static_cast<uint64_t>(valueOf(operand)));
    }
    const auto exact = evaluate(mnemonic, {sources.data(), sources.size()}, frame_->registers[kCarryFlag] != 0);
    // An approximate instruction is some function of its operands.
    const Evaluation result = exact ? *exact : Evaluation{.value = mixAll(mixAll(0, mnemonic.text), sources)};
    assign(statement.operands[0], result.value, mnemonic.slotType(0));
    if (statement.operands[1].slot == 0) assign(statement.operands[1], result.second ? 1 : 0);
    if (mnemonic.writesCarry) frame_->registers[kCarryFlag] = result.carry ? 1 : 0;
  }

  void move(const Statement& statement) {
    const auto sources = statement.slot(1);
    const auto destinations = statement.slot(0);
    const unsigned width = bitWidth(statement.type());
    const auto sourceWidth = static_cast<unsigned>(width / sources.size());
    Uint128 bits = 0;
    for (size_t index = 0; index < sources.size(); ++index) {
      bits |= truncate(valueOf(sources[index]), sourceWidth) << (index * sourceWidth);
    }
    for (size_t index = 0; index < destinations.size(); ++index) {
      assign(destinations[index], bits >> (index * width / destinations.size()));
    }
  }

  void convertAddress(const Statement& statement) {
    const uint64_t window = windowOf(statement.mnemonic->space);
    const Uint128 address = valueOf(statement.operands[1]);
    if (frame_->function.isKernel && statement.mnemonic->space == Space::Local && !statement.has(Modifier::To) &&
        layout_.near(static_cast<uint64_t>(address) + window) == nullptr) {
      throw Stop(Trace::Ending::Fault, "cvta.local is given no local address");
    }
    assign(statement.operands[0], statement.has(Modifier::To) ? address - window : address + window);
  }

  uint64_t genericAddress(const Operand& operand, Space space) {
    const Function& function = frame_->function;
    if (operand.isSymbol() && function.symbols[operand.id].variable != nullptr) {
      return layout_.addressOf(*function.symbols[operand.id].variable) + operand.bits;
    }
    if (!operand.isRegister()) return operand.bits + windowOf(space);
    const Uint128 address = truncate(valueOf(operand) + operand.bits, bitWidth(function.typeOf(operand.id)));
    return static_cast<uint64_t>(address) + windowOf(space);
  }

  void access(const Statement& statement) {
    const Mnemonic& mnemonic = *statement.mnemonic;
    const bool isStore = statement.is(Opcode::St);
    const uint64_t address = genericAddress(statement.slot(isStore ? 0 : 1).front(), mnemonic.space);
    trace_.footprint = mix(trace_.footprint, address);
    if (mnemonic.has(Modifier::Release)) memory_.endEpoch(trace_.events);

    const size_t elementSize = bitWidth(mnemonic.type) / 8;
    const auto bytes = memory_.access(mnemonic, address, elementSize * mnemonic.vectorLength);
    const auto elements = statement.slot(isStore ? 1 : 0);
    for (size_t index = 0; index < elements.size(); ++index) {
      const auto element = bytes.subspan(index * elementSize, elementSize);
      if (!isStore) {
        assign(elements[index], fromBytes(element), mnemonic.type);
        continue;
      }
      const Uint128 bits = valueOf(elements[index]);
      std::memcpy(element.data(), &bits, elementSize);
    }

    if (mnemonic.effect != Effect::Ordered) return;
    trace_.events.push_back({.kind = Event::Kind::Ordered,
                             .instruction = mnemonic.text,
                             .address = address,
                             .bytes = {bytes.begin(), bytes.end()}});
    if (mnemonic.has(Modifier::Acquire)) memory_.endEpoch(trace_.events);
  }

  // The variable through which a call passes a value, or null.
  const Variable* parameterOf(const Operand& operand) const {
    const Variable* variable = operand.isSymbol() ? frame_->function.symbols[operand.id].variable : nullptr;
    return variable != nullptr && variable->space == Space::Param ? variable : nullptr;
  }

  Bytes contentsOf(const Variable& variable) { return memory_.read(layout_.addressOf(variable), variable.size); }

  Bytes contentsOf(const Operand& operand) {
    if (operand.isRegister()) return toBytes(frame_->registers[operand.id], frame_->function.typeOf(operand.id));
    return parameterOf(operand) != nullptr ? contentsOf(*parameterOf(operand)) : Bytes();
  }

  void setContents(const Operand& operand, const Bytes& bytes) {
    if (const Variable* parameter = parameterOf(operand)) memory_.write(layout_.addressOf(*parameter), bytes);
    assign(operand, fromBytes(bytes));
  }

  void executeOpaque(const Statement& statement) {
    const Uninterpreted instruction(interpreter_.module_, statement);
    const bool isCall = statement.mnemonic->opcode == Opcode::Call;
    if (isCall && call(instruction)) return;

    Event event{.kind = Event::Kind::Ordered, .instruction = instruction.shape};
    for (const Operand& operand : instruction.operands) {
      if (instruction.reads(operand)) observe(contentsOf(operand), event.bytes);
    }
    if (instruction.touchesMemory) memory_.endEpoch(trace_.events);
    uint64_t state = mixAll(mixAll(mix(launch_.seed, ++opaqueSteps_), event.instruction), event.bytes);
    for (const Operand& operand : instruction.operands) {
      if (!instruction.writes(operand)) continue;
      Bytes result = contentsOf(operand);
      state = mix(state, 0);
      invent(result, state, event.bytes);
      setContents(operand, result);
    }
    trace_.events.push_back(std::move(event));
  }

  // An instruction that is given the address of a local variable can read that too.
  void observe(const Bytes& value, Bytes& seen) {
    seen.insert(seen.end(), value.begin(), value.end());
    const size_t pointerSize = interpreter_.module_.target.addressBits == 64 ? 8 : 4;
    for (size_t offset = 0; offset + pointerSize <= value.size(); offset += pointerSize) {
      const Variable* local = memory_.localAt(static_cast<uint64_t>(fromBytes({&value[offset], pointerSize})));
      if (local != nullptr) std::ranges::copy(contentsOf(*local), std::back_inserter(seen));
    }
  }

  // Zeros and copies of an input are frequent, so that loops which wait for such a result end.
  static void invent(Bytes& result, uint64_t state, const Bytes& inputs) {
    const uint64_t choice = state % 4;
    for (size_t index = 0; index < result.size(); ++index) {
      result[index] = choice == 0 ? 0 : static_cast<uint8_t>(mix(state, index));
    }
    if (choice == 1 && inputs.size() >= 2 * result.size()) {
      std::copy_n(inputs.end() - (2 * std::ssize(result)), result.size(), result.begin());
    }
  }

  // Returns false, having done nothing, unless the callee is defined here and not already running.
  bool call(const Uninterpreted& instruction) {
    const unsigned calleeSlot = instruction.writesFirstSlot ? 1 : 0;
    const auto name = std::ranges::find(instruction.operands, calleeSlot, &Operand::slot);
    if (name == instruction.operands.end() || !name->isSymbol()) return false;
    const auto found = interpreter_.definitions_.find(frame_->function.symbols[name->id].name);
    if (found == interpreter_.definitions_.end()) return false;
    const Function& callee = *found->second;
    for (const Frame* frame = frame_; frame != nullptr; frame = frame->caller) {
      if (&frame->function == &callee) return false;
    }

    std::vector<Bytes> arguments;
    for (const Operand& operand : std::span(name + 1, instruction.operands.end())) {
      arguments.push_back(contentsOf(operand));
    }
    // The reader keeps neither a constant argument nor the order of parameters of both kinds.
    if (arguments.size() != std::max(callee.parameters.size(), callee.registerParameters.size()) ||
        (!callee.parameters.empty() && !callee.registerParameters.empty())) {
      return false;
    }
    auto destination = instruction.operands.begin();
    for (const Bytes& result : invoke(callee, arguments)) {
      if (destination != name) setContents(*destination++, result);
    }
    frame_->registers[kCarryFlag] = garbageAt(launch_, steps_) % 2;
    return true;
  }

  Interpreter& interpreter_;
  const Layout& layout_;
  const Launch& launch_;
  Memory memory_;
  Trace trace_;
  Frame* frame_ = nullptr;
  uint64_t steps_ = 0;
  uint64_t opaqueSteps_ = 0;
  uint64_t counterReads_ = 0;
};

Interpreter::Interpreter(const Module& module, const Layout& layout)
    : module_(module), layout_(layout), labels_(module.functions.size()) {
  for (const Function& function : module.functions) {
    if (function.hasBody()) definitions_[function.name] = &function;
  }
}

Trace Interpreter::run(const Function& function, const Launch& launch) {
  return Thread(*this, function, launch).run(function);
}

const std::vector<Position>& Interpreter::labelsOf(const Function& function) {
  std::vector<Position>& labels = labels_[static_cast<size_t>(&function - module_.functions.data())];
  if (labels.size() == function.symbols.size()) return labels;
  labels.resize(function.symbols.size());
  for (Position position = 0; position < function.body.size(); ++position) {
    const Statement& statement = function.body[position];
    if (statement.kind == Statement::Kind::Label) labels[statement.operands[0].id] = position;
  }
  return labels;
}

}  // namespace ptxopt::ir
