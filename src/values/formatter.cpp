#include "values/formatter.h"

#include "dwarf/type_name.h"
#include "values/java_strings.h"
#include "values/library_strings.h"
#include "values/scalars.h"

namespace spoor {

using dwarf::Attribute;
using dwarf::BaseKind;
using dwarf::Die;
using dwarf::Tag;
using dwarf::Type;

// Each function returns whether any part of the object was known. If none was, it writes `?`.
class Formatter::Writer {
 public:
  Writer(Formatter& formatter, StringWriter& out, const Registers& registers)
      : formatter_(formatter), out_(out), registers_(registers) {}

  struct Object {
    const Contents& contents;
    uint64_t offset;
    int depth;

    Object part(uint64_t further) const { return {contents, offset + further, depth + 1}; }
  };

  Result<bool> write(const Type& declared, const Object& object) {
    const size_t start = out_.size();
    const Type type = SPOOR_TRY(underlying(declared));
    return or_unknown(start, type && SPOOR_TRY(write_by_kind(*type, object)));
  }

 private:
  static constexpr int kMaxSteps = 500;

  bool or_unknown(size_t start, bool is_known) {
    if (!is_known) {
      out_.truncate(start);
      out_ << '?';
    }
    return is_known;
  }

  Result<bool> write_by_kind(const Die& type, const Object& object) {
    if (is_record(type.tag())) return write_record(type, object);
    if (type.tag() == Tag::kArrayType) return write_array(type, object);
    const uint64_t size = SPOOR_TRY(dwarf::size_of(type)).value_or(0);
    if (type.tag() == Tag::kBaseType || type.tag() == Tag::kEnumerationType)
      return write_number(type, size, object);
    const std::optional<uint64_t> address = object.contents.number(object.offset, size);
    if (address) SPOOR_TRY(write_pointer(type, *address, object));
    return address.has_value();
  }

  Result<bool> write_number(const Die& type, uint64_t size, const Object& object) {
    const auto& [contents, offset, depth] = object;
    const auto kind = static_cast<BaseKind>(SPOOR_TRY(type.find(Attribute::kEncoding)).number);
    if (kind == BaseKind::kFloat || kind == BaseKind::kComplex) {
      // A float of sixteen bytes may be in either long format, and only its name says which.
      const uint64_t part = kind == BaseKind::kComplex ? size / 2 : size;
      if (part > 8 && SPOOR_TRY(dwarf::name_of(type)).find("long double") == std::string_view::npos)
        return false;
      if (!write_float(out_, contents, offset, part)) return false;
      if (kind == BaseKind::kFloat) return true;
      const bool is_known = write_float(out_ << " + ", contents, offset + part, part);
      out_ << 'i';
      return is_known;
    }
    if (size == 16) return write_wide_integer(object);
    const std::optional<uint64_t> bits = contents.number(offset, size);
    if (bits) SPOOR_TRY(write_integer(out_, *bits, 8 * size, type));
    return bits.has_value();
  }

  bool write_wide_integer(const Object& object) {
    uint8_t bytes[16];
    if (!object.contents.read(object.offset, bytes)) return false;
    if (object.contents.byte_order() == Endian::little)
      std::reverse(std::begin(bytes), std::end(bytes));
    out_ << "0x" << HexBytes{bytes};
    return true;
  }

  static Result<bool> is_character(const Type& declared) {
    const Type type = SPOOR_TRY(underlying(declared));
    const std::string_view name =
        type && type->tag() == Tag::kBaseType ? SPOOR_TRY(dwarf::name_of(*type)) : "";
    return name == "char" || name == "char8_t";
  }

  Status write_pointer(const Die& type, uint64_t address, const Object& object) {
    const Type target = SPOOR_TRY(type_of(type));
    const Contents pointed_to(object.contents.memory(), address);
    out_ << Hex{address};
    const size_t end = out_.size();
    bool is_shown = false;
    if (address != 0 && type.unit().language() == Language::kJava) {
      is_shown = SPOOR_TRY(write_java_string(out_ << ' ', target, pointed_to, registers_));
    } else if (address != 0 && is_reference(type.tag()) && object.depth == 0) {
      out_ << ' ';
      is_shown = SPOOR_TRY(write(target, {pointed_to, 0, 1}));
    } else if (address != 0 && type.tag() == Tag::kPointerType && SPOOR_TRY(is_character(target))) {
      is_shown = write_string(out_ << ' ', pointed_to, 0, UINT64_MAX, true);
    }
    if (!is_shown) out_.truncate(end);
    return {};
  }

  // Begins an item of a list, unless the list is long enough. The first refusal writes `...`.
  bool begin_item(size_t& count) {
    if (count == SIZE_MAX) return false;
    out_ << (count > 0 ? ", " : "");
    const bool has_room = count < kMaxItems && out_.size() < kMaxLength && ++steps_ < kMaxSteps;
    out_ << (has_room ? "" : "...");
    count = has_room ? count + 1 : SIZE_MAX;
    return has_room;
  }

