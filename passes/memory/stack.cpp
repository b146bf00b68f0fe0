// Replaces loads from a local variable whose address does not escape, where what they read is at hand elsewhere:
// in the kernel's parameters, or in registers. Stores that nothing reads any more are deleted.
#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "ir/addresses.h"
#include "ir/bytes.h"
#include "passes/bits/words.h"
#include "passes/memory/memory.h"
#include "passes/memory/pieces.h"
#include "passes/memory/rebase.h"

namespace ptxopt::passes {
namespace {

using ir::Access;
using ir::Operand;
using ir::Position;
using ir::Statement;

// The size of a variable times the number of its accesses, above which it is left alone.
constexpr uint64_t kMostWork = uint64_t{1} << 22;
// What one prmt chooses from.
constexpr int64_t kLargestTable = 8;

// An access and the bytes of the variable that it may touch.
struct Use {
  Position position;
  ir::LinearForm offset;
  int64_t begin;
  int64_t end;
  bool isBounded = false;  // If not, it is taken to stay within the variable.
};

// Byte i of the variable is byte i + shift of the parameter.
struct Mirror {
  bool operator==(const Mirror&) const = default;

  ir::SymbolId parameter = ir::kNone;
  int64_t shift = 0;
};

// What the function's stores put in one byte of the variable.
struct Content {
  unsigned stores = 0;
  const Use* lastStore = nullptr;
  std::optional<Mirror> mirror;  // If all of them copy it from the same place.
};

class StackForwarding {
 public:
  explicit StackForwarding(PassContext& context)
      : context_(context),
        body_(context.function.body),
        pointers_(context.module, context.function, context.analyses),
        addresses_(context.function, context.analyses),
        bytes_(context.function, context.analyses, ir::Bytes::Reach::Function),
        offsets_(context, pointers_, Rebaser::Start::Zero) {}

  void run() {
    std::map<const ir::Variable*, std::vector<Position>> accesses;
    for (Position position = 0; position < body_.size(); ++position) {
      if (!Access::isOne(body_[position]) || !context_.isReachable(position)) continue;
      accesses[pointers_.operand(position, Access::addressIndex(body_[position])).variable].push_back(position);
    }
    for (const ir::Variable* variable : context_.function.variables) {
      const std::vector<Position>& positions = accesses[variable];
      if (variable->space != ir::Space::Local || variable->size == 0 || positions.empty() ||
          pointers_.escapes(variable)) {
        continue;
      }
      if (variable->size > kMostWork / positions.size()) continue;
      if (std::ranges::all_of(positions, [&](Position at) { return context_.canRewrite(at); })) {
        forward(*variable, positions);
      }
    }
  }

 private:
  // The form without the address of a variable, if it has that once.
  [[nodiscard]] std::optional<ir::LinearForm> offsetWithin(ir::LinearForm form, const ir::Variable* variable) const {
    const auto found = std::ranges::find_if(form.summands, [&](const ir::Summand& at) {
      return addresses_[at.atom].kind == ir::Atom::Kind::Address && addresses_[at.atom].variable == variable;
    });
    if (found == form.summands.end() || found->factor != 1) return std::nullopt;
    form.summands.erase(found);
    return form;
  }

  Use useAt(Position position, const ir::Variable& variable) {
    const Access access = addresses_.accessAt(position);
    const auto size = static_cast<int64_t>(variable.size);
    const auto offset = offsetWithin(access.address, &variable);
    Use use{.position = position, .offset = offset.value_or(access.address), .begin = 0, .end = size};
    // A larger sum could wrap, as local addresses have 32 bits.
    if (const auto largest = offset ? addresses_.largestSum(*offset) : std::nullopt; largest && *largest <= INT32_MAX) {
      use.isBounded = true;
      use.begin = std::clamp<int64_t>(access.begin(), 0, size);
      use.end = std::clamp<int64_t>(access.end() + static_cast<int64_t>(*largest), use.begin, size);
    }
    return use;
  }

