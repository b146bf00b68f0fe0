#include "ir/interpreter_memory.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

namespace ptxopt::ir {
namespace {

[[noreturn]] void fault(const Mnemonic& mnemonic, uint64_t address, std::string_view what) {
  throw Stop(Trace::Ending::Fault, fmt::format("{} at {:#x} {}", mnemonic.text, address, what));
}

}  // namespace

const Variable* Memory::declarationOf(const Layout::Placement* placement) const {
  if (placement == nullptr) return nullptr;
  for (const auto& [module, variable] : placement->declarations) {
    if (module == &module_) return variable;
  }
  return nullptr;
}

const Variable* Memory::localAt(uint64_t address) const {
  const Layout::Placement* placement = layout_.near(address);
  const Variable* variable = declarationOf(placement);
  const bool isLocal = variable != nullptr && variable->space == Space::Local;
  return isLocal && address - placement->address < variable->size ? variable : nullptr;
}

void Memory::checkVariable(const Mnemonic& mnemonic, uint64_t address, size_t size) const {
  const Layout::Placement* placement = layout_.near(address);
  if (placement == nullptr) {
    const bool isPrivate = mnemonic.space == Space::Local || mnemonic.space == Space::Param;
    if (isKernel_ && isPrivate) fault(mnemonic, address, "is outside all variables");
    return;
  }
  const Variable* variable = declarationOf(placement);
  if (variable == nullptr || address < placement->address ||
      address + size > placement->address + (variable->size == 0 ? placement->size : variable->size)) {
    fault(mnemonic, address, fmt::format("is outside {}", placement->name));
  }
  const bool isReachable = mnemonic.space == Space::Generic || mnemonic.space == variable->space ||
                           (mnemonic.space == Space::Local && placement->isCallParameter);
  if (!isReachable) fault(mnemonic, address, fmt::format("reaches .{} {}", nameOf(variable->space), variable->name));
}

std::span<MarkedByte> Memory::access(const Mnemonic& mnemonic, uint64_t address, size_t size) {
  if (size == 0 || address % size != 0) fault(mnemonic, address, "is misaligned");
  checkVariable(mnemonic, address, size);
  Page& page = pageAt(address);
  const size_t offset = address % kPageBytes;
  const bool isStore = mnemonic.opcode == Opcode::St;
  if (isStore || mnemonic.opcode == Opcode::Ldu || mnemonic.has(Modifier::Nc)) {
    const auto touched = std::bitset<kPageBytes>().set() >> (kPageBytes - size) << offset;
    (isStore ? page.stored : page.readOnly) |= touched;
    if ((page.stored & page.readOnly).any()) fault(mnemonic, address, "touches read-only data that the kernel writes");
  }
  if (isStore || mnemonic.effect != Effect::Ordered || page.isStable) {
    return std::span(page.bytes).subspan(offset, size);
  }

  // Each strong load may see a new store of another thread.
  fill(latest_, address - offset, mix(epoch_, ++strongLoads_));
  for (size_t index = offset; index < offset + size; ++index) {
    if (page.stored[index]) latest_.bytes.at(index) = page.bytes.at(index);
  }
  return std::span(latest_.bytes).subspan(offset, size);
}

MarkedBytes Memory::read(uint64_t address, uint64_t size) {
  MarkedBytes bytes(size);
  for (MarkedByte& byte : bytes) {
    byte = pageAt(address).bytes.at(address % kPageBytes);
    ++address;
  }
  return bytes;
}

void Memory::write(uint64_t address, std::span<const MarkedByte> bytes) {
  for (const MarkedByte byte : bytes) {
    pageAt(address).bytes.at(address % kPageBytes) = byte;
    ++address;
  }
}

Memory::Page& Memory::pageAt(uint64_t address) {
  const uint64_t base = address - (address % kPageBytes);
  const auto [entry, isNew] = pages_.try_emplace(base);
  if (isNew) fill(entry->second, base, epoch_);
  return entry->second;
}

void Memory::fill(Page& page, uint64_t base, uint64_t epoch) const {
  const Layout::Placement* placement = layout_.near(base + kPageBytes - 1);
  const Variable* variable = declarationOf(placement);
  const Space space = variable != nullptr ? variable->space : Space::Global;
  const bool isInitialized = variable != nullptr && !variable->initializer.empty() && variable->initializerKnown;
  page.isVisible = space == Space::Global || space == Space::Shared;
  page.isStable = !page.isVisible || isInitialized;
  if (space == Space::Local || space == Space::Param) {
    const MarkedBytes word = unwritten(launch_).bytes(sizeof(uint64_t));
    for (size_t offset = 0; offset < kPageBytes; ++offset) page.bytes.at(offset) = word[offset % word.size()];
  } else if (isInitialized) {
    for (uint64_t offset = 0; offset < kPageBytes; ++offset) {
      const uint64_t index = base + offset - placement->address;
      if (index < variable->initializer.size()) page.bytes.at(offset).value = variable->initializer[index];
    }
  } else {
    std::array<uint8_t, kPageBytes> values{};
    launch_.memory(base, page.isStable ? 0 : epoch, values);
    std::ranges::transform(values, page.bytes.begin(), [](uint8_t value) { return MarkedByte{value}; });
  }
}

void Memory::endEpoch(std::vector<Event>& events) {
  for (auto& [base, page] : pages_) {
    if (!page.isVisible || page.stored.none()) continue;
    for (size_t offset = 0; offset < kPageBytes; ++offset) {
      if (!page.stored[offset]) continue;
      if (offset == 0 || !page.stored[offset - 1]) events.push_back({.address = base + offset});
      events.back().bytes.push_back(page.bytes.at(offset));
    }
    page.stored.reset();
  }
  std::erase_if(pages_, [](const auto& entry) { return !entry.second.isStable; });
  ++epoch_;
}

}  // namespace ptxopt::ir
