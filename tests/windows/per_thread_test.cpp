#include "os/per_thread.h"

#include <gtest/gtest.h>
#include <windows.h>

#include "os/address_space.h"

extern "C" const IMAGE_TLS_DIRECTORY _tls_used;

namespace spoor::os {
namespace {

SPOOR_PER_THREAD constinit int counter = 7;

TEST(PerThread, LiesInWhatTheLoaderCopies) {
  EXPECT_GE(address_of(&counter), _tls_used.StartAddressOfRawData);
  EXPECT_LE(address_of(&counter + 1), _tls_used.EndAddressOfRawData);
}

TEST(PerThread, StartsAfreshInEachThread) {
  own_copy(counter) = 100;
  const auto count = [](void* /*unused*/) { return static_cast<DWORD>(++own_copy(counter)); };
  HANDLE thread = CreateThread(nullptr, 0, count, nullptr, 0, nullptr);
  WaitForSingleObject(thread, INFINITE);
  DWORD counted = 0;
  GetExitCodeThread(thread, &counted);
  CloseHandle(thread);
  EXPECT_EQ(counted, 8U);
  EXPECT_EQ(own_copy(counter), 100);
}

}  // namespace
}  // namespace spoor::os
