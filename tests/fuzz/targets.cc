// The properties that each parser must have, whatever its input.

#include <iconv.h>

#include <algorithm>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "pinwheel/examples/kv_service/resp.h"
#include "pinwheel/net/address.h"
#include "pinwheel/net/cluster/internal/etcd_json.h"
#include "pinwheel/net/cluster/internal/record.h"
#include "pinwheel/net/cluster/internal/wire.h"
#include "pinwheel/net/codec.h"
#include "pinwheel/net/http/internal/frames.h"
#include "pinwheel/net/http/internal/text.h"
#include "pinwheel/net/http/internal/traceparent.h"
#include "pinwheel/net/http/internal/url.h"
#include "pinwheel/tests/net/cluster/test.pb.h"
#include "tests/fuzz/target.h"

namespace pinwheel::fuzz {
namespace {

namespace etcd = internal::etcd;
namespace http = internal::http;
using std::string_literals::operator""s;
using Taken = absl::StatusOr<size_t>;
using Units = std::vector<Strings>;

// Some targets are set up by the first byte of their input.
uint8_t TakeSetting(std::string_view& input) {
  if (input.empty()) return 0;
  const uint8_t setting = input.front();
  input.remove_prefix(1);
  return setting;
}

template <typename C>
void CheckCodec(std::string_view input, C codec, size_t limit) {
  const Parser parser = [codec](std::string_view bytes,
                                Units& units) mutable -> Taken {
    const absl::StatusOr<Frame> frame = codec.Decode(bytes);
    if (!frame.ok()) return frame.status();
    if (frame->size != 0) units.push_back({std::string(frame->payload)});
    return frame->size;
  };
  Reading reading = Read(input, parser);
  std::string encoded;
  const auto append = [&](std::string_view bytes) { encoded += bytes; };
  for (const Strings& unit : reading.units) {
    Require(unit[0].size() <= limit && codec.Encode(unit[0], append).ok());
  }
  if (codec.Encode(input, append).ok()) {
    reading.units.push_back({std::string(input)});
  }
  RequireReadsAs(encoded, parser, reading.units);
  const absl::StatusOr<std::string_view> last = codec.DecodeLast(reading.rest);
  Require(!last.ok() || last->size() <= limit);
}

void CheckFraming(std::string_view input) {
  const size_t limit = TakeSetting(input);
  const auto ending = limit % 2 == 0 ? LineCodec::kLf : LineCodec::kCrLf;
  CheckCodec(input, LineCodec(limit, ending), limit);
  CheckCodec(input, LengthPrefixCodec(limit), limit);
}

Strings FramingSeeds() {
  return {"\5one\ntwo\r\n\r\r\nlast", "\5\0\0\0\3one\0\0\0\0\0\0\0\6"s};
}

void CheckRedis(std::string_view input) {
  const Parser parser = [parser = kv::RequestParser()](std::string_view bytes,
                                                       Units& units) mutable {
    kv::Request request;
    Taken taken = parser.Parse(bytes, request);
    if (taken.ok() && *taken != 0) {
      units.emplace_back(request.words.begin(), request.words.end());
    }
    return taken;
  };
  const Reading reading = Read(input, parser);
  kv::Buffer encoded;
  for (const Strings& words : reading.units) {
    encoded.AppendNumber('*', std::ssize(words));
    for (const std::string& word : words) {
      encoded.AppendBulk(word);
      const std::optional<int64_t> number = kv::ParseInteger(word);
      const int64_t lenient = std::strtoll(word.c_str(), nullptr, 10);
      Require(std::to_string(lenient) == word ? number == lenient : !number);
    }
  }
  RequireReadsAs(encoded.view(0, encoded.size()), parser, reading.units);
}

Strings RedisSeeds() {
  return {"*3\r\n$3\r\nSET\r\n$0\r\n\r\n$3\r\n-12\r\n*0\r\n*-1\r\n",
          "SET \"a\\x41\\n\" 'b\\'c' 9223372036854775807\r\nPING\n"};
}

// The C library's opinion, for comparison.
bool ConvertsFromUtf8(std::string text) {
  static auto* const converter = iconv_open("UTF-16LE", "UTF-8");
  std::string converted(2 * text.size(), '\0');
  char* in = text.data();
  char* out = converted.data();
  size_t in_left = text.size();
  size_t out_left = converted.size();
  return iconv(converter, &in, &in_left, &out, &out_left) == 0;
}

void CheckWebSocket(std::string_view input) {
  const uint8_t setting = TakeSetting(input);
  std::optional<http::FrameMask> mask;
  if (setting % 2 == 1) mask = {'m', '\0', '\xff', static_cast<char>(setting)};
  const size_t limit = size_t{setting} * 2;
  const Parser parser =
      [decoder = http::WebSocketDecoder(mask.has_value(), limit)](
          std::string_view bytes, Units& units) mutable -> Taken {
    const size_t offered = bytes.size();
    if (const auto unit = decoder.Read(bytes)) {
      units.push_back({{static_cast<char>(unit->opcode)}, unit->payload});
    }
    if (!decoder.error()) return offered - bytes.size();
    Require(http::IsCloseCode(decoder.error()->code));
    return absl::InvalidArgumentError(decoder.error()->text);
  };
  const Reading reading = Read(input, parser);
  std::string encoded;
  for (const Strings& unit : reading.units) {
    const auto opcode = static_cast<http::Opcode>(unit[0][0]);
    const bool is_control = opcode >= http::Opcode::kClose;
    Require(unit[1].size() <= (is_control ? http::kMaxControlBytes : limit));
    Require(opcode != http::Opcode::kText || ConvertsFromUtf8(unit[1]));
    encoded += http::EncodeFrame(opcode, unit[1], mask);
  }
  RequireReadsAs(encoded, parser, reading.units);
  Require(http::IsUtf8(input) == ConvertsFromUtf8(std::string(input)));
}

Strings WebSocketSeeds() {
  const http::FrameMask mask = {1, 2, 3, 4};
  return {"\x10\x01\x02h\xc3\x89\x01p\x80\x01\xa9\x88\x04\x03\xe8ok",
          "\xff" + EncodeFrame(http::Opcode::kText, "é€😀 and more", mask) +
              EncodeFrame(http::Opcode::kBinary, std::string(126, 'b'), mask),
          "\0é€😀"s};
}

// Such text cannot break up a request line or a header.
bool IsOneWord(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, absl::ascii_isgraph);
}

void CheckAddress(std::string_view input) {
  if (const absl::StatusOr<Address> address = Address::Parse(input);
      address.ok()) {
    const absl::StatusOr<Address> again = Address::Parse(address->ToString());
    Require(again.ok() && again->ToString() == address->ToString() &&
            again->port() == address->port() &&
            again->known() == address->known());
  } else {
    Require(
        absl::IsInvalidArgument(address.status()) &&
        std::ranges::all_of(address.status().message(), absl::ascii_isprint));
  }

  if (const absl::StatusOr<http::Url> url = http::Url::Parse(input); url.ok()) {
    Require(IsOneWord(url->authority) && IsOneWord(url->target) &&
            url->target.starts_with('/') && Address::Parse(url->address).ok());
    const absl::StatusOr<http::Url> again = http::Url::Parse(
        (url->secure ? "https://" : "http://") + url->authority + url->target);
    Require(again.ok() && again->address == url->address &&
            again->target == url->target);
  }
  Require(http::PercentDecode(input).size() <= input.size());
  Require(http::PercentDecode(http::PercentEncode(
              input, [](unsigned char c) { return c > '9'; })) == input);

  if (const auto trace = http::ParseTraceparent(input)) {
    const std::string text = http::FormatTraceparent(*trace);
    Require(input.substr(2).starts_with(text.substr(2)) &&
            http::ParseTraceparent(text).has_value());
  }
}

Strings AddressSeeds() {
  return {" Example.org.:443",
          "127.0.0.1:80",
          "[::ffff:1.2.3.4]:1",
          "localhost:0",
          "unix:/run/service",
          "wss://[::1]/a b?c=%41#d",
          "http://example.org:8080?q",
          "00-0123456789abcdef0123456789abcdef-0123456789abcdef-01"};
}

std::string Encoded(const internal::WireFrame& frame) {
  internal::FrameEncoder encoder;
  std::string_view bytes;
  Require(encoder.Encode(frame, bytes).ok());
  return std::string(bytes);
}

void CheckCluster(std::string_view input) {
  Read(input, [decoder = internal::FrameDecoder()](std::string_view bytes,
                                                   Units& units) mutable {
    internal::WireFrame frame;
    Taken taken = decoder.Decode(bytes, frame);
    if (!taken.ok() || *taken == 0) return taken;
    units.push_back({Encoded(frame)});
    Require(units.back()[0] == bytes.substr(0, *taken));
    Require(!internal::StatusFromFrame(frame).ok());
    const absl::Status hello = internal::CheckHello(frame, "ours");
    Require(!hello.ok() || frame.key == "ours");
    Require(std::ranges::none_of(hello.message(), absl::ascii_iscntrl));
    return taken;
  });

  test::Number state;
  if (const absl::Status read = internal::DecodeRecord(input, state);
      !read.ok()) {
    return Require(absl::IsDataLoss(read) || absl::IsFailedPrecondition(read));
  }
  const absl::StatusOr<std::string> record = internal::EncodeRecord(state, 1);
  test::Number again;
  Require(record.ok() && internal::DecodeRecord(*record, again).ok() &&
          again.SerializeAsString() == state.SerializeAsString());
}

Strings ClusterSeeds() {
  test::Number state;
  state.set_value(-5);
  return {Encoded(internal::HelloFrame("ours")) +
              Encoded(internal::ErrorFrame(7, absl::NotFoundError("gone"))),
          *internal::EncodeRecord(state, 3)};
}

void CheckEtcd(std::string_view input) {
  const absl::StatusOr<LeaseId> lease = etcd::ParseGrant(input);
  Require(!lease.ok() || *lease != 0);
  const std::vector<StoreOperation> operations = {
      {.verb = StoreOperation::kGet},
      {.verb = StoreOperation::kPut, .fence = {"owner", 2}}};
  const auto outcomes = etcd::ParseCommit(input, operations);
  Require(!outcomes.ok() || outcomes->size() == operations.size());

  // This reader asks the least of a reply, so what it refuses, all must.
  const absl::Status envelope = etcd::ParseRevocation(input);
  for (const absl::Status& status :
       {lease.status(), outcomes.status(), etcd::ParseRenewal(input),
        etcd::ParseListing(input).status(),
        etcd::ParseChanges(input).status()}) {
    Require(envelope.ok() || status == envelope);
  }

  // Any bytes survive as a key.
  const std::string key(input.substr(0, 8));
  const auto listing = etcd::ParseListing(absl::StrCat(
      R"({"header":{},"kvs":[{"key":")", absl::Base64Escape(key), "\"}]}"));
  Require(listing.ok() && listing->entries.at(0).key == key);
}

