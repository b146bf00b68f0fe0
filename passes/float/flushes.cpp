// Folds explicit flushes of subnormal numbers into .ftz, which flushes an instruction's inputs and its result:
//   flush(flush(a) + flush(b))   =>   add.ftz a, b
// A tiny sum is exact, so it does not matter whether it is flushed before rounding or after. A tiny product is not,
// which is why mul and fma never gain .ftz.
#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <ranges>

#include "passes/float/float.h"
#include "passes/float/float_facts.h"
#include "passes/float/results.h"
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

struct Flush {
  Term result;
  Term source;
  bool isFolded = false;
};

class FlushFolding {
 public:
  explicit FlushFolding(PassContext& context) : context_(context), body_(context.function.body), facts_(context) {}

  void run() {
    using enum Opcode;
    std::vector<Term> results = findChoices(context_);
    for (Position position = 0; position < body_.size(); ++position) {
      const Statement& statement = body_[position];
      const bool mayFlush = (statement.is(And) && statement.operands[2].isRegister()) ||
                            (statement.is(Cvt) && statement.has(Modifier::Ftz));
      if (mayFlush && context_.isReachable(position)) results.push_back(context_.term(position, 0));
    }
    for (const Term& result : results) {
      if (const auto source = matchFlush(result)) {
        flushes_.emplace(result.value(), Flush{.result = result, .source = *source});
      }
    }
    if (flushes_.empty()) return;
    for (auto& [id, flush] : flushes_) foldResult(flush);
    for (Position position = 0; position < body_.size(); ++position) {
      if (isOneOf(body_[position], {Add, Sub, Mul, Fma, Min, Max, Setp}) && context_.isReachable(position)) {
        foldInputs(position);
      }
    }
  }

 private:
  // The indices of the instruction's f32 sources.
  [[nodiscard]] auto inputsOf(Position position) const {
    const Statement& statement = body_[position];
    return std::views::iota(statement.slot(0).size(), statement.operands.size()) |
           std::views::filter(
               [&statement](size_t index) { return statement.typeOf(statement.operands[index]) == Type::F32; });
  }

  bool hasFlushedInputs(Position position) {
    return body_[position].has(Modifier::Ftz) || std::ranges::none_of(inputsOf(position), [&](size_t index) {
             return facts_.classes().mayBe(context_.term(position, index), FloatClasses::Subnormal);
           });
  }

  // What an input is a flush of, unless that flush has been folded into something else.
  [[nodiscard]] std::optional<Term> unflushed(Position position, size_t index) const {
    const auto found = flushes_.find(context_.term(position, index).value());
    const bool isThere =
        found != flushes_.end() && !found->second.isFolded && canRedefine(context_, found->second.result);
    return isThere ? std::optional(found->second.source) : std::nullopt;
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

  void foldResult(Flush& flush) {
    Rewriter& rewriter = context_.rewriter;
    const Position place = placeOf(flush.result);
    if (!canRedefine(context_, flush.result)) {
      return context_.remark(false, place, "flush not folded: ptxas might then fuse another multiply and add");
    }
    const unsigned changed = FloatClasses::Subnormal | (flush.result.is(Opcode::Cvt) ? FloatClasses::OtherNan : 0);
    if (!facts_.classes().mayBe(flush.source, changed)) {
      redefine(context_, flush.result, "mov.b32", {rewriter.use(flush.source, place)});
      context_.count("float.flushes-dropped");
    } else if (canFlushItself(flush.source, place)) {
      Statement folded = withFtz(flush.source.position(), place);
      const ir::Operand result = rewriter.temporary(32);
      folded.operands[0].id = result.id;
      rewriter.insertBefore(place, std::move(folded));
      redefine(context_, flush.result, "mov.b32", {result});
      context_.count("float.flushes");
      context_.remark(true, place, "flush folded into .ftz");
    } else {
      return;
    }
    flush.isFolded = true;
  }

  // Whether the term's instruction gives the flushed result if it gains .ftz.
  bool canFlushItself(const Term& term, Position place) {
    if (term.definition() == nullptr || !context_.canRewrite(term.position())) return false;
    const Statement& operation = *term.definition();
    // Flushing keeps the order of numbers, so min and max may flush their inputs too.
    if (isOneOf(operation, {Opcode::Min, Opcode::Max})) return true;
    if (isOneOf(operation, {Opcode::Add, Opcode::Sub})) {
      if (hasFlushedInputs(term.position())) return true;
      context_.remark(false, place, "flush not folded: an input of the sum may be subnormal");
    } else if (isOneOf(operation, {Opcode::Mul, Opcode::Fma})) {
      context_.remark(false, place,
                      "flush not folded: .ftz would also flush a product that rounds up to a normal number");
    }
    return false;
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
  FloatFacts facts_;
  std::map<ir::ValueId, Flush> flushes_;
};

}  // namespace

void foldFlushes(PassContext& context) {
  if (!context.target().supports(ir::gates::kSubnormals)) return;
  if (std::ranges::any_of(context.function.body, mayTestForSubnormal)) FlushFolding(context).run();
}

}  // namespace ptxopt::passes
