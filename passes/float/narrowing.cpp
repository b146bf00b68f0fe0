// cvt.f32.f16 x, a;  cvt.f32.f16 y, b;  add.f32 z, x, y;  cvt.rn.f16.f32 d, z   =>   add.rn.f16 d, a, b
// Rounding one sum or product twice is harmless, since f32 has at least two bits more than twice the precision of
// f16 or bf16. The result always has .rn, so that ptxas cannot fuse it.
#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "ir/bytes.h"
#include "ir/evaluator.h"
#include "passes/bits/words.h"
#include "passes/float/float.h"

namespace ptxopt::passes {
namespace {

using ir::Opcode;
using ir::Operand;
using ir::Position;
using ir::Statement;
using ir::Type;

constexpr uint64_t kBfloatOne = 0x3f80;
constexpr uint64_t kBfloatMinusOne = 0xbf80;
constexpr uint64_t kBfloatMinusZero = 0x8000;

// The type of each half of the result, for a plain conversion from f32 to 16 bits or a pair of them; otherwise None.
Type narrowTypeOf(const Statement& statement) {
  if (!statement.is(Opcode::Cvt)) return Type::None;
  const ir::Mnemonic& mnemonic = *statement.mnemonic;
  if (mnemonic.sourceType != Type::F32 || mnemonic.rounding != ir::Rounding::Rn || mnemonic.modifiers != 0) {
    return Type::None;
  }
  if (mnemonic.type == Type::F16 || mnemonic.type == Type::F16x2) return Type::F16;
  return mnemonic.type == Type::BF16 || mnemonic.type == Type::BF16x2 ? Type::BF16 : Type::None;
}

// A 16-bit float: a constant, or the two bytes of a value that begin with `low`.
struct Half {
  ir::Byte low;
  uint64_t constant = 0;
};

struct Operation {
  std::string_view name;  // add, sub or mul
  Half a;
  Half b;
};

class Narrowing {
 public:
  explicit Narrowing(PassContext& context)
      : context_(context), bytes_(context.function, context.analyses, ir::Bytes::Reach::Function) {}

  void visit(Position position, Type type) {
    const Statement& conversion = context_.function.body[position];
    std::vector<Operation> operations;
    for (size_t index = conversion.operands.size() - 1; index > 0; --index) {
      const auto operation = matchOperation(context_.term(position, index), type);
      if (!operation) return;
      operations.push_back(*operation);
    }
    if (!context_.canRewrite(position) || context_.term(position, 0).width() != 16 * operations.size()) return;
    if (!context_.target().supports(type == Type::F16 ? ir::gates::kHalfArithmetic : ir::gates::kBfloatFma)) {
      return context_.remark(false, position,
                             fmt::format("the module's .target has no {} arithmetic", ir::nameOf(type)));
    }
    std::vector<Operand> results;
    results.reserve(operations.size());
    for (const Operation& operation : operations) results.push_back(emit(position, operation, type));
    context_.rewriter.recompute(position, results.size() == 1 ? "mov.b16" : "mov.b32", {ir::Slot::vector(results)});
    context_.count("float.narrowed", results.size());
    context_.remark(true, position, fmt::format("f32 arithmetic between conversions made {}", ir::nameOf(type)));
  }

 private:
  std::optional<Operation> matchOperation(const Term& term, Type type) {
    const bool isArithmetic =
        term.is(Opcode::Add, Type::F32) || term.is(Opcode::Sub, Type::F32) || term.is(Opcode::Mul, Type::F32);
    if (!isArithmetic || term.mnemonic().modifiers != 0 || term.mnemonic().rounding > ir::Rounding::Rn ||
        !term.hasOneUse() || !context_.canRewrite(term.position())) {
      return std::nullopt;
    }
    const auto a = matchWidened(term[0], type);
    const auto b = matchWidened(term[1], type);
    return a && b
               ? std::optional(Operation{.name = std::string_view(term.mnemonic().text).substr(0, 3), .a = *a, .b = *b})
               : std::nullopt;
  }