  void forward(const ir::Variable& variable, const std::vector<Position>& positions) {
    std::vector<Use> loads;
    std::vector<Use> stores;
    for (const Position position : positions) {
      (body_[position].is(ir::Opcode::St) ? stores : loads).push_back(useAt(position, variable));
    }
    std::vector<Content> contents(variable.size);
    for (const Use& store : stores) {
      const std::optional<Mirror> mirror = findMirror(store);
      for (Content& content : bytesOf(contents, store)) {
        content.mirror = content.stores == 0 || content.mirror == mirror ? mirror : std::nullopt;
        content.lastStore = &store;
        ++content.stores;
      }
    }

    std::vector<uint8_t> isRead(variable.size);
    for (const Use& load : loads) {
      if (readParameter(variable, load, bytesOf(contents, load)) || readRegisters(load, bytesOf(contents, load))) {
        continue;
      }
      std::ranges::fill(bytesOf(isRead, load), 1);
    }
    for (const Use& store : stores) {
      if (std::ranges::count(bytesOf(isRead, store), 1) > 0 || store.begin == store.end) continue;
      context_.rewriter.erase(store.position);
      context_.count("memory.dead-stores");
    }
  }

  template <typename Element>
  static std::span<Element> bytesOf(std::vector<Element>& all, const Use& use) {
    return std::span(all).subspan(static_cast<size_t>(use.begin), static_cast<size_t>(use.end - use.begin));
  }

  // Where in a parameter a byte was loaded from, relative to the offset that it is stored at.
  std::optional<Mirror> findMirror(const ir::Byte& byte, const ir::LinearForm& storedAt) {
    const ir::Values& values = context_.analyses.values();
    const Statement* load = byte.isConstant() || byte.isSign ? nullptr : values.definition(byte.value);
    if (load == nullptr || !load->is(ir::Opcode::Ld) || load->mnemonic->space != ir::Space::Param) return std::nullopt;
    const int64_t size = ir::bitWidth(load->type()) / 8;
    const auto distance = addresses_.accessAt(values[byte.value].position).address.plus(storedAt, -1);
    if (byte.index >= size || !distance || distance->summands.size() != 1) return std::nullopt;
    const ir::Variable* parameter = addresses_[distance->summands[0].atom].variable;
    if (!offsetWithin(*distance, parameter) || !context_.function.isParameter(*parameter)) return std::nullopt;
    const auto symbol = std::ranges::find(context_.function.symbols, parameter, &ir::Symbol::variable);
    return Mirror{.parameter = static_cast<ir::SymbolId>(symbol - context_.function.symbols.begin()),
                  .shift = distance->constant + (values[byte.value].operand * size) + byte.index};
  }

  std::optional<Mirror> findMirror(const Use& store) {
    if (!context_.function.isKernel) return std::nullopt;
    std::vector<Piece> pieces;
    appendPieces(context_.function, store.position, 0, pieces);
    std::optional<Mirror> common;
    for (const Piece& piece : pieces) {
      const auto map = bytes_.operand(piece.position, piece.operand);
      if (!map) return std::nullopt;
      for (unsigned index = 0; index < piece.size; ++index) {
        auto mirror = findMirror(map->at(index), store.offset);
        if (!mirror) return std::nullopt;
        mirror->shift -= piece.offset + index;
        if (common && common != mirror) return std::nullopt;
        common = mirror;
      }
    }
    return common;
  }

