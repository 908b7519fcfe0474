#include "dwarf/type_size.h"

namespace spoor::dwarf {
namespace {

using Size = std::optional<uint64_t>;

constexpr int kMaxHops = 256;

Size constant_in(const Value& value) {
  using enum Form;
  switch (value.form) {
    case kData1:
    case kData2:
    case kData4:
    case kData8:
    case kSdata:
    case kUdata:
    case kImplicitConst: return value.number;
    default: return std::nullopt;
  }
}

Result<std::optional<Die>> type_of(const Die& die) {
  const Value type = SPOOR_TRY(die.find(Attribute::kType));
  return type ? die.unit().follow(type) : std::optional<Die>();
}

// Of all its dimensions together.
Result<Size> element_count(const Die& array) {
  uint64_t total = 1;
  DieWalker walker(array);
  while (walker.next()) {
    const Die& dimension = walker.die();
    if (dimension.tag() != Tag::kSubrangeType) continue;
    const Size count = constant_in(SPOOR_TRY(dimension.find(Attribute::kCount)));
    const Size first = constant_in(SPOOR_TRY(dimension.find(Attribute::kLowerBound)));
    const Size last = constant_in(SPOOR_TRY(dimension.find(Attribute::kUpperBound)));
    if (!count && !last) return Size();
    total *= count ? *count : *last - first.value_or(0) + 1;
  }
  SPOOR_TRY(walker.status());
  return total;
}

}  // namespace

Result<Size> size_of_type_of(Die holder) {
  uint64_t elements = 1;
  for (int hops = 0; hops < kMaxHops; ++hops) {
    const std::optional<Die> type = SPOOR_TRY(type_of(holder));
    if (!type) return Size();
    if (const Size size = constant_in(SPOOR_TRY(type->find(Attribute::kByteSize))))
      return elements * *size;
    const uint64_t pointers = elements * type->unit().encoding().address_size;
    switch (type->tag()) {
      case Tag::kPointerType:
      case Tag::kReferenceType:
      case Tag::kRvalueReferenceType: return pointers;
      case Tag::kPtrToMemberType: {
        // A pointer to a method also holds what to add to `this`.
        const std::optional<Die> member = SPOOR_TRY(type_of(*type));
        return member && member->tag() == Tag::kSubroutineType ? 2 * pointers : pointers;
      }
      case Tag::kArrayType: {
        const Size count = SPOOR_TRY(element_count(*type));
        if (!count) return Size();
        elements *= *count;
        break;
      }
      case Tag::kTypedef:
      case Tag::kConstType:
      case Tag::kVolatileType:
      case Tag::kRestrictType:
      case Tag::kAtomicType: break;
      default: return Size();
    }
    holder = *type;
  }
  return Error::at(holder.offset_in_section(), "types form a loop");
}

}  // namespace spoor::dwarf
