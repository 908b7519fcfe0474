#include "values/definitions.h"

#include "support/text_writer.h"

namespace spoor {
namespace {

using dwarf::Attribute;
using dwarf::Die;
using dwarf::Tag;
using dwarf::Type;

// `2ns5Class`. For a template, or in an anonymous scope, it matches no symbol.
Result<std::string_view> mangled_scope(const Die& type, Arena& arena) {
  StringWriter out(arena);
  const auto append = [&](const Die& scope) -> Status {
    const std::string_view name = SPOOR_TRY(name_of(scope));
    out.size() == 0 && name == "std" ? out << "St" : out << uint64_t{name.size()} << name;
    return {};
  };
  for (const Die& scope : SPOOR_TRY(ancestors_of(type, arena))) SPOOR_TRY(append(scope));
  SPOOR_TRY(append(type));
  return out.text();
}

// What follows the scope in the symbol of one of its members. Empty for any other symbol.
std::string_view member_in(std::string_view symbol, std::string_view scope) {
  if (!symbol.starts_with("_ZN")) return {};
  symbol.remove_prefix(symbol.starts_with("_ZNK") ? 4 : 3);
  return symbol.starts_with(scope) ? symbol.substr(scope.size()) : "";
}

Result<Type> class_of_this(const Die& function) {
  Type pointer;
  SPOOR_TRY(for_each_child(function, [&](const Die& child) -> Status {
    if (!pointer && child.tag() == Tag::kFormalParameter && SPOOR_TRY(name_of(child)) == "this")
      pointer = SPOOR_TRY(dwarf::underlying(SPOOR_TRY(dwarf::type_of(child))));
    return {};
  }));
  return pointer ? dwarf::underlying(SPOOR_TRY(dwarf::type_of(*pointer))) : Type();
}

}  // namespace

Result<Type> Definitions::underlying(const Type& declared, const Module& module) {
  const Type type = SPOOR_TRY(dwarf::underlying(declared));
  if (!type || !is_record(type->tag()) || type->unit().language() != Language::kCpp ||
      !SPOOR_TRY(type->find(Attribute::kDeclaration))) {
    return type;
  }
  if (const Type* known = found_.find(TypeKey(*type))) return *known;
  const Type definition = definition_of(*type, module).value_or(Type());
  return *SPOOR_TRY(found_.insert(TypeKey(*type), definition ? definition : type)).value;
}

Result<Type> Definitions::definition_of(const Die& declaration, const Module& module) {
  const std::string_view name = SPOOR_TRY(name_of(declaration));
  if (name.empty() || name.ends_with('>')) return Type();
  const ClassKey key{&module, SPOOR_TRY(mangled_scope(declaration, program_.arena()))};
  if (const Type* known = searched_.find(key)) return *known;
  if (searches_left_ == 0 || units_left_ == 0) return Type();
  --searches_left_;
  return *SPOOR_TRY(searched_.insert(key, search(key.scope, module).value_or(Type()))).value;
}

Result<Type> Definitions::search(std::string_view scope, const Module& module) {
  constexpr int kTriesOfEachKind = 2;  // Each may read another unit.
  Arena scratch;
  Type found;
  // The deleting destructor is emitted with the virtual table. Then constructors, then any member.
  for (const std::string_view kind : {"D0", "C", ""}) {
    int tries = 0;
    SPOOR_TRY(
        program_.for_each_function(module, [&](const char* symbol, FileAddress entry) -> Status {
          if (found || tries == kTriesOfEachKind || units_left_ == 0) return {};
          const std::string_view member = member_in(symbol, scope);
          if (member.empty() || !member.starts_with(kind)) return {};
          ++tries;
          --units_left_;
          const Scopes* scopes = SPOOR_TRY(program_.scopes_at(module, entry));
          // The linker may have folded the function into one of a namesake in another scope.
          const Type type =
              scopes != nullptr ? SPOOR_TRY(class_of_this(scopes->function())) : Type();
          if (type && !SPOOR_TRY(type->find(Attribute::kDeclaration)) &&
              SPOOR_TRY(mangled_scope(SPOOR_TRY(holder_of(*type, Attribute::kName)), scratch)) ==
                  scope) {
            found = type;
          }
          return {};
        }));
  }
  return found;
}

}  // namespace spoor