  // ld.param.b8 t, [p+i];  st.local.b8 [d+i], t;  ...  ld.local.b32 x, [d+j]   =>   ld.param.b32 x, [p+j]
  // No order needs proof: the bytes hold the parameter's, or nothing defined.
  bool readParameter(const ir::Variable& variable, const Use& load, std::span<const Content> contents) {
    const auto written = std::ranges::find_if(contents, [](const Content& content) { return content.stores > 0; });
    const std::optional<Mirror> first = written == contents.end() ? std::nullopt : written->mirror;
    if (!first || (!load.offset.summands.empty() && !body_[load.position].operands.back().isRegister())) return false;
    const Mirror mirror = *first;
    const ir::Variable& parameter = *context_.function.symbols[mirror.parameter].variable;
    // Padding is not always copied, but a read that is mostly outside the copy is of something else.
    const auto copied = std::ranges::count(contents, first, &Content::mirror);
    const auto unwritten = std::ranges::count(contents, 0U, &Content::stores);
    if (copied + unwritten < std::ssize(contents) || unwritten > copied) {
      context_.remark(false, load.position,
                      fmt::format("{} is not read in place: its copy may hold something else", parameter.name));
      return false;
    }
    // The variable's size may have been rounded up to its alignment.
    const bool isInside = load.begin + mirror.shift >= 0 &&
                          load.end + mirror.shift < static_cast<int64_t>(parameter.size + variable.alignment);
    const Statement& statement = body_[load.position];
    const unsigned size = Access::sizeOf(statement);
    if (!isInside || statement.mnemonic->modifiers != 0 || context_.isDescribed(load.position)) return false;
    if (size > std::min(parameter.alignment, variable.alignment) || mirror.shift % size != 0) {
      context_.remark(false, load.position,
                      fmt::format("{} is not read in place: the read would be misaligned", parameter.name));
      return false;
    }
    redirect(load, mirror);
    context_.count("memory.parameters-read-in-place");
    context_.remark(true, load.position, fmt::format("read {} in place, not from its copy", parameter.name));
    return true;
  }

  void redirect(const Use& load, const Mirror& mirror) {
    Rewriter& rewriter = context_.rewriter;
    Statement read = body_[load.position];
    const size_t index = Access::addressIndex(read);
    const Operand parameter = Operand::symbol(mirror.parameter);
    Operand address = parameter.at(load.offset.constant + mirror.shift);
    if (!load.offset.summands.empty()) {
      const Operand offset = offsets_.twinOf(load.position, index);
      const unsigned width = ir::bitWidth(context_.function.typeOf(offset.id));
      const Operand start = rewriter.compute(load.position, fmt::format("mov.u{}", width), {parameter});
      address = rewriter.compute(load.position, fmt::format("add.s{}", width), {start, Operand::reg(offset.id)})
                    .at(offset.offset() + mirror.shift);
    }
    address.slot = read.operands[index].slot;
    read.operands[index] = address;
    const unsigned length = read.mnemonic->vectorLength;
    const std::string shape = length > 1 ? fmt::format(".v{}", length) : "";
    read.mnemonic = &context_.module.mnemonics[fmt::format("ld.param{}.{}", shape, ir::nameOf(read.type()))];
    rewriter.replace(load.position, std::move(read));
  }

  // A plain load of one or two bytes from an index that is known only at run time.
  [[nodiscard]] bool isLookup(const Use& load) const {
    const Statement& statement = body_[load.position];
    return !load.offset.summands.empty() && Access::sizeOf(statement) <= 2 && statement.mnemonic->vectorLength == 1 &&
           std::ranges::all_of(statement.operands, &Operand::isRegister) && !statement.isGuarded() &&
           !context_.isDescribed(load.position) && context_.target().supports(ir::gates::kPermute);
  }

