#include "tests/fuzz/program_builder.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "driver/equivalence/patterns.h"

namespace ptxopt::tests {
namespace {

struct KindRow {
  const char* type;
  const char* stem;
  unsigned bytes;
};

constexpr auto kKinds = std::to_array<KindRow>({
    {.type = "pred", .stem = "%p", .bytes = 0},
    {.type = "b16", .stem = "%h", .bytes = 2},
    {.type = "b32", .stem = "%r", .bytes = 4},
    {.type = "b64", .stem = "%rd", .bytes = 8},
    {.type = "f32", .stem = "%f", .bytes = 4},
});

size_t indexOf(Kind kind) { return static_cast<size_t>(kind); }
const KindRow& rowOf(Kind kind) { return kKinds.at(indexOf(kind)); }

}  // namespace

std::string joined(const Names& names) {
  std::string text;
  for (const Name& name : names) text += (text.empty() ? "" : ", ") + name;
  return text;
}

ProgramBuilder::ProgramBuilder(uint64_t seed) : random(seed) {
  emit("ld.param.u64", {"%genericOut", "[out]"});
  emit("ld.param.u64", {"%genericIn", "[in]"});
  emit("cvta.to.global.u64", {"%out", "%genericOut"});
  emit("cvta.to.global.u64", {"%in", "%genericIn"});
}

Name ProgramBuilder::value(Kind kind) {
  const Names& available = available_.at(indexOf(kind));
  if (!available.empty() && random.oneIn(2)) {
    const size_t recent = random.oneIn(2) ? std::min<size_t>(available.size(), 4) : available.size();
    return available[available.size() - 1 - random.below(recent)];
  }
  if (kind == Kind::Pred) {
    const Names sources{value(Kind::B32), operand(32)};
    return compute(kind, fmt::format("setp.{}.u32", random.pick({"lt", "ge", "ne"})), sources);
  }
  const KindRow& row = rowOf(kind);
  return compute(kind, fmt::format("ld.global.{}", row.type), {fmt::format("[%in+{}]", row.bytes * random.below(16))});
}

Name ProgramBuilder::constant(unsigned width) {
  return fmt::format("{:#x}", equivalence::boundaryWord(random, width, {}));
}

Name ProgramBuilder::operand(unsigned width) { return random.oneIn(6) ? constant(width) : value(kindOfWidth(width)); }

Name ProgramBuilder::declare(Kind kind) { return fmt::format("{}{}", rowOf(kind).stem, declared_.at(indexOf(kind))++); }

void ProgramBuilder::emit(const std::string& mnemonic, const Names& operands) {
  body_ += fmt::format("\t{} {};\n", mnemonic, joined(operands));
}

Name ProgramBuilder::compute(Kind kind, const std::string& mnemonic, const Names& sources) {
  const Names& available = available_.at(indexOf(kind));
  const bool reuses = !available.empty() && random.oneIn(reuseRarity_);
  Name result = reuses ? random.pick(available) : declare(kind);
  emit(mnemonic, {result, joined(sources)});
  offer(kind, result);
  return result;
}

void ProgramBuilder::offer(Kind kind, const Name& name) { available_.at(indexOf(kind)).push_back(name); }

void ProgramBuilder::observe(Kind kind, const Name& name) {
  if (kind == Kind::Pred) return observe(Kind::B32, compute(Kind::B32, "selp.b32", {"7", "9", name}));
  const KindRow& row = rowOf(kind);
  const unsigned offset = (outputBytes_ + row.bytes - 1) / row.bytes * row.bytes % 256;
  outputBytes_ = offset + row.bytes;
  emit(fmt::format("st.global.{}", row.type), {fmt::format("[%out+{}]", offset), name});
}

Name ProgramBuilder::newLabel() { return fmt::format("$L{}", labels_++); }

void ProgramBuilder::place(const Name& label) { body_ += label + ":\n"; }

void ProgramBuilder::nested(const std::function<void()>& body) {
  const auto outer = available_;
  body();
  available_ = outer;
}

void ProgramBuilder::branch(const Name& condition, const std::function<void()>& then,
                            const std::function<void()>& otherwise) {
  const Name skip = newLabel();
  emit("@!" + condition + " bra", {skip});
  nested(then);
  const Name end = otherwise ? newLabel() : skip;
  if (otherwise) {
    emit("bra.uni", {end});
    place(skip);
    nested(otherwise);
  }
  place(end);
}

void ProgramBuilder::loop(const std::function<void()>& body) {
  const Name trips = declare(Kind::B32);
  const Name again = declare(Kind::Pred);
  const Name head = newLabel();
  emit("ld.param.u32", {trips, "[rounds]"});
  emit("and.b32", {trips, trips, "3"});
  place(head);
  body();
  emit("setp.ne.u32", {again, trips, "0"});
  emit("add.s32", {trips, trips, "-1"});
  emit("@" + again + " bra", {head});
}

void ProgramBuilder::shadow(const std::function<void()>& body) {
  const Name hidden = value(Kind::B32);
  const Name copy = declare(Kind::B32);
  emit("mov.b32", {copy, hidden});
  offer(Kind::B32, copy);
  body_ += "\t{\n";
  emit(".reg .b32", {hidden});
  emit("not.b32", {hidden, copy});
  body();
  body_ += "\t}\n";
}

std::string ProgramBuilder::finish() {
  for (const Kind kind : {Kind::Pred, Kind::B16, Kind::B32, Kind::B64, Kind::F32}) {
    const Names& available = available_.at(indexOf(kind));
    if (!available.empty() && random.oneIn(2)) observe(kind, random.pick(available));
  }
  const char* target = random.oneIn(4) ? "8.8\n.target sm_100" : "7.8\n.target sm_86";
  std::string text = fmt::format(
      ".version {}\n.address_size 64\n\n.visible .entry k(.param .u64 out, .param .u64 in, .param .u32 rounds)\n{{\n"
      "\t.local .align 16 .b8 depot[64];\n\t.reg .b64 %genericOut, %genericIn, %out, %in;\n",
      isOld_ ? "4.2\n.target sm_50" : target);
  for (size_t index = 0; index < kKinds.size(); ++index) {
    text += fmt::format("\t.reg .{} {}<{}>;\n", kKinds.at(index).type, kKinds.at(index).stem, declared_.at(index) + 1);
  }
  return text + body_ + "\tret;\n}\n";
}

}  // namespace ptxopt::tests
