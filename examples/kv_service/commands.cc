#include "pinwheel/examples/kv_service/commands.h"

#include <algorithm>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"

namespace kv {
namespace {

using Words = std::span<const std::string_view>;

constexpr size_t kLongestQuote = 128;
// Redis refuses a time whose sum with the date overflows. This stands in for
// the date, and leaves room for any reading of the loop's clock.
constexpr int64_t kLongestMilliseconds = INT64_MAX - 2'000'000'000'000;

// A short word as a number, whatever the case of its letters.
constexpr uint64_t Code(std::string_view word) {
  if (word.size() > 7) return 0;
  uint64_t code = 0;
  for (const char c : word) code = (code << 8) | static_cast<uint8_t>(c | 0x20);
  return code;
}

// Adds an error instead if the time is not a number, or is out of range.
std::optional<int64_t> Milliseconds(std::string_view text, int64_t unit,
                                    int64_t least, Round& round) {
  const std::optional<int64_t> number = ParseInteger(text);
  if (!number) {
    round.AddError(kNotAnInteger);
  } else if (*number < least || *number > kLongestMilliseconds / unit) {
    round.AddError("invalid expire time");
  } else {
    return *number * unit;
  }
  return std::nullopt;
}

void SetWithOptions(Words arguments, Round& round) {
  const uint64_t option = Code(arguments[2]);
  bool valid = arguments.size() % 2 == 0 &&
               (option == Code("ex") || option == Code("px"));
  // As in Redis, an option may be repeated, and the last one counts.
  for (size_t i = 4; i < arguments.size(); i += 2) {
    valid = valid && Code(arguments[i]) == option;
  }
  if (!valid) return round.AddError("syntax error: SET takes one of EX and PX");
  const int64_t unit = option == Code("ex") ? 1000 : 1;
  if (const auto time = Milliseconds(arguments.back(), unit, 1, round)) {
    round.Add(Operation::kSet, arguments[0], arguments[1], *time);
  }
}

void Expire(std::string_view key, std::string_view seconds, Round& round) {
  if (const auto time = Milliseconds(seconds, 1000, INT64_MIN / 1000, round)) {
    round.Add(Operation::kExpire, key, {}, *time);
  }
}

void IncrementBy(std::string_view key, std::string_view amount, Round& round) {
  const std::optional<int64_t> number = ParseInteger(amount);
  if (!number) return round.AddError(kNotAnInteger);
  round.Add(Operation::kIncrement, key, {}, *number);
}

void Tally(Operation::Kind kind, Words keys, Round& round) {
  for (const std::string_view key : keys) round.Add(kind, key);
  round.AddTotal();
}

void Reply(std::string_view text, Round& round) {
  round.AddText([text](Buffer& out) { out.Append(text); });
}

void MultiSet(Words pairs, Round& round) {
  for (size_t i = 0; i < pairs.size(); i += 2) {
    round.Add(Operation::kPut, pairs[i], pairs[i + 1]);
  }
  Reply(kOk, round);
}

void Refuse(const char* cause, std::string_view name, Round& round) {
  round.AddError(absl::StrCat(cause, " '",
                              std::string(name.substr(0, kLongestQuote)), "'"));
}

}  // namespace

size_t CommandReader::Read(std::string_view input, Round& round) {
  if (unfinished()) ContinueMultiGet(round);
  size_t taken = 0;
  while (taken < input.size() && !round.full() && !done_) {
    const absl::StatusOr<size_t> size =
        parser_.Parse(input.substr(taken), round.request());
    if (!size.ok()) {
      round.AddError(absl::StrCat("Protocol error: ", size.status().message()));
      done_ = true;
    }
    if (size.value_or(0) == 0) break;
    taken += *size;
    if (!round.request().words.empty()) Dispatch(round.request().words, round);
  }
  return taken;
}

void CommandReader::Dispatch(Words words, Round& round) {
  const Words arguments = words.subspan(1);
  const size_t count = arguments.size();
  switch (Code(words[0])) {
    case Code("get"):
      if (count == 1) return round.Add(Operation::kGet, arguments[0]);
      break;
    case Code("set"):
      if (count > 2) return SetWithOptions(arguments, round);
      if (count == 2)
        return round.Add(Operation::kSet, arguments[0], arguments[1]);
      break;
    case Code("del"):
      if (count > 0) return Tally(Operation::kDelete, arguments, round);
      break;
    case Code("exists"):
      if (count > 0) return Tally(Operation::kExists, arguments, round);
      break;
    case Code("incr"):
      if (count == 1) return IncrementBy(arguments[0], "1", round);
      break;
    case Code("incrby"):
      if (count == 2) return IncrementBy(arguments[0], arguments[1], round);
      break;
    case Code("mget"):
      if (count > 0) return MultiGet(arguments, round);
      break;
    case Code("mset"):
      if (count > 0 && count % 2 == 0) return MultiSet(arguments, round);
      break;
    case Code("expire"):
      if (count == 2) return Expire(arguments[0], arguments[1], round);
      break;
    case Code("ttl"):
      if (count == 1) return round.Add(Operation::kTimeToLive, arguments[0]);
      break;
    case Code("dbsize"):
      if (count != 0) break;
      round.AddToEveryShard(Operation::kCountKeys);
      return round.AddTotal();
    case Code("ping"):
      if (count == 0) return Reply("+PONG\r\n", round);
      [[fallthrough]];
    case Code("echo"):
      if (count != 1) break;
      return round.AddText([&](Buffer& out) { out.AppendBulk(arguments[0]); });
    case Code("quit"):
      done_ = true;
      return Reply(kOk, round);
    // A web page can make a browser send HTTP here, with commands in its body.
    case Code("post"):
    case Code("host:"):
      done_ = true;
      return round.AddError("Protocol error: this is not an HTTP server");
    default:
      return Refuse("unknown command", words[0], round);
  }
  Refuse("wrong number of arguments for", words[0], round);
}

void CommandReader::MultiGet(Words keys, Round& round) {
  round.AddText([&](Buffer& out) { out.AppendNumber('*', std::ssize(keys)); });
  for (; !keys.empty() && !round.full(); keys = keys.subspan(1)) {
    round.Add(Operation::kGet, keys.front());
  }
  later_key_sizes_.reserve(keys.size());
  for (auto key = keys.rbegin(); key != keys.rend(); ++key) {
    later_keys_.insert(later_keys_.end(), key->begin(), key->end());
    later_key_sizes_.push_back(key->size());
  }
}

void CommandReader::ContinueMultiGet(Round& round) {
  for (; unfinished() && !round.full(); later_key_sizes_.pop_back()) {
    const size_t start = later_keys_.size() - later_key_sizes_.back();
    round.Add(Operation::kGet,
              {later_keys_.data() + start, later_key_sizes_.back()});
    later_keys_.resize(start);
  }
  if (unfinished()) return;
  later_keys_ = std::vector<char>();
  later_key_sizes_ = std::vector<uint32_t>();
}

}  // namespace kv
