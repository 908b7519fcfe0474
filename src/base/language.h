// The language that a function was written in, as far as its file tells.
#pragma once

#include <cstdint>
#include <string_view>

namespace spoor {

enum class Language : uint8_t {
  kUnknown,
  kC,
  kCpp,
  kRust,
  kGo,
  kJava,
  kAssembly,
  kFortran,
  kAda,
  kCobol,
  kD,
  kHaskell,
  kJulia,
  kKotlin,
  kObjectiveC,
  kObjectiveCpp,
  kOCaml,
  kPascal,
  kSwift,
  kZig,
};

// As reports write it. Empty if it is unknown.
constexpr std::string_view name_of(Language language) {
  switch (language) {
    case Language::kC: return "c";
    case Language::kCpp: return "c++";
    case Language::kRust: return "rust";
    case Language::kGo: return "go";
    case Language::kJava: return "java";
    case Language::kAssembly: return "assembly";
    case Language::kFortran: return "fortran";
    case Language::kAda: return "ada";
    case Language::kCobol: return "cobol";
    case Language::kD: return "d";
    case Language::kHaskell: return "haskell";
    case Language::kJulia: return "julia";
    case Language::kKotlin: return "kotlin";
    case Language::kObjectiveC: return "objective-c";
    case Language::kObjectiveCpp: return "objective-c++";
    case Language::kOCaml: return "ocaml";
    case Language::kPascal: return "pascal";
    case Language::kSwift: return "swift";
    case Language::kZig: return "zig";
    case Language::kUnknown: break;
  }
  return {};
}

}  // namespace spoor
