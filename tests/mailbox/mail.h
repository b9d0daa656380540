// Numbered mail of every shape that a queue stores differently.

#ifndef PINWHEEL_TESTS_MAILBOX_MAIL_H_
#define PINWHEEL_TESTS_MAILBOX_MAIL_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "pinwheel/mailbox/envelope.h"
#include "pinwheel/mailbox/owned_envelope.h"

namespace pinwheel::mailbox {

// The numbers of the mail that this thread has run.
inline thread_local std::vector<uint64_t> delivered;
// How many Tracked objects exist.
inline std::atomic<int64_t> live_payloads = 0;

// Notices being copied as bytes, or destroyed other than once.
template <size_t kBytes, size_t kAlignment = 8>
class alignas(kAlignment) Tracked {
 public:
  explicit Tracked(uint64_t number) : number_(number) {
    filler_.fill(static_cast<char>(number));
    ++live_payloads;
  }
  Tracked(Tracked&& other) noexcept : Tracked(other.number_) {}
  ~Tracked() {
    EXPECT_TRUE(self_ == this && filler_.back() == static_cast<char>(number_));
    self_ = nullptr;
    --live_payloads;
  }

  void operator()() const {
    EXPECT_EQ(reinterpret_cast<uintptr_t>(this) % kAlignment, 0U);
    delivered.push_back(number_);
  }

 private:
  const Tracked* self_ = this;
  uint64_t number_;
  std::array<char, kBytes> filler_;
};

struct Plain {
  void operator()() const { delivered.push_back(number); }
  uint64_t number;
};

// `shape` may be any number.
inline OwnedEnvelope MakeMail(uint64_t shape, uint64_t number) {
  switch (shape % 8) {
    case 0:
      return OwnedEnvelope::OfTask(Tracked<1>(number));
    case 1:
      return OwnedEnvelope::OfTask(Tracked<kMaxInlinePayload - 16>(number));
    case 2:
      return OwnedEnvelope::OfTask(Tracked<2 * kPageBytes>(number));
    case 3:
      return OwnedEnvelope::OfTask(Tracked<1, 128>(number));
    default:
      return OwnedEnvelope::OfTask(Plain{number});
  }
}

class MailTest : public ::testing::Test {
 protected:
  void SetUp() override { delivered.clear(); }
  void TearDown() override { EXPECT_EQ(live_payloads, 0); }
};

}  // namespace pinwheel::mailbox

#endif  // PINWHEEL_TESTS_MAILBOX_MAIL_H_
