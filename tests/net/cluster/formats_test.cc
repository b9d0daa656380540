// Frames, stored records, placement and etcd's JSON.

#include <array>
#include <random>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "pinwheel/net/cluster/internal/etcd_json.h"
#include "pinwheel/net/cluster/internal/placement.h"
#include "pinwheel/net/cluster/internal/record.h"
#include "pinwheel/net/cluster/internal/wire.h"
#include "pinwheel/tests/net/cluster/test.pb.h"

namespace pinwheel::internal {
namespace {

using namespace std::string_literals;
using ::testing::HasSubstr;

std::string TextOf(const absl::Status& status) { return status.ToString(); }

std::string RandomBytes(std::mt19937_64& random, size_t longest) {
  std::string bytes(random() % (longest + 1), '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

TEST(Wire, HasTheDocumentedLayout) {
  FrameEncoder encoder;
  std::string_view bytes;
  const WireFrame frame = {FrameKind::kMessage, 1, 2, 3, 4, "T", "key", "!"};
  ASSERT_TRUE(encoder.Encode(frame, bytes).ok());
  EXPECT_EQ(bytes,
            "\0\0\0\x25\2\1\0\3\0\0\0\1\0\0\0\0\0\0\0\2\0\0\0\0\0\0\0\3"
            "\0\0\0\0\0\0\0\4Tkey!"s);
}

TEST(Wire, ParsesWhatItEncodesAndNoTruncationOfItsNames) {
  std::mt19937_64 random(1);
  FrameEncoder encoder;
  for (int round = 0; round < 500; ++round) {
    const std::string type = RandomBytes(random, 255);
    const std::string key = RandomBytes(random, 300);
    const std::string body = RandomBytes(random, 300);
    const WireFrame sent = {
        .call = random(), .type = type, .key = key, .body = body};
    std::string_view bytes;
    ASSERT_TRUE(encoder.Encode(sent, bytes).ok());
    bytes.remove_prefix(4);
    WireFrame got;
    ASSERT_TRUE(ParseFrame(bytes, got));
    EXPECT_EQ(std::tie(got.call, got.type, got.key, got.body),
              std::tie(sent.call, sent.type, sent.key, sent.body));
    EXPECT_FALSE(ParseFrame(
        bytes.substr(0, random() % (bytes.size() - body.size())), got));
  }
}

TEST(Wire, AnErrorFrameNeverMeansSuccess) {
  for (const uint64_t code : {0, 17, 1 << 30}) {
    EXPECT_TRUE(absl::IsUnknown(StatusFromFrame({.target = code})));
  }
  const absl::Status error = absl::NotFoundError("gone");
  EXPECT_EQ(StatusFromFrame(ErrorFrame(1, error)), error);
}

TEST(Record, HasTheDocumentedLayout) {
  test::Number state;
  state.set_value(5);
  const std::string record =
      "PWS\1\0\0\0\0\0\0\0\7\0\x14pinwheel.test.Number\x08\x05"s;
  EXPECT_EQ(*EncodeRecord(state, 7), record);
  state.Clear();
  ASSERT_TRUE(DecodeRecord(record, state).ok());
  EXPECT_EQ(state.value(), 5);
  for (size_t size = 0; size < record.size() - 2; ++size) {
    EXPECT_TRUE(absl::IsDataLoss(DecodeRecord(record.substr(0, size), state)));
  }
}

TEST(Record, RefusesAnotherFormatOrType) {
  test::Text text;
  std::string record = *EncodeRecord(test::Number(), 1);
  EXPECT_THAT(TextOf(DecodeRecord(record, text)),
              HasSubstr("holds a \"pinwheel.test.Number\""));
  record[3] = 2;
  EXPECT_THAT(TextOf(DecodeRecord(record, text)), HasSubstr("has format 2"));
}

TEST(Record, RefusesAStateThatIsTooLargeOrCouldNotBeReadBack) {
  test::Text text;
  text.set_padding(std::string(kMaxStateBytes, 'x'));
  EXPECT_THAT(TextOf(EncodeRecord(text, 1).status()), HasSubstr("the limit"));
  text.Clear();
  text.set_text("\xff");
  EXPECT_THAT(TextOf(EncodeRecord(text, 1).status()), HasSubstr("UTF-8"));
}

TEST(Placement, NeverChanges) {
  // FNV-1a's published value for "a", and SplitMix64's first output from 0.
  EXPECT_EQ(StableHash("a"), MixBits(0xaf63dc4c8601ec8c));
  EXPECT_EQ(MixBits(0x9e3779b97f4a7c15), 0xe220a8397b1dcdaf);
  EXPECT_EQ(Score(0x9e3779b97f4a7c15, 0), 0xe220a8397b1dcdaf);
}

TEST(Placement, SpreadsKeysOverShardsAndShardsOverNodes) {
  std::array<int, 16> keys = {};
  for (int i = 0; i < 16'000; ++i) ++keys.at(ShardOf(std::to_string(i), 16));
  EXPECT_THAT(keys, ::testing::Each(::testing::Gt(900)));
  int first_wins = 0;
  for (uint32_t shard = 0; shard < 1000; ++shard) {
    first_wins += Score(StableHash("10.0.0.1:7000"), shard) >
                  Score(StableHash("10.0.0.2:7000"), shard);
  }
  EXPECT_NEAR(first_wins, 500, 50);
}

TEST(EtcdJson, ReadsErrorsInEachShapeThatEtcdWrites) {
  for (const char* reply : {
           R"({"error":"no leader","message":"no leader","code":14})",
           R"({"message":"no leader","code":14})",
           R"({"error":{"grpc_code":14,"message":"no leader"}})",
           R"({"error":{"code":14,"message":"no leader"}})",
       }) {
    EXPECT_EQ(etcd::ParseRenewal(reply), absl::UnavailableError("no leader"));
  }
}

TEST(EtcdJson, TakesNoOtherReplyForAnEmptyListingOrAnExpiredLease) {
  for (const char* reply : {"", "{}", "[]", "null", "<html>", "404 not found",
                            R"({"header":{"revision":1},"TTL":"x"})"}) {
    EXPECT_THAT(TextOf(etcd::ParseListing(reply).status()),
                HasSubstr("not one of etcd's"));
    EXPECT_TRUE(absl::IsUnavailable(etcd::ParseRenewal(reply))) << reply;
  }
}

TEST(EtcdJson, ReadsChangesAndCompaction) {
  const auto changes = etcd::ParseChanges(
      R"({"result":{"header":{},"events":[{"kv":{"key":"YQ==","value":"dg==",)"
      R"("create_revision":"2","mod_revision":"2","lease":"9007199254740993"}},)"
      R"({"type":"DELETE","kv":{"key":"YQ==","mod_revision":"5"}}]}})");
  ASSERT_TRUE(changes.ok());
  EXPECT_THAT(*changes,
              ::testing::ElementsAre(
                  ::testing::FieldsAre("a", "v", 2, 2, 9007199254740993),
                  ::testing::FieldsAre("a", "", 0, 5, 0)));
  EXPECT_TRUE(absl::IsOutOfRange(
      etcd::ParseChanges(
          R"({"result":{"header":{},"canceled":true,"compact_revision":"4"}})")
          .status()));
}

}  // namespace
}  // namespace pinwheel::internal
