// Folds explicit flushes of subnormal numbers into .ftz, which flushes an instruction's inputs and its result:
//   flush(flush(a) + flush(b))   =>   add.ftz a, b
// A tiny sum is exact, so it does not matter whether it is flushed before rounding or after. A tiny product is not,
// which is why mul and fma never gain .ftz.
#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <ranges>

#include "passes/float/float.h"
#include "passes/float/float_facts.h"
#include "passes/float/spellings.h"

namespace ptxopt::passes {
namespace {

using ir::Modifier;
using ir::Opcode;
using ir::Position;
using ir::Statement;
using ir::Type;

bool isOneOf(const Statement& statement, std::initializer_list<Opcode> opcodes) {
  return std::ranges::count(opcodes, statement.opcode()) > 0 && statement.type() == Type::F32;
}

// Every flush that matchFlush knows has one of these.
bool mayTestForSubnormal(const Statement& statement) {
  if (statement.is(Opcode::Testp)) return statement.has(Modifier::Subnormal);
  if (statement.is(Opcode::Bfe)) return statement.operands[2].isImmediate(23);
  if (statement.is(Opcode::And))
    return statement.operands[2].isImmediate(kExponentBits) || statement.operands[2].isImmediate(kSignBit);
  if (statement.is(Opcode::Copysign)) return statement.operands[2].isImmediate();
  if (!statement.is(Opcode::Setp)) return isFlushingConversion(statement);
  const ir::Operand& limit = statement.operands[statement.slot(0).size() + 1];
  return limit.isImmediate() && limit.bits >= kSmallestNormal - 2 && limit.bits <= 2 * kSmallestNormal;
}

class FlushFolding {
 public:
  explicit FlushFolding(PassContext& context) : context_(context), body_(context.function.body) {}

  void run() {
    const auto forEachPosition = [&](const auto& visit) {
      for (Position position = 0; position < body_.size(); ++position) {
        if (body_[position].isInstruction() && context_.isReachable(position)) visit(position, body_[position]);
      }
    };
    forEachPosition([&](Position position, const Statement& statement) {
      if (!statement.is(Opcode::Selp) && !statement.is(Opcode::And) && !statement.is(Opcode::Cvt)) return;
      if (const auto source = matchFlush(context_.term(position, 0))) foldResult(position, *source);
    });
    if (!classes_) return;
    forEachPosition([&](Position position, const Statement& statement) {
      using enum Opcode;
      if (isOneOf(statement, {Add, Sub, Mul, Fma, Min, Max, Setp})) foldInputs(position);
    });
  }

 private:
  const FloatClasses& classes() { return classes_ ? *classes_ : classes_.emplace(context_); }

  // The indices of the instruction's f32 sources.
  [[nodiscard]] auto inputsOf(Position position) const {
    const Statement& statement = body_[position];
    return std::views::iota(statement.slot(0).size(), statement.operands.size()) |
           std::views::filter(
               [&statement](size_t index) { return statement.typeOf(statement.operands[index]) == Type::F32; });
  }

  bool hasFlushedInputs(Position position) {
    return body_[position].has(Modifier::Ftz) || std::ranges::none_of(inputsOf(position), [&](size_t index) {
             return classes().mayBe(context_.term(position, index), FloatClasses::Subnormal);
           });
  }

  // What an input is a flush of, unless that flush has been folded into something else.
  [[nodiscard]] std::optional<Term> unflushed(Position position, size_t index) const {
    const Term input = context_.term(position, index);
    const auto source = matchFlush(input);
    return source && context_.canRewrite(input.position()) ? source : std::nullopt;
  }

  // The instruction with .ftz, for use at `place`.
  Statement withFtz(Position position, Position place) {
    Statement statement = body_[position];
    if (!statement.has(Modifier::Ftz)) {
      std::string text = statement.mnemonic->text;
      text.insert(std::min({text.find(".sat"), text.find(".NaN"), text.find(".xorsign"), text.find(".f32")}), ".ftz");
      statement.mnemonic = &context_.module.mnemonics[text];
    }
    for (const size_t index : inputsOf(position)) {
      const uint8_t slot = statement.operands[index].slot;
      const auto source = unflushed(position, index);
      if (!source && place == position) continue;
      statement.operands[index] =
          source ? context_.rewriter.use(*source, place) : context_.rewriter.use(position, index, place);
      statement.operands[index].slot = slot;
      statement.operands[index].braced = false;
    }
    return statement;
  }

  void foldResult(Position flush, const Term& source) {
    Rewriter& rewriter = context_.rewriter;
    const bool isNeeded =
        classes().mayBe(source, FloatClasses::Subnormal | (body_[flush].is(Opcode::Cvt) ? FloatClasses::OtherNan : 0));
    if (!context_.canRewrite(flush)) {
      return context_.remark(false, flush, "flush not folded: ptxas might then fuse another multiply and add");
    }
    if (!isNeeded) {
      rewriter.recompute(flush, "mov.b32", {rewriter.use(source, flush)});
      return context_.count("float.flushes-dropped");
    }
    if (source.definition() == nullptr) return;
    const Statement& operation = *source.definition();
    if (isOneOf(operation, {Opcode::Mul, Opcode::Fma})) {
      return context_.remark(false, flush,
                             "flush not folded: .ftz would also flush a product that rounds up to a normal number");
    }
    // Flushing keeps the order of numbers, so min and max may flush their inputs too.
    const bool isOrdering = isOneOf(operation, {Opcode::Min, Opcode::Max});
    if ((!isOrdering && !isOneOf(operation, {Opcode::Add, Opcode::Sub})) || !context_.canRewrite(source.position()))
      return;
    if (!isOrdering && !hasFlushedInputs(source.position())) {
      return context_.remark(false, flush, "flush not folded: an input of the sum may be subnormal");
    }
    Statement folded = withFtz(source.position(), flush);
    const ir::Operand result = rewriter.temporary(32);
    folded.operands[0].id = result.id;
    rewriter.insertBefore(flush, std::move(folded));
    rewriter.recompute(flush, "mov.b32", {result});
    context_.count("float.flushes");
    context_.remark(true, flush, "flush folded into .ftz");
  }

  // For an instruction whose result needs no flush of its own, or has one already.
  void foldInputs(Position position) {
    const Statement& statement = body_[position];
    if (!statement.has(Modifier::Ftz) && !isOneOf(statement, {Opcode::Min, Opcode::Max, Opcode::Setp})) return;
    const bool hasFlush =
        std::ranges::any_of(inputsOf(position), [&](size_t index) { return unflushed(position, index).has_value(); });
    if (!hasFlush || !hasFlushedInputs(position) || !context_.canRewrite(position)) return;
    context_.rewriter.replace(position, withFtz(position, position));
    context_.count("float.flushes");
    context_.remark(true, position, "flushed inputs folded into .ftz");
  }

  PassContext& context_;
  const std::vector<Statement>& body_;
  std::optional<FloatClasses> classes_;
};

}  // namespace

void foldFlushes(PassContext& context) {
  if (std::ranges::any_of(context.function.body, mayTestForSubnormal)) FlushFolding(context).run();
}

}  // namespace ptxopt::passes
