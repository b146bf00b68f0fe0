#include "ir/mnemonic.h"

#include <array>
#include <cctype>
#include <ranges>

#include "ir/spelling.h"

namespace ptxopt::ir {
namespace {

constexpr auto kModifierNames = std::to_array<std::string_view>(
    {"lo",     "hi",         "wide",   "cc",        "sat",      "ftz",     "approx",  "full",     "relu",
     "NaN",    "xorsign",    "abs",    "l",         "r",        "wrap",    "clamp",   "shiftamt", "to",
     "uni",    "nc",         "pack",   "add",       "and",      "or",      "xor",     "finite",   "infinite",
     "number", "notanumber", "normal", "subnormal", "volatile", "relaxed", "acquire", "release",  "mmio"});
constexpr auto kComparisonNames = std::to_array<std::string_view>(
    {"", "eq", "ne", "lt", "le", "gt", "ge", "equ", "neu", "ltu", "leu", "gtu", "geu", "num", "nan"});
constexpr auto kUnsignedComparisonNames = std::to_array<std::string_view>({"", "", "", "lo", "ls", "hi", "hs"});
constexpr auto kRoundingNames =
    std::to_array<std::string_view>({"", "rn", "rz", "rm", "rp", "rni", "rzi", "rmi", "rpi"});
constexpr auto kHints =
    std::to_array<std::string_view>({"weak", "ca", "cg", "cs", "lu", "cv", "wb", "wt", "cta", "cluster", "gpu", "sys"});

bool isHint(std::string_view word) {
  return word.starts_with("L1::") || word.starts_with("L2::") || std::ranges::find(kHints, word) != kHints.end();
}

// Drops a suffix that names the default part of a space. `shared::cluster` is another window and keeps its own.
std::string_view withoutDefaultSubspace(std::string_view word) {
  const bool isDefault = word == "shared::cta" || word == "param::entry" || word == "param::func";
  return isDefault ? word.substr(0, word.find(':')) : word;
}

template <typename Field>
bool assign(Field& field, std::optional<Field> value) {
  if (value) field = *value;
  return value.has_value();
}

// Returns false for a modifier that is not known.
bool decodeModifier(Mnemonic& mnemonic, std::string_view word) {
  if (const auto type = typeNamed(word)) {
    if (mnemonic.type == Type::None) {
      mnemonic.type = *type;
    } else if (mnemonic.sourceType == Type::None) {
      mnemonic.sourceType = *type;
    } else if (mnemonic.opcode == Opcode::Vabsdiff4) {
      return *type == mnemonic.sourceType;
    }
    return true;
  }
  if (word == "v2" || word == "v4" || word == "v8") {
    mnemonic.vectorLength = static_cast<uint8_t>(word[1] - '0');
    return mnemonic.opcode != Opcode::Mov;
  }
  if (mnemonic.opcode == Opcode::Setp || mnemonic.opcode == Opcode::Set) {
    if (assign(mnemonic.comparison, enumeratorNamed<Comparison>(kComparisonNames, word)) ||
        assign(mnemonic.comparison, enumeratorNamed<Comparison>(kUnsignedComparisonNames, word))) {
      return true;
    }
  }
  if (assign(mnemonic.space, spaceNamed(withoutDefaultSubspace(word)))) return true;
  if (assign(mnemonic.rounding, enumeratorNamed<Rounding>(kRoundingNames, word))) return true;
  const auto modifier = isHint(word) ? Modifier::Hint : enumeratorNamed<Modifier>(kModifierNames, word);
  if (modifier) mnemonic.modifiers |= uint64_t{1} << static_cast<int>(*modifier);
  return modifier.has_value();
}

bool isStrongAccess(const Mnemonic& mnemonic) {
  using enum Modifier;
  return std::ranges::any_of(std::array{Volatile, Relaxed, Acquire, Release, Mmio},
                             [&](Modifier modifier) { return mnemonic.has(modifier); });
}

// Rules out forms that mean something else than the row says, such as add.f32.f16 and lop3.or.
bool fitsRow(const Mnemonic& mnemonic) {
  if (mnemonic.effect == Effect::Branch) return true;
  const bool takesTwoTypes = mnemonic.slots.find('s') != std::string::npos || mnemonic.slots == "Uuuu";
  if (mnemonic.type == Type::None || takesTwoTypes != (mnemonic.sourceType != Type::None)) return false;
  return mnemonic.opcode != Opcode::Lop3 || mnemonic.modifiers == 0;
}

Type typeOfSlot(const Mnemonic& mnemonic, size_t slot) {
  // cvt.pack names the type of one packed element, not that of its result.
  if (slot == 0 && mnemonic.has(Modifier::Pack)) return Type::U32;
  switch (std::tolower(mnemonic.slots[slot])) {
    case 't': return mnemonic.type;
    case 's': return mnemonic.sourceType;
    case 'w': return mnemonic.has(Modifier::Wide) ? widened(mnemonic.type) : mnemonic.type;
    case 'u': return Type::U32;
    case 'p': return Type::Pred;
    default: return Type::None;
  }
}

}  // namespace

Mnemonic::Mnemonic(std::string_view spelling) : text(spelling) {
  const OpcodeRow& row = opcodeNamed(spelling.substr(0, spelling.find('.')));
  opcode = row.opcode;
  effect = row.effect;
  readsCarry = row.readsCarry;
  slots = row.operands;
  requiredSlots = static_cast<uint8_t>(std::min(slots.find('?'), slots.size()));
  std::erase(slots, '?');

  understood = !row.operands.empty();
  for (const auto word : spelling | std::views::split('.') | std::views::drop(1)) {
    understood &= decodeModifier(*this, std::string_view(word.begin(), word.end()));
  }
  understood = understood && fitsRow(*this);
  for (size_t slot = 0; slot < slots.size(); ++slot) slotTypes.at(slot) = typeOfSlot(*this, slot);
  writesCarry = has(Modifier::Cc) || opcode == Opcode::Unknown;
  if (effect < Effect::Ordered && (!understood || isStrongAccess(*this))) effect = Effect::Ordered;
}

const Mnemonic& MnemonicTable::operator[](std::string_view spelling) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = bySpelling_.find(spelling); found != bySpelling_.end()) return *found->second;
  const Mnemonic& mnemonic = mnemonics_.emplace_back(spelling);
  bySpelling_.emplace(mnemonic.text, &mnemonic);
  return mnemonic;
}

}  // namespace ptxopt::ir