  Result<bool> write_record(const Die& type, const Object& object) {
    if (SPOOR_TRY(dwarf::name_of(type)).starts_with("basic_string")) {
      const std::string_view name = SPOOR_TRY(formatter_.name_of(type));
      if (const auto text = library_string_in(name, object.contents, object.offset)) {
        return write_string(
            out_,
            text->address ? Contents(object.contents.memory(), *text->address) : object.contents,
            text->offset, text->length, false);
      }
    }
    if (SPOOR_TRY(type.find(Attribute::kDeclaration))) return false;
    if (object.depth >= kMaxDepth) {
      out_ << "{...}";
      return object.contents.number(object.offset, 1).has_value();
    }
    size_t count = 0;
    bool is_known = false;
    out_ << '{';
    SPOOR_TRY(write_members(type, object, count, is_known));
    out_ << '}';
    // Only an empty class is known for having no members. Rust keeps an enum's in a variant part.
    bool is_empty = count == 0 && SPOOR_TRY(dwarf::size_of(type)).value_or(0) <= 1;
    SPOOR_TRY(for_each_child(type, [&](const Die& child) {
      is_empty = is_empty && child.tag() != Tag::kVariantPart;
      return Status();
    }));
    return is_known || is_empty;
  }

  // Those of base classes are listed with the rest.
  Status write_members(const Die& record, const Object& object, size_t& count, bool& is_known) {
    return for_each_member(record, [&](const dwarf::Member& member) -> Status {
      const Object part = object.part(member.bit_offset / 8);
      if (member.die.tag() == Tag::kInheritance) {
        const Type base = SPOOR_TRY(underlying(member.type));
        constexpr int kCostOfBase = 8;  // A damaged class may be its own base.
        if (!base || (steps_ += kCostOfBase) > kMaxSteps) return {};
        return write_members(*base, {part.contents, part.offset, object.depth}, count, is_known);
      }
      if (SPOOR_TRY(member.die.find(Attribute::kArtificial)) || !begin_item(count)) return {};
      const std::string_view name = SPOOR_TRY(dwarf::name_of(member.die));
      out_ << name << (name.empty() ? "" : " = ");
      is_known |= SPOOR_TRY(member.bit_size != 0 ? write_bit_field(member, part)
                                                 : write(member.type, part));
      return {};
    });
  }

  Result<bool> write_bit_field(const dwarf::Member& member, const Object& object) {
    const uint64_t lead = member.bit_offset % 8;
    const uint64_t width = std::min<uint64_t>(member.bit_size, 65);
    const uint64_t size = (lead + width + 7) / 8;
    const std::optional<uint64_t> storage = object.contents.number(object.offset, size);
    const Type type = SPOOR_TRY(underlying(member.type));
    if (!storage || !type) return or_unknown(out_.size(), false);
    const uint64_t above =
        object.contents.byte_order() == Endian::little ? 64 - lead - width : 64 - 8 * size + lead;
    SPOOR_TRY(write_integer(out_, *storage << above >> (64 - width), width, *type));
    return true;
  }

  Result<bool> write_array(const Die& type, const Object& object) {
    uint64_t lengths[kMaxDepth];
    size_t rank = 0;
    bool is_plain = true;
    SPOOR_TRY(for_each_dimension(type, [&](std::optional<uint64_t> length) {
      is_plain = is_plain && length && rank < std::size(lengths);
      if (is_plain) lengths[rank++] = *length;
      return Status();
    }));
    if (!is_plain || rank == 0) return false;
    return write_elements(SPOOR_TRY(type_of(type)), {lengths, rank}, object);
  }

  Result<bool> write_elements(const Type& element, std::span<const uint64_t> lengths,
                              const Object& object) {
    if (lengths.size() == 1 && SPOOR_TRY(is_character(element))) {
      return write_string(out_, object.contents, object.offset, lengths[0], true);
    }
    std::optional<uint64_t> stride = SPOOR_TRY(size_of(element));
    if (!stride) return false;
    for (const uint64_t length : lengths.subspan(1)) *stride *= length;
    bool is_known = lengths[0] == 0;
    out_ << '{';
    for (size_t index = 0, count = 0; index < lengths[0] && begin_item(count); ++index) {
      const Object part = object.part(index * *stride);
      is_known |= SPOOR_TRY(lengths.size() > 1 ? write_elements(element, lengths.subspan(1), part)
                                               : write(element, part));
    }
    out_ << '}';
    return is_known;
  }

  Formatter& formatter_;
  StringWriter& out_;
  const Registers& registers_;
  int steps_ = 0;
};

Result<std::optional<std::string_view>> Formatter::format(const Type& type,
                                                          const Contents& contents,
                                                          const Registers& registers) {
  StringWriter out(arena_);
  if (!SPOOR_TRY(Writer(*this, out, registers).write(type, {contents, 0, 0}))) return std::nullopt;
  return SPOOR_TRY(out.text());
}

Result<std::string_view> Formatter::name_of(const Type& type) {
  if (!type) return std::string_view();
  const TypeKey key{&type->unit(), type->offset_in_unit()};
  if (const std::string_view* known = names_.find(key)) return *known;
  StringWriter out(arena_);
  SPOOR_TRY(write_type_name(out, type, arena_));
  return *SPOOR_TRY(names_.insert(key, SPOOR_TRY(out.text()))).value;
}

}  // namespace spoor
