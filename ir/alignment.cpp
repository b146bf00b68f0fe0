#include "ir/alignment.h"

#include <algorithm>

namespace ptxopt::ir {
namespace {

constexpr unsigned kDeepestMerge = 16;
constexpr unsigned kDeepestRoot = 4;

unsigned bitsOf(unsigned modulus) { return static_cast<unsigned>(std::countr_zero(modulus)); }

bool mayNotReturn(const Statement& statement) {
  return statement.isCall() || (statement.isInstruction() && statement.mnemonic->opcode == Opcode::Unknown);
}

// What is scaled, or has 32 bits, is an index. Within the window of shared or local memory, so is all the rest.
bool mayBeRoot(const Summand& summand, const Addresses& addresses) {
  const Atom& atom = addresses[summand.atom];
  if (summand.factor != 1) return false;
  if (atom.kind == Atom::Kind::Window) return atom.space != Space::Global;
  return atom.kind != Atom::Kind::Extended && atom.kind != Atom::Kind::Special && atom.max > UINT32_MAX;
}

}  // namespace

Alignment::Alignment(const Function& function, Analyses& analyses, Addresses& addresses, Assumptions assumptions)
    : function_(function), analyses_(analyses), addresses_(addresses), assumptions_(assumptions) {
  if (assumptions.ofPointerParameters > 1 && function.isKernel) findPointerParameters();
}

// A .u64 parameter may be an offset, so it takes some sign that it is a pointer.
void Alignment::findPointerParameters() {
  for (const Variable* parameter : function_.parameters) {
    if (parameter->pointeeAlignment != 0) pointerParameters_.insert(parameter);
  }
  for (Position position = 0; position < function_.body.size(); ++position) {
    if (!analyses_.flow()[analyses_.flow().blockOf(position)].isReachable()) continue;
    const auto root = soleRootAt(position);
    if (root && addresses_[*root].kind == Atom::Kind::Parameter) pointerParameters_.insert(addresses_[*root].variable);
  }
  pointerParameters_.erase(nullptr);
}

// The pointer in the statement's global or generic address, if only one of its parts can be that.
std::optional<AtomId> Alignment::soleRootAt(Position position) {
  const Statement& statement = function_.body[position];
  if (statement.is(Opcode::Cvta) && statement.has(Modifier::To) && statement.mnemonic->space == Space::Global) {
    const LinearForm form = addresses_.formOf(position, 1);
    const bool isDirect = form.summands.size() == 1 && form.constant == 0 && mayBeRoot(form.summands[0], addresses_);
    return isDirect ? std::optional(form.summands[0].atom) : std::nullopt;
  }
  if (!Access::isOne(statement)) return std::nullopt;
  const Space space = statement.mnemonic->space;
  if (space != Space::Global && space != Space::Generic) return std::nullopt;
  std::set<AtomId> roots;
  collectRoots(addresses_.accessAt(position).address, 0, roots);
  return roots.size() == 1 && !roots.contains(kNone) ? std::optional(*roots.begin()) : std::nullopt;
}

// The summands that could be the pointer among an address's parts, and kNone if its constant could.
void Alignment::collectRoots(const LinearForm& form, unsigned depth, std::set<AtomId>& roots) {
  const Values& values = analyses_.values();
  if (form.constant > int64_t{UINT32_MAX}) roots.insert(kNone);
  for (const Summand& summand : form.summands) {
    if (!mayBeRoot(summand, addresses_)) continue;
    const Atom& atom = addresses_[summand.atom];
    const bool isPhi =
        atom.kind == Atom::Kind::Value && atom.value != kNone && values[atom.value].kind == Value::Kind::Phi;
    if (!isPhi || depth == kDeepestRoot) {
      roots.insert(summand.atom);
      continue;
    }
    // A loop's pointer has the root that it starts with.
    for (const ValueId input : values.incoming(atom.value)) {
      if (input < atom.value) collectRoots(addresses_.formOf(input), depth + 1, roots);
    }
  }
}

Residue Alignment::residueOf(const LinearForm& address, Position position, unsigned least, unsigned most) {
  const ControlFlow& flow = analyses_.flow();
  const auto orderOf = [&](Position at) { return std::pair(flow[flow.blockOf(at)].enter, at); };
  for (unsigned modulus = most; modulus >= std::max(least, 2U); modulus /= 2) {
    const LinearForm form = reduce(address, modulus);
    const auto residue = [&](int64_t remainder) {
      return Residue{.modulus = modulus, .remainder = static_cast<unsigned>(remainder) & (modulus - 1)};
    };
    if (form.summands.empty()) return residue(form.constant);
    const EvidenceBySummands& all = evidence(modulus);
    const auto found = all.find(form.summands);
    if (found == all.end()) continue;
    // None of them dominates another, so only the last one before the position can dominate that.
    const auto next = std::ranges::upper_bound(found->second, orderOf(position), {},
                                               [&](const Evidence& at) { return orderOf(at.from); });
    if (next == found->second.begin()) continue;
    const Evidence& last = *std::prev(next);
    if (flow.dominates(flow.blockOf(last.from), flow.blockOf(position))) return residue(form.constant - last.constant);
  }
  return {};
}

// The windows of the spaces are aligned, so this holds between a generic address and any other too.
bool Alignment::separates(const Access& a, const Access& b, unsigned most) {
  const unsigned least = std::bit_ceil(a.size + b.size);
  const Residue first = residueOf(a.address, a.position, least, most);
  const Residue second = residueOf(b.address, b.position, least, first.modulus);
  const unsigned distance = (second.remainder - first.remainder) % second.modulus;
  return distance >= a.size && distance + b.size <= second.modulus;
}

// A misaligned access is undefined, so one that has run, or is sure to, is aligned.
const Alignment::EvidenceBySummands& Alignment::evidence(unsigned modulus) {
  const auto [entry, isNew] = evidence_.try_emplace(modulus);
  if (!isNew) return entry->second;
  const ControlFlow& flow = analyses_.flow();
  for (const BlockId block : flow.preorder()) {
    Position from = flow[block].begin;
    for (Position position = from; position < flow[block].end; ++position) {
      const Statement& statement = function_.body[position];
      if (mayNotReturn(statement)) from = position + 1;
      if (!Access::isOne(statement) || statement.isGuarded() || Access::sizeOf(statement) < modulus ||
          statement.mnemonic->space == Space::Param) {
        continue;
      }
      const LinearForm form = reduce(addresses_.accessAt(position).address, modulus);
      std::vector<Evidence>& known = entry->second[form.summands];
      if (known.empty() || !flow.dominates(flow.blockOf(known.back().from), block)) {
        known.push_back({.from = from, .constant = form.constant});
      }
    }
  }
  return entry->second;
}

LinearForm Alignment::reduce(const LinearForm& form, unsigned modulus) {
  const unsigned bits = bitsOf(modulus);
  LinearForm sum{.constant = signExtend(static_cast<uint64_t>(form.constant), bits)};
  for (const auto& [atom, factor] : form.summands) {
    const auto factorBits = static_cast<unsigned>(std::countr_zero(static_cast<uint64_t>(factor)));
    if (factorBits >= bits) continue;
    const auto next = sum.plus(reduce(atom, modulus >> factorBits), factor, bits);
    if (!next) return form;
    sum = *next;
  }
  return sum;
}

LinearForm Alignment::reduce(AtomId id, unsigned modulus) {
  const Atom& atom = addresses_[id];
  if (atom.trailingZeros >= bitsOf(modulus)) return {};
  if (atom.kind == Atom::Kind::Extended) return reduce(atom.inner, modulus);
  if (atom.kind == Atom::Kind::Parameter && modulus <= assumptions_.ofPointerParameters &&
      pointerParameters_.contains(atom.variable)) {
    return {};
  }
  if (atom.kind == Atom::Kind::Address && atom.variable->space == Space::Shared &&
      modulus <= assumptions_.ofSharedVariables) {
    return {};
  }
  LinearForm itself{.summands = {{.atom = id, .factor = 1}}};
  if (atom.kind != Atom::Kind::Value || atom.value == kNone || depth_ == kDeepestMerge) return itself;
  // While its inputs are examined, a phi stands for itself.
  const auto [found, isNew] = reduced_.try_emplace({id, modulus}, itself);
  if (!isNew) return found->second;
  ++depth_;
  const auto merged = reduceMerge(id, modulus);
  --depth_;
  return merged ? reduced_[{id, modulus}] = *merged : itself;
}

// What all inputs of a phi or selp are equal to. An input that is equal to the phi itself adds nothing.
std::optional<LinearForm> Alignment::reduceMerge(AtomId id, unsigned modulus) {
  const Values& values = analyses_.values();
  const ValueId value = addresses_[id].value;
  std::vector<LinearForm> inputs;
  if (values[value].kind == Value::Kind::Phi) {
    for (const ValueId input : values.incoming(value)) inputs.push_back(addresses_.formOf(input));
  } else if (const Statement* select = values.definition(value); select != nullptr && select->is(Opcode::Selp)) {
    inputs = {addresses_.formOf(values[value].position, 1), addresses_.formOf(values[value].position, 2)};
  }
  std::optional<LinearForm> common;
  for (const LinearForm& input : inputs) {
    const LinearForm form = reduce(input, modulus);
    if (form.factorOf(id) != 0) {
      const bool isItself = form.summands.size() == 1 && form.constant == 0 && (form.factorOf(id) - 1) % modulus == 0;
      if (isItself) continue;
      return std::nullopt;
    }
    if (common && *common != form) return std::nullopt;
    common = form;
  }
  return common;
}

}  // namespace ptxopt::ir
