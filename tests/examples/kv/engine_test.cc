// The kv example's parser and store, against models of what they should do.

#include <map>
#include <random>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "pinwheel/examples/kv_service/resp.h"
#include "pinwheel/examples/kv_service/store.h"

namespace kv {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Command = std::vector<std::string>;

std::string Bulk(const std::string& bytes) {
  return "$" + std::to_string(bytes.size()) + "\r\n" + bytes + "\r\n";
}

// Gives the parser `step` more bytes at a time, each time at a new address. An
// error ends the list, as a command of one word.
std::vector<Command> ParseAll(const std::string& input, size_t step) {
  RequestParser parser;
  Request request;
  std::vector<Command> commands;
  std::vector<char> pending;
  for (size_t at = 0; at < input.size(); at += step) {
    const std::string piece = input.substr(at, step);
    pending.insert(pending.end(), piece.begin(), piece.end());
    while (!pending.empty()) {
      const std::vector<char> exact = pending;
      const auto size = parser.Parse({exact.data(), exact.size()}, request);
      if (!size.ok())
        return commands.push_back({size.status().ToString()}), commands;
      if (*size == 0) break;
      commands.emplace_back(request.words.begin(), request.words.end());
      pending.erase(pending.begin(), pending.begin() + *size);
    }
  }
  return commands;
}

TEST(RequestParser, ReadsArraysHoweverTheyAreSplit) {
  std::mt19937 random(1);
  std::vector<Command> commands(100);
  std::string wire;
  for (Command& command : commands) {
    command.resize(random() % 12);
    wire += "*" + std::to_string(command.size()) + "\r\n";
    for (std::string& word : command) {
      word.resize(random() % 14);
      for (char& c : word) c = "\r\n$*1"[random() % 6];
      wire += Bulk(word);
    }
  }
  for (const size_t step : {1, 2, 3, 17, 1000}) {
    EXPECT_EQ(ParseAll(wire, step), commands) << step;
  }
}

TEST(RequestParser, ReadsTypedLinesWithQuotes) {
  EXPECT_THAT(ParseAll(" a\t b \r\n\n"
                       R"("x \"y\"\x41\xZ\n" 'it\'s\n' k"v w" "")"
                       "\n",
                       1),
              ElementsAre(Command{"a", "b"}, Command{},
                          Command{"x \"y\"AxZ\n", "it's\\n", "kv w", ""}));
}

TEST(RequestParser, NamesWhatIsWrongWithAFrame) {
  const std::pair<const char*, const char*> cases[] = {
      {"*x\r\n", "must be a number"},
      {"*1\n", "followed by CRLF"},
      {"*99999999999999999999\r\n", "must be a number"},
      {"*1048577\r\n", "more than 1048576 words"},
      {"*1\r\n+a\r\n", "begin with $"},
      {"*1\r\n$-1\r\n", "negative"},
      {"*1\r\n$33554433\r\n", "32 MiB"},
      {"*1\r\n$1\r\nab\r\n", "stated length"},
      {"get \"a\n", "unbalanced"},
      {"get 'a'b\n", "unbalanced"},
  };
  for (const auto& [input, cause] : cases) {
    EXPECT_THAT(ParseAll(input, 1), ElementsAre(ElementsAre(HasSubstr(cause))));
  }
}

TEST(RequestParser, GivesTheSameResultForDamagedInputHoweverItIsSplit) {
  std::mt19937 random(2);
  for (int i = 0; i < 1000; ++i) {
    std::string input =
        "*2\r\n$3\r\nGET\r\n$10\r\n0123456789\r\nset \"a\\x41\" 'b'\r\n";
    for (int damage = 0; damage < 2; ++damage) {
      input[random() % input.size()] = "*$-019\r\n\"'\\ x"[random() % 14];
    }
    EXPECT_EQ(ParseAll(input, 1), ParseAll(input, input.size())) << input;
  }
}

// Does one operation, and returns its reply followed by its tally.
std::string Do(Store& store, int64_t now, Operation::Kind kind,
               const std::string& key, const std::string& value = "",
               int64_t number = 0) {
  Batch batch;
  batch.arguments.Append(key + value);
  batch.operations.push_back({HashOf(key), number, 0,
                              static_cast<uint32_t>(key.size()),
                              static_cast<uint32_t>(value.size()), kind});
  store.Execute(batch, now);
  std::string reply(batch.replies.view(0, batch.replies.size()));
  for (const Batch::SharedValue& shared : batch.shared_values) {
    reply.insert(shared.offset, *shared.bytes);
  }
  return reply + std::to_string(batch.operations[0].tally);
}

TEST(Store, AgreesWithAMapWhileItGrowsAndShrinks) {
  std::mt19937 random(3);
  Store store;
  std::map<std::string, std::string> model;
  for (int i = 0; i < 30000; ++i) {
    const std::string key = std::to_string(random() % 1000);
    const bool growing = i / 7500 % 2 == 0;
    ASSERT_EQ(Do(store, 1, Operation::kGet, key),
              (model.contains(key) ? Bulk(model[key]) : "$-1\r\n") + "0");
    if (random() % 50 < (growing ? 45U : 1U)) {
      model[key] = std::string(random() % (size_t{1} << (random() % 12)),
                               'a' + (i % 26));
      Do(store, 1, Operation::kSet, key, model[key], random() % 2 * 1000);
    } else {
      ASSERT_EQ(Do(store, 1, Operation::kDelete, key),
                std::to_string(model.erase(key)));
    }
  }
  EXPECT_EQ(Do(store, 1, Operation::kCountKeys, ""),
            std::to_string(model.size()));
}

TEST(Store, KeysExpireOnTimeWhetherOrNotTheyAreRead) {
  Store store;
  for (const char* key : {"read", "unread", "renewed"}) {
    Do(store, 1000, Operation::kSet, key, "9", 2000);
  }
  Do(store, 1000, Operation::kSet, "renewed", "9");
  EXPECT_EQ(Do(store, 1400, Operation::kIncrement, "read", "", 1), ":10\r\n0");
  EXPECT_EQ(Do(store, 1400, Operation::kTimeToLive, "read"), ":2\r\n0");
  store.RemoveExpired(3000);
  EXPECT_EQ(Do(store, 3000, Operation::kCountKeys, ""), "3");
  EXPECT_EQ(store.next_expiry(), 3001);
  EXPECT_EQ(Do(store, 3001, Operation::kExists, "read"), "0");
  store.RemoveExpired(3001);
  EXPECT_EQ(Do(store, 3001, Operation::kCountKeys, ""), "1");
  EXPECT_EQ(store.next_expiry(), std::nullopt);
}

}  // namespace
}  // namespace kv
