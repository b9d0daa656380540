// Seeded properties of the parsers: how the input is split never matters.

#include "pinwheel/net/http/internal/parser.h"

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "pinwheel/net/http/headers.h"
#include "pinwheel/net/http/internal/frames.h"
#include "pinwheel/net/http/message.h"

namespace pinwheel::internal::http {
namespace {

// Offers the input as a Stream does, in pieces of up to `longest` bytes.
void Feed(std::string_view input, size_t longest, std::mt19937& random,
          absl::FunctionRef<void(std::string_view&)> read) {
  std::string kept;
  while (!input.empty()) {
    const std::string_view piece = input.substr(0, 1 + (random() % longest));
    input.remove_prefix(piece.size());
    // An exact allocation lets a sanitizer see a read past the end.
    kept += piece;
    const std::vector<char> copy(kept.begin(), kept.end());
    std::string_view rest(copy.data(), copy.size());
    for (size_t size = 0; !rest.empty() && size != rest.size();) {
      size = rest.size();
      read(rest);
    }
    kept = rest;
  }
}

// Each whole request, and then "!" if the input is refused.
std::string ParseRequests(std::string_view input, size_t longest,
                          std::mt19937& random) {
  HttpParser parser(1000);
  std::string all;
  std::string one;
  Feed(input, longest, random, [&](std::string_view& rest) {
    HttpHead head;
    if (parser.in_body()) {
      if (!parser.ReadBody(rest, one)) return;
    } else {
      if (!parser.ReadHead(HttpParser::kRequest, rest, head)) return;
      one = std::string(head.target) + "|" + std::string(head.fields) + "|";
    }
    if (!parser.in_body()) all += one + ";";
  });
  return parser.error() ? all + "!" : all;
}

std::string ParseFrames(std::string_view input, size_t longest,
                        std::mt19937& random) {
  WebSocketDecoder decoder(true, 1 << 20);
  std::string all;
  Feed(input, longest, random, [&](std::string_view& rest) {
    if (const auto message = decoder.Read(rest)) {
      absl::StrAppend(&all, static_cast<int>(message->opcode), message->payload,
                      ";");
    }
  });
  return decoder.error() ? all + "!" : all;
}

void ExpectSplitsAndDamageChangeNothing(const std::string& input,
                                        const std::string& expected,
                                        decltype(ParseFrames) parse) {
  std::mt19937 random(1);
  for (const size_t longest : {1, 2, 3, 7, 50, 1 << 30}) {
    EXPECT_EQ(parse(input, longest, random), expected) << longest;
  }
  for (int round = 0; round < 1500; ++round) {
    std::string damaged = input;
    // The last request or frame is left whole, so that a verdict is due.
    damaged[random() % (input.size() / 2)] =
        round % 2 == 0 ? static_cast<char>(random()) : "\r\n0;: "[random() % 6];
    ASSERT_EQ(parse(damaged, 1 + (round % 9), random),
              parse(damaged, 1 << 30, random))
        << testing::PrintToString(damaged);
  }
}

TEST(HttpParserTest, GivesTheSameRequestsHoweverTheyAreSplit) {
  const std::string chunked = "Transfer-Encoding: chunked\r\n";
  const std::string padding = "Padding: " + std::string(220, 'x') + "\r\n";
  ExpectSplitsAndDamageChangeNothing(
      "\r\nPUT /a HTTP/1.1\r\nContent-Length: 3\r\n\r\nabc"
      "PUT /b HTTP/1.1\r\n" +
          chunked +
          "\r\n0\r\n\r\n"
          "PUT /c HTTP/1.1\r\n" +
          chunked +
          "\r\n2;x=\"y\"\r\nde\r\nA\r\n0123456789\r\n0\r\nLate: 1\r\n\r\n"
          "GET /d HTTP/1.0\r\n\r\nGET /e HTTP/1.1\r\n" +
          padding + "\r\n",
      "/a|Content-Length: 3\r\n|abc;/b|" + chunked + "|;/c|" + chunked +
          "|de0123456789;/d||;/e|" + padding + "|;",
      ParseRequests);
}

TEST(WebSocketDecoderTest, GivesTheSameMessagesHoweverTheyAreSplit) {
  const FrameMask mask = {1, 2, 3, '\xf4'};
  const std::string longer(300, 'x');
  std::string first = EncodeFrame(Opcode::kText, "a fragment, ", mask);
  first[0] &= 0x7f;
  ExpectSplitsAndDamageChangeNothing(
      first + EncodeFrame(Opcode::kPing, "", mask) +
          EncodeFrame(Opcode::kContinuation, "\xe2\x82\xac", mask) +
          EncodeFrame(Opcode::kBinary, longer, mask),
      "9;1a fragment, \xe2\x82\xac;2" + longer + ";", ParseFrames);
}

TEST(WebSocketDecoderTest, EncodesTheStandardsExample) {
  EXPECT_EQ(EncodeFrame(Opcode::kText, "Hello",
                        FrameMask{'\x37', '\xfa', '\x21', '\x3d'}),
            "\x81\x85\x37\xfa\x21\x3d\x7f\x9f\x4d\x51\x58");
}

TEST(WebSocketDecoderTest, KnowsTheEdgesOfUtf8) {
  for (const std::string text :
       {"\x7f", "\xc2\x80", "\xe0\xa0\x80", "\xed\x9f\xbf", "\xee\x80\x80",
        "\xf0\x90\x80\x80", "\xf4\x8f\xbf\xbf"}) {
    EXPECT_TRUE(IsUtf8("1234567" + text + "12345678")) << text;
  }
  for (const std::string text :
       {"\x80", "\xc1\xbf", "\xe0\x9f\xbf", "\xed\xa0\x80", "\xed\xbf\xbf",
        "\xf0\x8f\xbf\xbf", "\xf4\x90\x80\x80", "\xf8\x88\x80\x80\x80",
        "\xe2\x82", "\xff"}) {
    EXPECT_FALSE(IsUtf8("1234567" + text + "12345678")) << text;
    EXPECT_FALSE(IsUtf8("12345678" + text)) << text;
  }
}

TEST(HttpHeadersTest, FindsReplacesAndRemovesInAnyLetterCase) {
  HttpHeaders headers = {{"A", " 1:2 "}, {"B", ""}, {"a", "x, Y"}};
  EXPECT_EQ(headers.Get("a"), "1:2");
  EXPECT_EQ(headers.Get("b"), "");
  EXPECT_TRUE(headers.Lists("A", "y"));
  headers.Set("a", *headers.Get("A"));
  headers.Remove("b");
  EXPECT_EQ(HeaderText::Of(headers), "a: 1:2\r\n");
}

TEST(HttpRequestTest, AnyTextSurvivesAQuery) {
  std::string text;
  for (int byte = 0; byte < 256; ++byte) text += static_cast<char>(byte);
  const HttpRequest request = {.url = "/?a=" + UrlEncode(text) + "&b"};
  EXPECT_EQ(request.Query("a"), text);
  EXPECT_EQ(request.Query("b"), "");
  EXPECT_EQ(request.Query("c"), std::nullopt);
}

}  // namespace
}  // namespace pinwheel::internal::http
