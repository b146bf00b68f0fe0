#include "ir/interpreter.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "ir/evaluator.h"
#include "ir/hash.h"
#include "ir/interpreter_memory.h"
#include "ir/uninterpreted.h"

namespace ptxopt::ir {
namespace {

using Argument = Uninterpreted::Argument;

size_t sizeOf(Type type) { return type == Type::None ? sizeof(Uint128) : (bitWidth(type) + 7) / 8; }

uint64_t windowOf(Space space) { return space == Space::Generic || space == Space::Global ? 0 : kGenericWindow; }

// A strong access is the same whichever way its type and its state space are spelled.
std::string orderingOf(const Mnemonic& mnemonic) {
  std::string text = mnemonic.text + '.';
  for (const std::string_view word : {nameOf(mnemonic.type), nameOf(mnemonic.space)}) {
    const size_t start = text.find(fmt::format(".{}.", word));
    if (start != std::string::npos) text.erase(start, word.size() + 1);
  }
  text.pop_back();
  return text;
}

uint64_t specialRegister(std::string_view name, const Launch& launch) {
  const auto axis = static_cast<size_t>(name.back() - 'x');
  if (axis < 3) {
    if (name.starts_with("%tid.")) return launch.thread.at(axis);
    if (name.starts_with("%ntid.")) return launch.blockSize.at(axis);
    if (name.starts_with("%ctaid.")) return launch.block.at(axis);
    if (name.starts_with("%nctaid.")) return launch.gridSize.at(axis);
  }
  const auto [x, y, z] = launch.thread;
  const uint32_t lane = (x + (launch.blockSize[0] * (y + (launch.blockSize[1] * z)))) % 32;
  if (name == "%laneid") return lane;
  if (name == "%lanemask_eq") return 1U << lane;
  if (name == "%lanemask_lt") return lowMask(lane);
  if (name == "%lanemask_le") return lowMask(lane + 1);
  if (name == "%lanemask_ge") return ~lowMask(lane);
  if (name == "%lanemask_gt") return ~lowMask(lane + 1);
  return mixAll(launch.seed, name);
}

struct Frame {
  const Function& function;
  const Frame* caller = nullptr;
  std::vector<MarkedBits> registers;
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
    std::vector<MarkedBytes> arguments;
    for (const Bytes& bytes : launch_.arguments) {
      std::ranges::transform(bytes, std::back_inserter(arguments.emplace_back()),
                             [](uint8_t value) { return MarkedByte{value}; });
    }
    try {
      for (MarkedBytes& result : invoke(function, arguments)) {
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
  std::vector<MarkedBytes> invoke(const Function& function, std::span<const MarkedBytes> arguments) {
    if (!function.understood) throw Stop(Trace::Ending::Unsupported, "its control flow is not understood");
    if (arguments.size() != function.parameters.size() + function.registerParameters.size()) {
      throw Stop(Trace::Ending::Unsupported, "a function has other parameters than it is given");
    }
    Frame frame{.function = function, .caller = frame_};
    Frame* const caller = std::exchange(frame_, &frame);
    frame.registers.reserve(function.registers.size());
    for (const Register& reg : function.registers) {
      frame.registers.push_back(unwritten(launch_).truncated(bitWidth(reg.type)));
    }
    for (const Variable* result : function.results) setContents(*result, unwritten(launch_).bytes(result->size));

    auto argument = arguments.begin();
    for (const Variable* parameter : function.parameters) setContents(*parameter, *argument++);
    for (const RegisterId id : function.registerParameters) assign(Operand::reg(id), MarkedBits::of(*argument++));
    executeBody();
    std::vector<MarkedBytes> results;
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
      if (statement.isGuarded() && (decidedBy(frame_->registers[statement.guard]) != 0) == statement.guardNegated) {
        continue;
      }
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

  // For a guard or an address, on which all that follows depends.
  uint64_t decidedBy(const MarkedBits& bits) {
    if (bits.undefined != 0 && !trace_.definedEvents) trace_.definedEvents = trace_.events.size();
    return static_cast<uint64_t>(bits.value);
  }

  uint64_t valueOf(const Symbol& symbol) {
    if (symbol.variable != nullptr) return layout_.addressOf(*symbol.variable) - windowOf(symbol.variable->space);
    if (symbol.kind != Symbol::Kind::Changing) return specialRegister(symbol.name, launch_);
    trace_.events.push_back({.kind = Event::Kind::Ordered, .instruction = std::string(symbol.name)});
    return ++counterReads_ << 12;
  }

  MarkedBits valueOf(const Operand& operand) {
    if (operand.isImmediate()) return {operand.bits};
    if (operand.isSymbol()) return {valueOf(frame_->function.symbols[operand.id]) + operand.bits};
    MarkedBits bits = frame_->registers[operand.id];
    if (operand.negated) bits.value ^= 1;
    return operand.bits == 0 ? bits : bits.plus(operand.bits).truncated(bitWidth(frame_->function.typeOf(operand.id)));
  }

  // A register that is wider than a signed type gets the sign.
  void assign(const Operand& operand, MarkedBits bits, Type type = Type::None) {
    if (!operand.isRegister()) return;
    if (isSigned(type)) bits = bits.signExtended(bitWidth(type));
    frame_->registers[operand.id] = bits.truncated(bitWidth(frame_->function.typeOf(operand.id)));
  }

  void compute(const Statement& statement) {
    const Mnemonic& mnemonic = *statement.mnemonic;
    boost::container::small_vector<MarkedBits, 4> sources;
    boost::container::small_vector<uint64_t, 4> values;
    for (const Operand& operand : statement.operands) {
      if (operand.slot == 0) continue;
      sources.push_back(valueOf(operand).truncated(bitWidth(mnemonic.slotType(operand.slot))));
      values.push_back(static_cast<uint64_t>(sources.back().value));
    }
    const MarkedBits carry = mnemonic.readsCarry ? frame_->registers[kCarryFlag] : MarkedBits();
    const auto exact = evaluate(mnemonic, {values.data(), values.size()}, carry.value != 0);
    // An approximate instruction is some function of its operands.
    const Evaluation result = exact ? *exact : Evaluation{.value = mixAll(approximationOf(mnemonic), values)};
    const uint64_t undefined =
        carry.undefined != 0 ? ~uint64_t{0} : undefinedResult(mnemonic, {sources.data(), sources.size()});
    assign(statement.operands[0], {result.value, undefined}, mnemonic.slotType(0));
    if (statement.operands[1].slot == 0) assign(statement.operands[1], {result.second ? 1U : 0U, undefined});
    if (mnemonic.writesCarry) assign(Operand::reg(kCarryFlag), {result.carry ? 1U : 0U, undefined});
  }

  void move(const Statement& statement) {
    const auto sources = statement.slot(1);
    const auto destinations = statement.slot(0);
    const unsigned width = bitWidth(statement.type());
    const auto sourceWidth = static_cast<unsigned>(width / sources.size());
    MarkedBits bits;
    for (size_t index = 0; index < sources.size(); ++index) {
      bits = bits | (valueOf(sources[index]).truncated(sourceWidth) << (index * sourceWidth));
    }
    for (size_t index = 0; index < destinations.size(); ++index) {
      assign(destinations[index], bits >> (index * width / destinations.size()));
    }
  }

  void convertAddress(const Statement& statement) {
    const uint64_t window = windowOf(statement.mnemonic->space);
    const MarkedBits address = valueOf(statement.operands[1]);
    if (frame_->function.isKernel && statement.mnemonic->space == Space::Local && !statement.has(Modifier::To) &&
        layout_.near(static_cast<uint64_t>(address.value) + window) == nullptr) {
      throw Stop(Trace::Ending::Fault, "cvta.local is given no local address");
    }
    assign(statement.operands[0], address.plus(statement.has(Modifier::To) ? 0 - window : window));
  }

  [[nodiscard]] const Variable* variableOf(const Operand& operand) const {
    return operand.isSymbol() ? frame_->function.symbols[operand.id].variable : nullptr;
  }

  uint64_t genericAddress(const Operand& operand, Space space) {
    const Variable* variable = variableOf(operand);
    return decidedBy(valueOf(operand)) + windowOf(variable != nullptr ? variable->space : space);
  }

  void access(const Statement& statement) {
    const Mnemonic& mnemonic = *statement.mnemonic;
    const bool isStore = statement.is(Opcode::St);
    const uint64_t address = genericAddress(statement.slot(isStore ? 0 : 1).front(), mnemonic.space);
    trace_.footprint = mix(trace_.footprint, address);
    if (mnemonic.has(Modifier::Release)) memory_.endEpoch(trace_.events);

    const size_t elementSize = sizeOf(mnemonic.type);
    const auto bytes = memory_.access(mnemonic, address, elementSize * mnemonic.vectorLength);
    const auto elements = statement.slot(isStore ? 1 : 0);
    for (size_t index = 0; index < elements.size(); ++index) {
      const auto element = bytes.subspan(index * elementSize, elementSize);
      if (isStore) {
        std::ranges::copy(valueOf(elements[index]).bytes(elementSize), element.begin());
      } else {
        assign(elements[index], MarkedBits::of(element), mnemonic.type);
      }
    }

    if (mnemonic.effect != Effect::Ordered) return;
    trace_.events.push_back({.kind = Event::Kind::Ordered,
                             .instruction = orderingOf(mnemonic),
                             .address = address,
                             .bytes = {bytes.begin(), bytes.end()}});
    if (mnemonic.has(Modifier::Acquire)) memory_.endEpoch(trace_.events);
  }

  // The variable through which a call passes a value, or null.
  [[nodiscard]] const Variable* parameterOf(const Operand& operand) const {
    const Variable* variable = variableOf(operand);
    return variable != nullptr && variable->space == Space::Param ? variable : nullptr;
  }

  MarkedBytes contentsOf(const Variable& variable) { return memory_.read(layout_.addressOf(variable), variable.size); }

  // A constant is taken to be of `type` if that has 64 bits, or else to have 32 if it fits.
  MarkedBytes contentsOf(const Operand& operand, Type type = Type::B64) {
    if (const Variable* parameter = parameterOf(operand)) return contentsOf(*parameter);
    if (operand.isSymbol() && frame_->function.symbols[operand.id].kind == Symbol::Kind::Label) return {};
    const MarkedBits bits = valueOf(operand);
    if (operand.address) return bits.bytes(sizeof(uint64_t));
    if (operand.isRegister()) return bits.bytes(sizeOf(frame_->function.typeOf(operand.id)));
    const bool fitsWord = bits.value == bits.truncated(32).value || bits.value == bits.signExtended(32).value;
    return bits.bytes(bitWidth(type) < 64 && fitsWord ? sizeof(uint32_t) : sizeof(uint64_t));
  }

  void setContents(const Variable& variable, MarkedBytes bytes) {
    bytes.resize(variable.size);
    memory_.write(layout_.addressOf(variable), bytes);
  }

  void setContents(const Operand& operand, const MarkedBytes& bytes) {
    if (const Variable* parameter = parameterOf(operand)) setContents(*parameter, bytes);
    assign(operand, MarkedBits::of(bytes));
  }

  // The results do not depend on the arguments: if those differ between two traces, the event shows it.
  void executeOpaque(const Statement& statement) {
    const Uninterpreted instruction(interpreter_.module_, frame_->function, statement);
    if (statement.isCall() && call(instruction.arguments)) return;

    Event event{.kind = instruction.isReplaceable ? Event::Kind::Replaceable : Event::Kind::Ordered,
                .instruction = instruction.shape};
    std::vector<const Variable*> locals;
    for (const Argument& argument : instruction.arguments) {
      if (!argument.isRead) continue;
      MarkedBytes value = contentsOf(argument.operand, statement.type());
      findLocals(value, statement.mnemonic->space, locals);
      event.bytes.insert(event.bytes.end(), value.begin(), value.end());
    }
    for (const Variable* local : locals) std::ranges::copy(contentsOf(*local), std::back_inserter(event.bytes));

    if (instruction.touchesMemory) memory_.endEpoch(trace_.events);
    for (const Argument& argument : instruction.arguments) {
      if (argument.isWritten) setContents(argument.operand, invent(contentsOf(argument.operand).size(), event.bytes));
    }
    for (const Variable* local : locals) {
      if (statement.isCall()) setContents(*local, invent(local->size, {}));
    }
    trace_.events.push_back(std::move(event));
  }

  // An instruction that is given the address of a local variable can read that, and a call can write it. Where the
  // variable lies is of no account, so the address becomes an offset.
  void findLocals(MarkedBytes& value, Space space, std::vector<const Variable*>& locals) const {
    const size_t pointerSize = interpreter_.module_.target.addressBits == 64 ? 8 : 4;
    for (size_t offset = 0; offset + pointerSize <= value.size(); offset += pointerSize) {
      const auto pointer = std::span(value).subspan(offset, pointerSize);
      const uint64_t address = static_cast<uint64_t>(MarkedBits::of(pointer).value) + windowOf(space);
      const Variable* local = memory_.localAt(address);
      if (local == nullptr) continue;
      locals.push_back(local);
      std::ranges::copy(MarkedBits{address - layout_.addressOf(*local)}.bytes(pointerSize), pointer.begin());
    }
  }

  // Zeros and copies of the last input but one are frequent, so that loops which wait for such a result end.
  MarkedBytes invent(size_t size, const MarkedBytes& inputs) {
    const uint64_t state = mix(launch_.seed, ++inventions_);
    MarkedBytes result(size);
    if (state % 4 == 1 && inputs.size() >= 2 * size) {
      std::copy_n(inputs.end() - (2 * std::ssize(result)), size, result.begin());
    } else if (state % 4 != 0) {
      for (size_t index = 0; index < size; ++index) result[index].value = static_cast<uint8_t>(mix(state, index));
    }
    return result;
  }

  // Returns false, having done nothing, unless the callee is defined here and not already running.
  bool call(std::span<const Argument> operands) {
    const auto name = std::ranges::find(operands, false, &Argument::isWritten);
    if (name == operands.end() || !name->operand.isSymbol()) return false;
    const auto found = interpreter_.definitions_.find(frame_->function.symbols[name->operand.id].name);
    if (found == interpreter_.definitions_.end()) return false;
    const Function& callee = *found->second;
    for (const Frame* frame = frame_; frame != nullptr; frame = frame->caller) {
      if (&frame->function == &callee) return false;
    }
    // The reader does not keep the order of parameters of both kinds.
    if (!callee.parameters.empty() && !callee.registerParameters.empty()) return false;

    std::vector<MarkedBytes> arguments;
    for (const Argument& argument : std::span(name + 1, operands.end())) {
      arguments.push_back(contentsOf(argument.operand));
    }
    auto destination = operands.begin();
    for (const MarkedBytes& result : invoke(callee, arguments)) {
      if (destination != name) setContents((destination++)->operand, result);
    }
    assign(Operand::reg(kCarryFlag), unwritten(launch_));
    return true;
  }

  Interpreter& interpreter_;
  const Layout& layout_;
  const Launch& launch_;
  Memory memory_;
  Trace trace_;
  Frame* frame_ = nullptr;
  uint64_t steps_ = 0;
  uint64_t inventions_ = 0;
  uint64_t counterReads_ = 0;
};

uint64_t approximationOf(const Mnemonic& mnemonic) {
  return mix(mix(static_cast<uint64_t>(mnemonic.opcode), static_cast<uint64_t>(mnemonic.type)), mnemonic.modifiers);
}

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