  static std::optional<Half> halfAt(const std::optional<ir::ByteMap>& map, size_t first) {
    if (!map) return std::nullopt;
    const ir::Byte low = map->at(first);
    const ir::Byte high = map->at(first + 1);
    if (low.isConstant() && high.isConstant()) return Half{.constant = low.index + (uint64_t{high.index} << 8)};
    const bool isWhole = !low.isConstant() && !low.isSign && low.index % 2 == 0 &&
                         high == ir::Byte{.value = low.value, .index = static_cast<uint8_t>(low.index + 1)};
    return isWhole ? std::optional(Half{.low = low}) : std::nullopt;
  }

  // The 16-bit float that the f32 is equal to.
  std::optional<Half> matchWidened(const Term& term, Type type) {
    if (term.is(Opcode::Cvt, Type::F32) && term.mnemonic().sourceType == type && term.mnemonic().modifiers == 0) {
      // Only the register itself is sure to be whole, if it was put together from bytes.
      const auto half = halfAt(bytes_.operand(term.position(), 1), 0);
      const ir::ValueId source = term[0].value();
      return half || source == ir::kNone || source == ir::Values::kUndefined ? half : Half{.low = {.value = source}};
    }
    if (const auto bits = term.constant(); bits && type == Type::F16) {
      const auto convert = [&](std::string_view mnemonic, uint64_t source) {
        return ir::evaluate(context_.module.mnemonics[mnemonic], {&source, 1}).value_or(ir::Evaluation{}).value;
      };
      const uint64_t narrow = convert("cvt.rn.f16.f32", *bits);
      return convert("cvt.f32.f16", narrow) == bits ? std::optional(Half{.constant = narrow}) : std::nullopt;
    }
    // A bf16 is the upper half of its f32.
    const auto map = type == Type::BF16 ? bytes_.operand(term.reader(), term.operandIndex()) : std::nullopt;
    return map && map->at(0).isZero() && map->at(1).isZero() ? halfAt(map, 2) : std::nullopt;
  }

  // These instructions take no immediates.
  Operand use(const Half& half, Position position) {
    Rewriter& rewriter = context_.rewriter;
    if (half.low.isConstant()) return rewriter.compute(position, "mov.b16", {Operand::immediate(half.constant)});
    if (bytes_.sizeOf(half.low.value) == 2) return rewriter.use(half.low.value, position);
    const Operand word =
        useWord(rewriter, context_.function, {.value = half.low.value, .index = half.low.index / 4U}, position);
    return rewriter.split(position, word, 32).at(half.low.index % 4 / 2);
  }

  Operand emit(Position position, const Operation& operation, Type type) {
    Rewriter& rewriter = context_.rewriter;
    const Operand a = use(operation.a, position);
    const Operand b = use(operation.b, position);
    if (type == Type::F16 || context_.target().supports(ir::gates::kBfloatArithmetic)) {
      return rewriter.compute(position, fmt::format("{}.rn.{}", operation.name, ir::nameOf(type)), {a, b});
    }
    // Before sm_90 there is only fma. Adding -0 and multiplying by 1 or -1 are exact.
    const auto constant = [&](uint64_t bits) { return use({.constant = bits}, position); };
    if (operation.name == "mul") return rewriter.compute(position, "fma.rn.bf16", {a, b, constant(kBfloatMinusZero)});
    return rewriter.compute(position, "fma.rn.bf16",
                            {b, constant(operation.name == "add" ? kBfloatOne : kBfloatMinusOne), a});
  }

  PassContext& context_;
  ir::Bytes bytes_;
};

}  // namespace

void narrowArithmetic(PassContext& context) {
  Narrowing narrowing(context);
  for (Position position = 0; position < context.function.body.size(); ++position) {
    const Type type = narrowTypeOf(context.function.body[position]);
    if (type != Type::None && context.isReachable(position)) narrowing.visit(position, type);
  }
}

}  // namespace ptxopt::passes
