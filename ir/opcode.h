// The opcode table: what each instruction's operands are, and what else it touches.
#pragma once

#include <cstdint>
#include <string_view>

namespace ptxopt::ir {

// clang-format off
enum class Opcode : uint8_t {
  Unknown,  // Has no row. May do anything.
  Other,    // Has a row for its effect alone.
  Abs, Add, Addc, And, Bfe, Bfi, Bfind, Bra, Brev, Brx, Call, Clz, Cnot, Copysign, Cos, Cvt, Cvta, Div, Dp2a, Dp4a,
  Ex2, Exit, Fma, Ld, Ldu, Lg2, Lop3, Mad, Mad24, Madc, Max, Min, Mov, Mul, Mul24, Neg, Not, Or, Popc, Prmt, Rcp,
  Rem, Ret, Rsqrt, Sad, Selp, Set, Setp, Shf, Shl, Shr, Sin, Slct, Sqrt, St, Sub, Subc, Tanh, Testp, Trap,
  Vabsdiff4, Xor,
};
// clang-format on

enum class Effect : uint8_t {
  Pure,     // Its results depend on its operands and the carry flag alone.
  Load,     // A weak load: may be merged or deleted.
  Store,    // A weak store.
  Ordered,  // Stays where it is, and no memory access crosses it.
  Branch,   // Ends a block.
  Async,    // Ordered, and may touch its registers at any later time.
};

struct OpcodeRow {
  std::string_view name;
  Opcode opcode = Opcode::Other;
  // One letter for each operand, upper case where it is written. Those after a '?' are optional.
  //   t, s: the first and second type suffix    w: t, or twice its width under .wide
  //   u: .u32    p: .pred    a: an address    l: a label
  // Without letters, the first operand may be written and the others are read.
  std::string_view operands;
  Effect effect = Effect::Pure;
  bool readsCarry = false;
};

// The row of Opcode::Unknown if the table lacks the name.
const OpcodeRow& opcodeNamed(std::string_view name);

}  // namespace ptxopt::ir
