#include "pinwheel/loop/pool_allocator.h"

#include <algorithm>
#include <cstdint>
#include <list>
#include <memory>
#include <new>
#include <thread>
#include <vector>

#include "gtest/gtest.h"

namespace pinwheel {
namespace {

using Bytes = std::vector<char, PoolAllocator<char>>;

TEST(PoolAllocatorTest, BlocksOfEverySizeDoNotOverlap) {
  // The second pass gets the blocks that the first one freed.
  for (int pass = 0; pass < 2; ++pass) {
    std::vector<Bytes> blocks;
    for (size_t size = 1; size <= kPooledBufferBytes + 1; ++size) {
      if (size > 2200 && size < kPooledBufferBytes - 1) continue;
      blocks.emplace_back(size, static_cast<char>(size));
    }
    for (const Bytes& block : blocks) {
      ASSERT_EQ(std::ranges::count(block, static_cast<char>(block.size())),
                std::ssize(block));
    }
  }
}

TEST(PoolAllocatorTest, WorksWhereTheAllocatorIsRebound) {
  const PoolAllocator<int> allocator;
  const std::list<int, PoolAllocator<int>> numbers({1, 2}, allocator);
  EXPECT_EQ(numbers.back(), 2);
  EXPECT_EQ(*std::allocate_shared<int>(allocator, 7), 7);
  EXPECT_TRUE(numbers.get_allocator() == PoolAllocator<char>());
}

TEST(PoolAllocatorTest, RefusesACountWhoseSizeOverflows) {
  EXPECT_THROW(PoolAllocator<int64_t>::allocate((SIZE_MAX / 8) + 2),
               std::bad_array_new_length);
}

TEST(PoolAllocatorTest, ABlockOutlivesTheThreadThatAllocatedIt) {
  Bytes bytes;
  std::thread([&] { bytes.assign(100, 'x'); }).join();
  EXPECT_EQ(bytes, Bytes(100, 'x'));
}

TEST(PoolAllocatorTest, PoolAllocatedObjectsKeepTheirAlignment) {
  struct Plain : PoolAllocated {
    int value = 7;
  };
  struct alignas(256) Aligned : PoolAllocated {};
  EXPECT_EQ(std::make_unique<Plain>()->value, 7);
  const auto aligned = std::make_unique<Aligned>();
  EXPECT_EQ(reinterpret_cast<uintptr_t>(aligned.get()) % 256, 0U);
}

}  // namespace
}  // namespace pinwheel
