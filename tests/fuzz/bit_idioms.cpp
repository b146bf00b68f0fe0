// Bytes, halves and rotations, spelled with shifts and masks.
#include <spdlog/fmt/fmt.h>

#include "tests/fuzz/generator.h"

namespace ptxopt::tests {
namespace {

using std::to_string;

class Bits {
 public:
  explicit Bits(ProgramBuilder& builder) : builder_(builder), random_(builder.random) {}

  void addIdiom() {
    const uint64_t choice = random_.below(9);
    if (choice < 3) return builder_.observe(Kind::B64, choice == 0 ? rotation() : halves());
    builder_.observe(Kind::B32, (this->*random_.pick({&Bits::shuffle, &Bits::shuffle, &Bits::byteSum,
                                                      &Bits::clampedPack, &Bits::conversions}))());
  }

 private:
  Name word(const std::string& mnemonic, const Names& sources) {
    return builder_.compute(Kind::B32, mnemonic, sources);
  }
  Name wide(const std::string& mnemonic, const Names& sources) {
    return builder_.compute(Kind::B64, mnemonic, sources);
  }

  Name byteOf(const Name& source, uint64_t index, bool isSigned) {
    const Name position = to_string(8 * index);
    switch (random_.below(4)) {
      case 0: return word(isSigned ? "bfe.s32" : "bfe.u32", {source, position, "8"});
      case 1: return word("prmt.b32", {source, "0", to_string(isSigned ? 0x8880 + (0x1111 * index) : 0x7770 + index)});
      case 2:
        return word(isSigned ? "shr.s32" : "shr.u32", {word("shl.b32", {source, to_string(24 - (8 * index))}), "24"});
      default: {
        const Name shifted = word("shr.u32", {source, position});
        return isSigned ? word("cvt.s32.s8", {shifted}) : word("and.b32", {shifted, "255"});
      }
    }
  }

  Name insert(const Name& packed, const Name& byte, uint64_t index) {
    if (index == 0) return byte;
    if (random_.oneIn(6)) return word("bfi.b32", {byte, packed, to_string(8 * index), "8"});
    const char* join = random_.pick({"or.b32", "or.b32", "or.b32", "add.s32", "xor.b32"});
    return word(join, {packed, word("shl.b32", {byte, to_string(8 * index)})});
  }

  Name shuffle() {
    const Names sources{builder_.value(Kind::B32), builder_.value(Kind::B32), builder_.value(Kind::B32)};
    const uint64_t sourceCount = random_.between(1, 3);
    Name packed;
    for (uint64_t index = 0; index < 4; ++index) {
      const Name& source = sources[random_.below(sourceCount)];
      const uint64_t place = random_.below(4);
      packed = insert(packed, byteOf(source, place, random_.oneIn(10)), index);
    }
    return packed;
  }

  // A dot product, or a sum of distances.
  Name byteSum() {
    const Names sources{builder_.value(Kind::B32), builder_.value(Kind::B32)};
    const std::array signs{random_.oneIn(2), random_.oneIn(2)};
    const bool isDot = random_.oneIn(2);
    Name total = builder_.operand(32);
    for (uint64_t index = random_.oneIn(8) ? 1 : 0; index < 4; ++index) {
      const Name a = byteOf(sources[0], index, signs[0] != random_.oneIn(20));
      const Name b = byteOf(sources[1], random_.oneIn(20) ? 0 : index, signs.at(isDot ? 1 : 0));
      if (random_.oneIn(2)) {
        total = word(isDot ? "mad.lo.s32" : "sad.s32", {a, b, total});
      } else {
        total =
            word("add.s32", {total, isDot ? word("mul.lo.s32", {a, b}) : word("abs.s32", {word("sub.s32", {a, b})})});
      }
    }
    return total;
  }