  // st.local.v2.b32 [d], {a, b};  ld.local.u8 x, [d+i]   =>   prmt.b32 t, a, b, i;  and.b32 x, t, 255
  // Each byte that the load can reach has one store, which comes before the load on every path.
  bool readRegisters(const Use& load, std::span<const Content> contents) {
    const unsigned size = Access::sizeOf(body_[load.position]);
    const int64_t begin = load.begin & ~int64_t{3};
    if (!isLookup(load) || contents.empty() || load.end - begin > kLargestTable) return false;
    const auto pieces = findTable(load, contents, begin);
    if (!pieces) return false;

    Rewriter& rewriter = context_.rewriter;
    const Position at = load.position;
    const Operand index = indexOf(load);
    const std::vector<Operand> words = joinPieces(context_, *pieces, 4, 2, at);
    Operand selector =
        resize(rewriter, at, Operand::reg(index.id), ir::bitWidth(context_.function.typeOf(index.id)), 32, false);
    if (index.offset() != begin) {
      selector = rewriter.compute(at, "add.s32",
                                  {selector, Operand::immediate(static_cast<uint64_t>(index.offset() - begin))});
    }
    // The second nibble of the selector picks the next byte.
    if (size == 2) {
      selector = rewriter.compute(at, "mad.lo.s32", {selector, Operand::immediate(0x11), Operand::immediate(0x10)});
    }
    const Operand chosen = rewriter.compute(at, "prmt.b32", {words[0], words[1], selector});
    extractPiece(context_, {.position = at, .operand = 0, .offset = 0, .size = size}, {&chosen, 1}, 4);
    rewriter.erase(at);
    context_.count("memory.lookups-in-registers");
    context_.remark(true, at, "lookup in a small stack object made a prmt");
    return true;
  }

  // A register and a constant that add up to the load's offset.
  Operand indexOf(const Use& load) {
    const ir::Summand& first = load.offset.summands[0];
    const ir::Atom& atom = addresses_[first.atom];
    if (load.offset.summands.size() > 1 || first.factor != 1 || atom.kind != ir::Atom::Kind::Value ||
        atom.value == ir::kNone || !load.isBounded) {
      return offsets_.twinOf(load.position, 1);
    }
    return context_.rewriter.use(atom.value, load.position).at(load.offset.constant);
  }

  // The stored pieces that the load can reach, with offsets from `begin`.
  std::optional<std::vector<Piece>> findTable(const Use& load, std::span<const Content> contents, int64_t begin) {
    std::vector<Piece> pieces;
    const Use* previous = nullptr;
    for (const Content& content : contents) {
      const Use* store = content.lastStore;
      if (content.stores == 1 && std::exchange(previous, store) == store) continue;
      if (content.stores != 1 || !store->offset.summands.empty() || body_[store->position].isGuarded() ||
          !context_.analyses.flow().precedes(store->position, load.position)) {
        context_.remark(false, load.position, "small stack object not kept in registers: it is not written just once");
        return std::nullopt;
      }
      appendPieces(context_.function, store->position, store->offset.constant - begin, pieces);
    }
    std::erase_if(pieces, [&](const Piece& at) {
      return at.offset + at.size <= load.begin - begin || at.offset >= load.end - begin;
    });
    const bool fits = std::ranges::all_of(pieces, [&](const Piece& at) {
      return at.offset >= 0 && at.offset + at.size <= kLargestTable && at.offset % std::min(at.size, 4U) == 0 &&
             !body_[at.position].operands[at.operand].isSymbol();
    });
    return fits ? std::optional(std::move(pieces)) : std::nullopt;
  }

  PassContext& context_;
  const std::vector<Statement>& body_;
  ir::Pointers pointers_;
  ir::Addresses addresses_;
  ir::Bytes bytes_;
  Rebaser offsets_;
};

}  // namespace

void forwardStackObjects(PassContext& context) {
  const ir::Function& function = context.function;
  const auto isLocal = [](const Statement& at) { return Access::isOne(at) && at.mnemonic->space == ir::Space::Local; };
  const auto storesLocal = [&](const Statement& at) { return isLocal(at) && at.is(ir::Opcode::St); };
  const auto mayLookUp = [&](const Statement& at) {
    return isLocal(at) && at.is(ir::Opcode::Ld) && Access::sizeOf(at) <= 2;
  };
  if (function.variables.empty() || std::ranges::none_of(function.body, storesLocal)) return;
  const bool takesStruct = function.isKernel && std::ranges::any_of(function.parameters, &ir::Variable::isArray);
  if (!takesStruct && std::ranges::none_of(function.body, mayLookUp)) return;
  StackForwarding(context).run();
}

}  // namespace ptxopt::passes
