#include "driver/equivalence/inputs.h"

#include <algorithm>
#include <cstring>
#include <map>

namespace ptxopt::equivalence {
namespace {

using ir::Opcode;

// A multiple of any alignment, and far from its neighbours.
uint64_t bufferAddress(size_t pointerSize, uint64_t index) {
  return pointerSize == 8 ? 0x7f00'0000'0000 + (index << 36) : 0x4000'0000 + ((index % 60) << 24);
}

// Whether the instruction's result is a pointer if that operand is.
bool passesPointer(const ir::Statement& statement, const ir::Operand& operand) {
  if (statement.is(Opcode::Mad)) return operand.slot == 3;
  if (statement.is(Opcode::Sub)) return operand.slot == 1;
  return statement.is(Opcode::Mov) || statement.is(Opcode::Cvta) || statement.is(Opcode::Add) ||
         statement.is(Opcode::And) || statement.is(Opcode::Or) || statement.is(Opcode::Selp);
}

// The registers that are, or lead to, the base of an address.
std::vector<bool> findBases(const ir::Function& function) {
  std::multimap<ir::RegisterId, ir::RegisterId> sources;
  std::vector<ir::RegisterId> pending;
  for (const ir::Statement& statement : function.body) {
    for (const ir::Operand& operand : statement.operands) {
      if (!operand.isRegister()) continue;
      if (operand.address || statement.is(Opcode::Cvta)) pending.push_back(operand.id);
      if (!operand.written && passesPointer(statement, operand)) sources.emplace(statement.operands[0].id, operand.id);
    }
  }
  std::vector<bool> isBase(function.registers.size());
  while (!pending.empty()) {
    const ir::RegisterId id = pending.back();
    pending.pop_back();
    if (isBase[id]) continue;
    isBase[id] = true;
    for (auto [source, end] = sources.equal_range(id); source != end; ++source) pending.push_back(source->second);
  }
  return isBase;
}

// In a large grid, most threads would find that they have no work.
void placeInGrid(ir::Launch& launch, Random& random, bool mayBeLarge) {
  using Size = std::array<uint32_t, 3>;
  constexpr Size kLargestGrid{0x7fff'ffff, 0xffff, 0xffff};
  const bool isLarge = mayBeLarge && random.oneIn(3);
  launch.blockSize = {random.pick({1U, 32U, 64U, 128U}), random.pick({1U, 1U, 2U}), 1};
  if (isLarge) launch.blockSize = random.pick<Size>({{1024, 1, 1}, {1, 1024, 1}, {4, 4, 64}});
  for (size_t axis = 0; axis < 3; ++axis) {
    launch.gridSize.at(axis) = static_cast<uint32_t>(random.between(1, isLarge ? kLargestGrid.at(axis) : 3));
    if (random.oneIn(2)) continue;
    launch.thread.at(axis) = static_cast<uint32_t>(random.below(launch.blockSize.at(axis)));
    if (random.oneIn(2)) launch.block.at(axis) = static_cast<uint32_t>(random.below(launch.gridSize.at(axis)));
  }
}

}  // namespace

Hints hintsFrom(const ir::Function& function) {
  Hints hints;
  std::set<uint64_t> seen;
  for (const ir::Statement& statement : function.body) {
    if (statement.opcode() == Opcode::Unknown) continue;
    for (const ir::Type type : {statement.type(), statement.mnemonic->sourceType}) {
      if (ir::isFloat(type) && std::ranges::count(hints.floatTypes, type) == 0) hints.floatTypes.push_back(type);
    }
    for (const ir::Operand& operand : statement.operands) {
      const bool isNotable = operand.isImmediate() && operand.bits > 64;
      if (isNotable && seen.insert(operand.bits).second) hints.constants.push_back(operand.bits);
    }
  }
  return hints;
}

struct Inputs::Choices {
  Random random;
  bool largeIntegers = false;
  bool aliasing = random.oneIn(5);
  bool misaligning = random.oneIn(4);
  uint64_t buffers = 0;
};

Inputs::Inputs(const ir::Module& module, const ir::Function& function, unsigned assumedAlignment)
    : function_(function),
      pointerSize_(module.target.addressBits == 64 ? 8 : 4),
      assumedAlignment_(assumedAlignment),
      hints_(hintsFrom(function)) {
  findPointers();
}

void Inputs::findPointers() {
  const std::vector<bool> isBase = findBases(function_);
  const auto holdsPointer = [&](ir::RegisterId id) {
    return isBase[id] && ir::bitWidth(function_.typeOf(id)) == 8 * pointerSize_;
  };
  const auto& parameters = function_.parameters;
  for (size_t index = 0; index < function_.registerParameters.size(); ++index) {
    if (holdsPointer(function_.registerParameters[index])) pointers_.emplace(parameters.size() + index, 0);
  }
  for (const ir::Statement& statement : function_.body) {
    if (!statement.is(Opcode::Ld)) continue;
    const ir::Operand& address = statement.operands.back();
    const auto parameter =
        std::ranges::find(parameters, address.isSymbol() ? function_.symbols[address.id].variable : nullptr);
    uint64_t offset = address.bits;
    for (const ir::Operand& loaded : statement.slot(0)) {
      if (loaded.isRegister() && holdsPointer(loaded.id)) {
        if (parameter != parameters.end()) pointers_.emplace(parameter - parameters.begin(), offset);
        hints_.loadsPointers |= parameter == parameters.end();
      }
      offset += pointerSize_;
    }
  }
}

uint64_t Inputs::pointer(Choices& choices, unsigned declaredAlignment) const {
  Random& random = choices.random;
  const uint64_t promised = std::max({1U, declaredAlignment, assumedAlignment_});
  const uint64_t alignment = std::max<uint64_t>(promised, choices.misaligning ? 1U << random.below(5) : 32);
  const uint64_t buffer = bufferAddress(pointerSize_, choices.aliasing ? 0 : ++choices.buffers);
  if (choices.misaligning) return buffer + (alignment * random.below(4));
  return choices.aliasing && random.oneIn(2) ? buffer + (std::max<uint64_t>(promised, 16) * random.below(4)) : buffer;
}

ir::Bytes Inputs::argument(Choices& choices, size_t index, ir::Type type, uint64_t size) const {
  Random& random = choices.random;
  ir::Bytes bytes(size);
  const auto put = [&](uint64_t offset, uint64_t value, uint64_t length) {
    if (offset < size) std::memcpy(&bytes[offset], &value, std::min(length, size - offset));
  };
  const uint64_t wordSize = size <= 8 ? size : 4;
  if (choices.largeIntegers || (ir::isFloat(type) && size > 8)) {
    const uint64_t style = random.bits();
    fillPattern(bytes, style, random.bits(), hints_);
  } else if (ir::isFloat(type)) {
    put(0, boundaryFloat(random, type), size);
  } else {
    for (uint64_t offset = 0; offset < size; offset += wordSize) {
      put(offset, random.oneIn(8) ? random.between(4, 40) : random.between(1, 3), wordSize);
    }
  }

  const unsigned declared = index < function_.parameters.size() ? function_.parameters[index]->pointeeAlignment : 0;
  if (declared != 0 && !pointers_.contains({index, 0})) put(0, pointer(choices, declared), pointerSize_);
  for (auto at = pointers_.lower_bound({index, 0}); at != pointers_.end() && at->first == index; ++at) {
    put(at->second, pointer(choices, declared), pointerSize_);
  }
  return bytes;
}

ir::Launch Inputs::make(uint64_t seed, bool largeIntegers) const {
  Choices choices{.random = Random(seed), .largeIntegers = largeIntegers};
  ir::Launch launch{.seed = seed};
  placeInGrid(launch, choices.random, largeIntegers);
  for (const ir::Variable* parameter : function_.parameters) {
    launch.arguments.push_back(argument(choices, launch.arguments.size(), parameter->type, parameter->size));
  }
  for (const ir::RegisterId id : function_.registerParameters) {
    const ir::Type type = function_.typeOf(id);
    launch.arguments.push_back(argument(choices, launch.arguments.size(), type, (ir::bitWidth(type) + 7) / 8));
  }

  const bool withPointers = hints_.loadsPointers && choices.random.oneIn(2);
  const bool oneStyle = !choices.random.oneIn(4);
  launch.memory = [=, this](uint64_t address, uint64_t epoch, std::span<uint8_t, ir::kPageBytes> page) {
    Random random(ir::mix(ir::mix(seed, address), epoch));
    const uint64_t style = oneStyle ? seed : random.bits();
    fillPattern(page, ir::mix(style, 1), random.bits(), hints_);
    for (size_t offset = 0; withPointers && offset < page.size(); offset += pointerSize_) {
      const uint64_t pointer = bufferAddress(pointerSize_, random.between(1, 50));
      std::memcpy(&page[offset], &pointer, pointerSize_);
    }
  };
  return launch;
}

}  // namespace ptxopt::equivalence
