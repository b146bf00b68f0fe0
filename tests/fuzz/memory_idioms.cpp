// Runs of neighbouring accesses, with what may and may not come between them, and loops that copy bytes.
#include <spdlog/fmt/fmt.h>

#include <numeric>

#include "tests/fuzz/generator.h"

namespace ptxopt::tests {
namespace {

// 64 bytes, and a way to reach them.
struct Region {
  [[nodiscard]] Name at(uint64_t offset) const { return fmt::format("[{}+{}]", base, offset); }

  std::string space;
  Name base;
  bool isInput = false;
};

Name pointer(ProgramBuilder& builder, const std::string& mnemonic, const Names& sources) {
  Name name = builder.declare(Kind::B64);
  builder.emit(mnemonic, {name, joined(sources)});
  return name;
}

Region moved(ProgramBuilder& builder, Region region, const Name& distance) {
  region.base = pointer(builder, "add.s64", {region.base, distance});
  return region;
}

Region chooseRegion(ProgramBuilder& builder, bool toWrite) {
  auto& random = builder.random;
  const bool isGeneric = random.oneIn(4);
  if (random.oneIn(4)) {
    Region depot{.space = ".local", .base = pointer(builder, "mov.u64", {"depot"})};
    if (isGeneric) depot = {.base = pointer(builder, "cvta.local.u64", {depot.base})};
    const Names words{builder.value(Kind::B64), builder.value(Kind::B64), builder.constant(64)};
    for (unsigned offset = 0; offset < 64; offset += 8) {
      builder.emit("st" + depot.space + ".b64", {depot.at(offset), random.pick(words)});
    }
    return depot;
  }
  const bool isInput = !toWrite && !random.oneIn(6);
  Region region{.space = ".global", .base = isInput ? "%in" : "%out", .isInput = isInput};
  if (isGeneric) region = {.base = isInput ? "%genericIn" : "%genericOut"};
  if (random.oneIn(3)) region.base = pointer(builder, "and.b64", {region.base, random.pick({"-4", "-8", "-16"})});
  return !isInput || random.oneIn(2) ? moved(builder, region, isInput ? "16" : "128") : region;
}

// A data-dependent multiple of `bytes` below 32.
Region indexed(ProgramBuilder& builder, const Region& region, unsigned bytes) {
  return moved(builder, region, pointer(builder, "and.b64", {builder.value(Kind::B64), std::to_string(32 - bytes)}));
}

void access(ProgramBuilder& builder, const Region& region, uint64_t offset, unsigned bytes, bool stores,
            const std::string& qualifier) {
  auto& random = builder.random;
  const Kind kind = kindOfWidth(8 * (bytes < 8 && random.oneIn(3) ? 4 : bytes));
  const std::string suffix =
      fmt::format("{}{}.{}{}", region.space, qualifier, random.pick({'b', 'u', 'u', 's'}), 8 * bytes);
  if (stores) return builder.emit("st" + suffix, {region.at(offset), random.oneIn(6) ? "1" : builder.value(kind)});
  const Name loaded = builder.compute(kind, "ld" + suffix, {region.at(offset)});
  if (random.oneIn(8)) builder.observe(kind, loaded);
}

void proveAlignment(ProgramBuilder& builder, const Region& region) {
  const Names words{builder.declare(Kind::B64), builder.declare(Kind::B64)};
  builder.emit("ld" + region.space + ".v2.b64", {'{' + joined(words) + '}', region.at(48)});
  builder.observe(Kind::B64, words[0]);
}

void interrupt(ProgramBuilder& builder, const Region& region) {
  auto& random = builder.random;
  const unsigned bytes = 1U << random.below(3);
  const uint64_t offset = bytes * random.below(8);
  switch (random.below(4)) {
    case 0: return access(builder, chooseRegion(builder, true), offset, bytes, true, "");
    case 1: return access(builder, indexed(builder, region, bytes), 0, bytes, region.space == ".local", "");
    case 2: return builder.emit("membar.gl", {});
    default: return access(builder, region, offset, bytes, false, "");
  }
}

void addRun(ProgramBuilder& builder) {
  auto& random = builder.random;
  const bool stores = random.oneIn(2);
  const unsigned bytes = 1U << random.below(4);
  Region region = chooseRegion(builder, stores);
  if (random.oneIn(8)) {
    builder.branch(builder.value(Kind::Pred), [&] { proveAlignment(builder, region); });
  } else if (!random.oneIn(4)) {
    proveAlignment(builder, region);
  }
  if (random.oneIn(4)) region = indexed(builder, region, std::max(bytes, 1U << random.below(5)));

  std::vector<uint64_t> order(random.between(2, std::min(32 / bytes, 9U)));
  std::iota(order.begin(), order.end(), random.oneIn(2) ? 0 : random.below((32 / bytes) - order.size() + 1));
  if (random.oneIn(3)) std::swap(order.front(), order[random.below(order.size())]);
  if (random.oneIn(6)) order[random.below(order.size())] = order.front();
  const std::string usual = region.isInput && random.oneIn(3) ? ".nc" : "";
  const Kind kind = kindOfWidth(8 * bytes);
  Names loaded;
  for (const uint64_t index : order) {
    if (random.oneIn(10)) interrupt(builder, region);
    const bool isOdd = region.space == ".global" && random.oneIn(12);
    const std::string qualifier = isOdd ? random.pick({".volatile", ".cg", ""}) : usual;
    if (stores || random.oneIn(5)) {
      access(builder, region, index * bytes, bytes, stores, qualifier);
      continue;
    }
    const std::string mnemonic =
        fmt::format("ld{}{}.{}{}", region.space, qualifier, random.pick({'u', 's'}), 8 * bytes);
    loaded.push_back(builder.compute(kind, mnemonic, {region.at(index * bytes)}));
  }
  for (const Name& name : loaded) builder.observe(kind, name);
  if (stores) builder.observe(Kind::B32, builder.compute(Kind::B32, "ld" + region.space + ".b32", {region.at(4)}));
}

// memcpy and memset, as LLVM lowers them.
void addByteLoop(ProgramBuilder& builder) {
  auto& random = builder.random;
  const auto shifted = [&](const Region& region) {
    return random.oneIn(2) ? region : moved(builder, region, random.pick({"1", "4", "8", "16"}));
  };
  const Region source = shifted(chooseRegion(builder, false));
  const Region target = chooseRegion(builder, true);
  const Region destination = shifted(target);
  const bool copies = !random.oneIn(3);
  Name byte = copies ? builder.declare(Kind::B16) : builder.operand(16);
  const Name index = pointer(builder, "mov.b64", {random.oneIn(8) ? "1" : "0"});
  const Name again = builder.declare(Kind::Pred);
  const Name head = builder.newLabel();
  builder.place(head);
  if (copies) builder.emit("ld" + source.space + ".b8", {byte, moved(builder, source, index).at(0)});
  builder.emit("st" + destination.space + ".b8", {moved(builder, destination, index).at(0), byte});
  builder.emit("add.s64", {index, index, "1"});
  const Name length = random.pick({"48", "48", "32", "40", "37"});
  builder.emit(random.pick({"setp.lt.u64", "setp.ne.s64"}), {again, index, length});
  builder.emit('@' + again + " bra", {head});
  if (random.oneIn(6)) builder.observe(Kind::B64, index);
  if (random.oneIn(6)) builder.observe(Kind::B16, byte);
  const Name word = builder.compute(Kind::B64, "ld" + target.space + ".b64", {indexed(builder, target, 8).at(16)});
  builder.observe(Kind::B64, word);
}

}  // namespace

void addMemoryIdiom(ProgramBuilder& builder) { builder.random.oneIn(6) ? addByteLoop(builder) : addRun(builder); }

}  // namespace ptxopt::tests