  Name clampedPack() {
    const bool isSigned = random_.oneIn(2);
    Name packed;
    for (uint64_t index = 0; index < 4; ++index) {
      Name lane = word("shr.s32", {builder_.value(Kind::B32), random_.pick({"0", "16", "23"})});
      const bool lowFirst = random_.oneIn(2);
      for (const bool isLow : {lowFirst, !lowFirst}) {
        const int bound = (isLow ? 0 : 255) - (isSigned ? 128 : 0) + (random_.oneIn(30) ? 1 : 0);
        lane = word(fmt::format("{}.{}32", isLow ? "max" : "min", random_.oneIn(20) ? 'u' : 's'),
                    {lane, to_string(bound)});
      }
      packed = insert(packed, isSigned ? word("and.b32", {lane, "255"}) : lane, index);
    }
    return packed;
  }

  // Conversions between narrow types in wide registers, and moves between types.
  Name conversions() {
    Name value = builder_.value(Kind::B32);
    for (uint64_t count = random_.between(1, 4); count > 0; --count) {
      const auto type = [&] { return random_.pick({"u8", "s8", "u16", "s16", "u32", "s32"}); };
      const Names types{type(), type()};
      const Name constant = builder_.constant(32);
      switch (random_.below(5)) {
        case 0: value = word("mov.b32", {builder_.compute(Kind::F32, "mov.b32", {value})}); break;
        case 1: value = word(random_.pick({"and.b32", "or.b32", "mul.lo.s32"}), {value, constant}); break;
        case 2: value = word("cvt.u32.u64", {wide("shr.u64", {wide("cvt.s64." + types[0], {value}), "32"})}); break;
        default: value = word("cvt." + types[0] + '.' + types[1], {value});
      }
    }
    return value;
  }

  Name half(const Name& whole, bool isHigh) {
    if (!random_.oneIn(3)) {
      return word("cvt.u32.u64", {isHigh ? wide(random_.pick({"shr.u64", "shr.s64"}), {whole, "32"}) : whole});
    }
    const Names parts{builder_.declare(Kind::B32), builder_.declare(Kind::B32)};
    builder_.emit("mov.b64", {'{' + joined(parts) + '}', whole});
    return parts[isHigh ? 1 : 0];
  }

  // Halves are taken, and then joined or multiplied.
  Name halves() {
    const Name whole = builder_.value(Kind::B64);
    Names parts;
    for (const bool isHigh : {random_.oneIn(2), random_.oneIn(2)}) {
      const Name part = half(random_.oneIn(4) ? builder_.value(Kind::B64) : whole, isHigh);
      parts.push_back(random_.oneIn(3) ? word("not.b32", {part}) : part);
    }
    if (random_.oneIn(5)) return wide("mov.b64", {'{' + joined(parts) + '}'});
    for (Name& part : parts) part = wide(random_.oneIn(6) ? "cvt.s64.s32" : "cvt.u64.u32", {part});
    if (random_.oneIn(3)) return wide("mul.lo.s64", parts);
    const char* join = random_.pick({"or.b64", "add.s64", "xor.b64"});
    return wide(join, {wide("shl.b64", {parts[1], "32"}), parts[0]});
  }

  Name rotation() {
    const Name source = builder_.value(Kind::B64);
    const auto masked = [&](const Name& count) { return random_.oneIn(6) ? count : word("and.b32", {count, "63"}); };
    const Name count = masked(builder_.value(Kind::B32));
    const Name rest = masked(random_.oneIn(2) ? word("neg.s32", {count}) : word("sub.s32", {"64", count}));
    const bool left = random_.oneIn(2);
    const char* join = random_.pick({"or.b64", "or.b64", "add.s64", "xor.b64"});
    return wide(join, {wide("shl.b64", {source, left ? count : rest}), wide("shr.u64", {source, left ? rest : count})});
  }

  ProgramBuilder& builder_;
  equivalence::Random& random_;
};

}  // namespace

void addBitIdiom(ProgramBuilder& builder) { Bits(builder).addIdiom(); }

}  // namespace ptxopt::tests
