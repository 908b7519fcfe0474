#include "base/cursor.h"

#include <gtest/gtest.h>

namespace spoor {
namespace {

TEST(Cursor, ReadsBothByteOrders) {
  const uint8_t bytes[] = {1, 2, 3, 4, 5, 6, 7};
  Cursor little(bytes, Endian::little);
  EXPECT_EQ(little.u32(), 0x04030201U);
  EXPECT_EQ(little.unsigned_of(3), 0x070605U);
  Cursor big(bytes, Endian::big);
  EXPECT_EQ(big.u32(), 0x01020304U);
  EXPECT_EQ(big.unsigned_of(3), 0x050607U);
  EXPECT_TRUE(big.ok() && big.at_end());
}

TEST(Cursor, ReadsLeb128) {
  const uint8_t bytes[] = {0xe5, 0x8e, 0x26, 0xc0, 0xbb, 0x78, 0x7f, 0x81, 0x80, 0x80, 0x00};
  Cursor in(bytes, Endian::little);
  EXPECT_EQ(in.uleb(), 624485U);
  EXPECT_EQ(in.sleb(), -123456);
  EXPECT_EQ(in.sleb(), -1);
  EXPECT_EQ(in.uleb(), 1U) << "padding is allowed";
  EXPECT_TRUE(in.ok());
}

TEST(Cursor, FailureSticks) {
  const uint8_t bytes[] = {1, 2, 3};
  Cursor in(bytes, Endian::little);
  EXPECT_EQ(in.u32(), 0U);
  in.seek(0);
  EXPECT_EQ(in.u8(), 0U);
  EXPECT_FALSE(in.ok());
  EXPECT_FALSE(in.take(0).ok());
}

TEST(Cursor, RefusesWhatNeverEnds) {
  const uint8_t bytes[] = {0x81, 0x82};
  Cursor number(bytes, Endian::little);
  number.uleb();
  EXPECT_FALSE(number.ok());
  Cursor text(bytes, Endian::little);
  EXPECT_EQ(text.c_string(), "");
  EXPECT_FALSE(text.ok());
}

}  // namespace
}  // namespace spoor
