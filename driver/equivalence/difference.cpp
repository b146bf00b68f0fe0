#include "driver/equivalence/difference.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cstring>

#include "ir/soft_float.h"

namespace ptxopt::equivalence {
namespace {

using ir::Event;

constexpr size_t kPagesShown = 4;

std::string digitsOf(uint8_t byte) { return fmt::format("{:02x}", byte); }
std::string digitsOf(ir::MarkedByte byte) { return byte.undefined == 0xff ? "??" : digitsOf(byte.value); }

// As little-endian 32-bit words.
std::string words(const auto& bytes) {
  std::string text;
  for (size_t offset = 0; offset < bytes.size(); offset += 4) {
    if (offset != 0) text += ' ';
    for (size_t end = std::min(offset + 4, bytes.size()); end > offset; --end) text += digitsOf(bytes[end - 1]);
  }
  return text;
}

std::string describeAddress(uint64_t address, const ir::Layout& layout) {
  const ir::Layout::Placement* variable = layout.near(address);
  if (variable == nullptr) return fmt::format("{:#x}", address);
  return fmt::format("{}{:+}", variable->name, static_cast<int64_t>(address - variable->address));
}

// Of a store, shows a few bytes from `offset` on.
std::string describe(const Event* event, size_t offset, const ir::Layout& layout) {
  if (event == nullptr) return "does nothing more";
  if (event->kind == Event::Kind::Result) return "returns " + words(event->bytes);
  const std::string place = describeAddress(event->address + offset, layout);
  if (event->kind != Event::Kind::Store) {
    return fmt::format("runs `{}`{} with {}", event->instruction, event->address != 0 ? " at " + place : "",
                       event->bytes.empty() ? "no values" : words(event->bytes));
  }
  const auto rest = std::span(event->bytes).subspan(offset);
  if (rest.empty()) return "stores nothing at " + place;
  return fmt::format("stores {} at {}", words(rest.first(std::min<size_t>(rest.size(), 8))), place);
}

bool isInsideNan(const Event& event, size_t offset, ir::Type type) {
  const ir::FloatFormat format = ir::FloatFormat::of(type);
  const size_t size = format.width() / 8;
  const size_t before = (event.address + offset) % size;
  if (before > offset || offset - before + size > event.bytes.size()) return false;
  return format.isNan(static_cast<uint64_t>(ir::MarkedBits::of({&event.bytes[offset - before], size}).value));
}

// For events that differ in their bytes at most.
std::optional<size_t> firstDifferingByte(const Event& a, const Event& b, bool relaxedNans) {
  using enum ir::Type;
  const size_t common = std::min(a.bytes.size(), b.bytes.size());
  for (size_t offset = 0; offset < common; ++offset) {
    if (((a.bytes[offset].value ^ b.bytes[offset].value) & ~a.bytes[offset].undefined) == 0) continue;
    const auto bothNan = [&](ir::Type type) { return isInsideNan(a, offset, type) && isInsideNan(b, offset, type); };
    if (!relaxedNans || !std::ranges::any_of(std::array{F16, BF16, F32, F64}, bothNan)) return offset;
  }
  return a.bytes.size() == b.bytes.size() ? std::nullopt : std::optional(common);
}

std::string describeEnding(const ir::Trace& trace) { return trace.problem.empty() ? "it returns" : trace.problem; }

}  // namespace

std::optional<std::string> firstDifference(const ir::Trace& a, const ir::Trace& b, const ir::Layout& layout,
                                           bool relaxedNans) {
  if (a.ending != b.ending && !a.definedEvents) {
    return fmt::format("in A {}; in B {}", describeEnding(a), describeEnding(b));
  }
  for (size_t index = 0; index < a.definedEvents.value_or(std::max(a.events.size(), b.events.size())); ++index) {
    const Event* left = index < a.events.size() ? &a.events[index] : nullptr;
    const Event* right = index < b.events.size() ? &b.events[index] : nullptr;
    size_t shown = 0;
    if (left != nullptr && right != nullptr && left->kind == right->kind && left->address == right->address &&
        left->instruction == right->instruction) {
      const auto offset = firstDifferingByte(*left, *right, relaxedNans);
      if (!offset) continue;
      if (left->kind == Event::Kind::Store) shown = *offset - (*offset % 4);
    }
    return fmt::format("A {}; B {}", describe(left, shown, layout), describe(right, shown, layout));
  }
  return std::nullopt;
}

std::string describeInput(ir::Interpreter& interpreter, const ir::Function& function, const ir::Launch& launch,
                          const ir::Layout& layout) {
  std::string text = fmt::format("  thread ({},{},{}) of block ({},{},{}), in blocks of {}x{}x{}\n", launch.thread[0],
                                 launch.thread[1], launch.thread[2], launch.block[0], launch.block[1], launch.block[2],
                                 launch.blockSize[0], launch.blockSize[1], launch.blockSize[2]);
  auto argument = launch.arguments.begin();
  const auto show = [&](std::string_view name) {
    uint64_t value = 0;
    const bool isScalar = !argument->empty() && argument->size() <= sizeof value;
    if (isScalar) std::memcpy(&value, argument->data(), argument->size());
    text += fmt::format("  {} = {}\n", name, isScalar ? fmt::format("{:#x}", value) : words(*argument));
    ++argument;
  };
  for (const ir::Variable* parameter : function.parameters) show(parameter->name);
  for (const ir::RegisterId id : function.registerParameters) show(function.registers[id].name);

  ir::Launch watched = launch;
  size_t pages = 0;
  watched.memory = [&](uint64_t address, uint64_t epoch, std::span<uint8_t, ir::kPageBytes> page) {
    launch.memory(address, epoch, page);
    if (++pages > kPagesShown) return;
    for (size_t offset = 0; offset < page.size(); offset += 32) {
      text += fmt::format("  [{}] = {}\n", describeAddress(address + offset, layout), words(page.subspan(offset, 32)));
    }
  };
  interpreter.run(function, watched);
  if (pages > kPagesShown) text += fmt::format("  and {} more pages of memory\n", pages - kPagesShown);
  return text;
}

}  // namespace ptxopt::equivalence
