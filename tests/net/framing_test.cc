// Byte order, codecs and addresses: the parts of net/ that need no socket.

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "pinwheel/net/address.h"
#include "pinwheel/net/byte_order.h"
#include "pinwheel/net/codec.h"

namespace pinwheel {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Offers `input` as a stream would, in pieces of at most `longest` bytes.
std::vector<std::string> DecodeAll(Codec& codec, std::string_view input,
                                   size_t longest) {
  std::mt19937 random(longest);
  std::vector<std::string> frames;
  size_t from = 0;
  for (size_t arrived = 0; arrived < input.size();) {
    arrived = std::min(input.size(), arrived + 1 + (random() % longest));
    while (from < arrived) {
      const Frame frame =
          codec.Decode(input.substr(from, arrived - from)).value();
      if (frame.size == 0) break;
      frames.emplace_back(frame.payload);
      from += frame.size;
    }
  }
  if (from < input.size()) {
    frames.emplace_back(codec.DecodeLast(input.substr(from)).value());
  }
  return frames;
}

void ExpectRoundTrip(Codec& codec, std::string_view alphabet) {
  std::mt19937 random(7);
  std::vector<std::string> payloads(200);
  std::string wire;
  for (std::string& payload : payloads) {
    payload.resize(random() % 4 == 0 ? random() % 300 : random() % 3);
    for (char& c : payload) c = alphabet[random() % alphabet.size()];
    ASSERT_TRUE(codec.Encode(payload, [&](auto piece) { wire += piece; }).ok());
  }
  for (const size_t longest : {1, 2, 7, 100, 100000}) {
    EXPECT_EQ(DecodeAll(codec, wire, longest), payloads) << longest;
  }
}

TEST(ByteOrder, WritesTheLowestBytesWithTheHighestFirst) {
  constexpr uint64_t kValue = 0xf1e2d3c4b5a69788;
  const std::pair<std::string, uint64_t> cases[] = {
      {"", 0},
      {"\x88", 0x88},
      {"\x97\x88", 0x9788},
      {"\xa6\x97\x88", 0xa69788},
      {"\xb5\xa6\x97\x88", 0xb5a69788},
      {"\xc4\xb5\xa6\x97\x88", 0xc4b5a69788},
      {"\xd3\xc4\xb5\xa6\x97\x88", 0xd3c4b5a69788},
      {"\xe2\xd3\xc4\xb5\xa6\x97\x88", 0xe2d3c4b5a69788},
      {"\xf1\xe2\xd3\xc4\xb5\xa6\x97\x88", kValue},
  };
  for (const auto& [bytes, value] : cases) {
    EXPECT_EQ(ReadBigEndian(bytes), value);
    std::string written(bytes.size() + 2, '.');
    WriteBigEndian(kValue, written.data() + 1, bytes.size());
    EXPECT_EQ(written, "." + bytes + ".");
    std::string appended = ".";
    AppendBigEndian(kValue, appended, bytes.size());
    EXPECT_EQ(appended, "." + bytes);
  }
}

TEST(ByteOrder, ReadsBackConsecutiveFields) {
  std::mt19937_64 random(7);
  for (int i = 0; i < 1000; ++i) {
    const uint64_t value = random();
    std::string fields(1 + 2 + 4 + 8, '\0');
    char* to = fields.data();
    PutBigEndian<uint8_t>(to, value);
    PutBigEndian<uint16_t>(to, value);
    PutBigEndian<uint32_t>(to, value);
    PutBigEndian<uint64_t>(to, value);
    const char* from = fields.data();
    ASSERT_EQ(TakeBigEndian<uint8_t>(from), value & 0xff);
    ASSERT_EQ(TakeBigEndian<uint16_t>(from), value & 0xffff);
    ASSERT_EQ(TakeBigEndian<uint32_t>(from), value & 0xffffffff);
    ASSERT_EQ(TakeBigEndian<uint64_t>(from), value);
    ASSERT_EQ(from - fields.data(), fields.size());
    ASSERT_EQ(to - fields.data(), fields.size());
  }
}

TEST(LineCodec, GivesBackWhatItEncodedHoweverItIsSplit) {
  LineCodec lf;
  LineCodec crlf(1000, LineCodec::kCrLf);
  ExpectRoundTrip(lf, {"ab\r\0", 4});
  ExpectRoundTrip(crlf, {"ab\r\0", 4});
}

TEST(LineCodec, TakesEitherEndingBlankLinesAndAnUnendedLastLine) {
  LineCodec codec;
  EXPECT_THAT(DecodeAll(codec, "a\r\n\n\r\nb\nc", 1),
              ElementsAre("a", "", "", "b", "c"));
}

TEST(LineCodec, RefusesALongLineBeforeItEnds) {
  LineCodec codec(4);
  EXPECT_THAT(DecodeAll(codec, "1234\r\n", 1), ElementsAre("1234"));
  EXPECT_TRUE(absl::IsResourceExhausted(codec.Decode("12345").status()));
}

TEST(LineCodec, RefusesToEncodeALineBreak) {
  LineCodec codec;
  EXPECT_TRUE(absl::IsInvalidArgument(
      codec.Encode("a\nb", [](auto) { ADD_FAILURE() << "it wrote"; })));
}

TEST(LineCodec, DoesNotSearchTheSameBytesTwice) {
  LineCodec codec;
  EXPECT_EQ(codec.Decode("abc")->size, 0);
  // A stream never changes bytes so. It shows where the search resumes.
  EXPECT_EQ(codec.Decode("a\ncd\n")->size, 5);
}

TEST(LengthPrefixCodec, GivesBackWhatItEncodedHoweverItIsSplit) {
  LengthPrefixCodec codec;
  ExpectRoundTrip(codec, {"a\n\xff\0", 4});
}

TEST(LengthPrefixCodec, RefusesALongFrameByItsPrefixAndReportsACutOne) {
  LengthPrefixCodec codec(256);
  EXPECT_EQ(codec.Decode({"\0\0\1\0", 4})->size, 0);
  EXPECT_TRUE(
      absl::IsResourceExhausted(codec.Decode({"\0\0\1\1", 4}).status()));
  EXPECT_TRUE(absl::IsDataLoss(codec.DecodeLast({"\0\0", 2}).status()));
}

TEST(Address, ParsesWhatPeopleWrite) {
  const struct {
    const char* text;
    const char* shown;
    size_t known;
  } cases[] = {
      {"10.0.0.1:80", "10.0.0.1:80", 1},
      {"[::1]:80", "[::1]:80", 1},
      {"[FE80::A]:0", "[fe80::a]:0", 1},
      {":80", ":80", 2},
      {" LocalHost:65535\r\n", "localhost:65535", 2},
      {"Example.TEST.:443", "example.test.:443", 0},
      {"UNIX:/run/My Service", "unix:/run/My Service", 1},
  };
  for (const auto& [text, shown, known] : cases) {
    const absl::StatusOr<Address> address = Address::Parse(text);
    ASSERT_TRUE(address.ok()) << address.status();
    EXPECT_EQ(address->ToString(), shown);
    EXPECT_EQ(address->known().size(), known) << text;
  }
}

TEST(Address, AnErrorQuotesTheTextAndNamesTheCause) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "no port"},
      {"host", "no port"},
      {"[::1]", "no port"},
      {"host:", "0 to 65535"},
      {"host:65536", "0 to 65535"},
      {"host:-1", "0 to 65535"},
      {"::1:80", "brackets"},
      {"[host]:80", "brackets"},
      {"1.2.3.256:80", "four numbers"},
      {"a..b:80", "1 to 63"},
      {"a b:80", "only letters"},
      {"http://a:80", "not a URL"},
      {"unix:", "socket path"},
  };
  for (const auto& [text, cause] : cases) {
    const std::string error = Address::Parse(text).status().ToString();
    EXPECT_THAT(error, HasSubstr('"' + text + '"'));
    EXPECT_THAT(error, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace pinwheel