Strings EtcdSeeds() {
  const std::string pair =
      R"({"key":"YQ==","value":"dg==","create_revision":"2",)"
      R"("mod_revision":"3","lease":"4"})";
  const std::string range = R"({"response_range":{"kvs":[)" + pair + "]}}";
  return {
      R"({"result":{"header":{},"ID":"7","TTL":"5"}})",
      R"({"error":"no leader","message":"no leader","code":14})",
      R"({"error":{"grpc_code":14,"message":"no leader"}})",
      R"({"header":{"revision":"9"},"kvs":[)" + pair + "]}",
      R"({"header":{},"events":[{"kv":)" + pair + "}]}",
      R"({"header":{},"canceled":true,"compact_revision":"4"})",
      absl::StrCat(R"({"header":{},"responses":[{"response_range":{}},)",
                   R"({"response_txn":{"succeeded":true}}]})"),
      absl::StrCat(R"({"header":{},"responses":[{"response_range":{}},)",
                   R"({"response_txn":{"responses":[{"response_range":{}},)",
                   range, "]}}]}")};
}

}  // namespace

std::vector<Target> Targets() {
  return {{"framing", CheckFraming, FramingSeeds},
          {"redis", CheckRedis, RedisSeeds},
          {"websocket", CheckWebSocket, WebSocketSeeds},
          {"address", CheckAddress, AddressSeeds},
          {"cluster", CheckCluster, ClusterSeeds},
          {"etcd", CheckEtcd, EtcdSeeds}};
}

}  // namespace pinwheel::fuzz
