// The standard's codes, as far as they are used. Any other value may occur in a file.
#pragma once

#include <cstdint>

namespace spoor::dwarf {

enum class Tag : uint16_t {
  kFormalParameter = 0x05,
  kLexicalBlock = 0x0b,
  kCompileUnit = 0x11,
  kInlinedSubroutine = 0x1d,
  kModule = 0x1e,
  kSubprogram = 0x2e,
  kVariable = 0x34,
  kNamespace = 0x39,
  kPartialUnit = 0x3c,
  kSkeletonUnit = 0x4a,
};

enum class Attribute : uint16_t {
  kSibling = 0x01,
  kLocation = 0x02,
  kName = 0x03,
  kStmtList = 0x10,
  kLowPc = 0x11,
  kHighPc = 0x12,
  kLanguage = 0x13,
  kCompDir = 0x1b,
  kProducer = 0x25,
  kAbstractOrigin = 0x31,
  kDeclFile = 0x3a,
  kDeclLine = 0x3b,
  kSpecification = 0x47,
  kType = 0x49,
  kRanges = 0x55,
  kCallColumn = 0x57,
  kCallFile = 0x58,
  kCallLine = 0x59,
  kLinkageName = 0x6e,
  kStrOffsetsBase = 0x72,
  kAddrBase = 0x73,
  kRnglistsBase = 0x74,
  kDwoName = 0x76,
  kMipsLinkageName = 0x2007,
  kGnuDwoName = 0x2130,
  kGnuDwoId = 0x2131,
  kGnuRangesBase = 0x2132,
  kGnuAddrBase = 0x2133,
  kGnuDiscriminator = 0x2136,
};

enum class Form : uint16_t {
  kNone = 0x00,  // Not in the standard: the attribute is absent.
  kAddr = 0x01,
  kBlock2 = 0x03,
  kBlock4 = 0x04,
  kData2 = 0x05,
  kData4 = 0x06,
  kData8 = 0x07,
  kString = 0x08,
  kBlock = 0x09,
  kBlock1 = 0x0a,
  kData1 = 0x0b,
  kFlag = 0x0c,
  kSdata = 0x0d,
  kStrp = 0x0e,
  kUdata = 0x0f,
  kRefAddr = 0x10,
  kRef1 = 0x11,
  kRef2 = 0x12,
  kRef4 = 0x13,
  kRef8 = 0x14,
  kRefUdata = 0x15,
  kIndirect = 0x16,
  kSecOffset = 0x17,
  kExprloc = 0x18,
  kFlagPresent = 0x19,
  kStrx = 0x1a,
  kAddrx = 0x1b,
  kRefSup4 = 0x1c,
  kStrpSup = 0x1d,
  kData16 = 0x1e,
  kLineStrp = 0x1f,
  kRefSig8 = 0x20,
  kImplicitConst = 0x21,
  kLoclistx = 0x22,
  kRnglistx = 0x23,
  kRefSup8 = 0x24,
  kStrx1 = 0x25,
  kStrx2 = 0x26,
  kStrx3 = 0x27,
  kStrx4 = 0x28,
  kAddrx1 = 0x29,
  kAddrx2 = 0x2a,
  kAddrx3 = 0x2b,
  kAddrx4 = 0x2c,
  kGnuAddrIndex = 0x1f01,
  kGnuStrIndex = 0x1f02,
  kGnuRefAlt = 0x1f20,
  kGnuStrpAlt = 0x1f21,
  kLlvmAddrxOffset = 0x2001,
};

enum class UnitType : uint8_t {
  kCompile = 1,
  kType = 2,
  kPartial = 3,
  kSkeleton = 4,
  kSplitCompile = 5,
  kSplitType = 6,
};

// A code as a file gives it. One too large for the type must not alias a known one.
template <class Code>
constexpr Code code_from(uint64_t value) {
  return static_cast<Code>(value > UINT16_MAX ? UINT16_MAX : value);
}

}  // namespace spoor::dwarf
