#include "pinwheel/examples/kv_service/resp.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace kv {
namespace {

constexpr size_t kLongestNumberLine = 24;
constexpr size_t kKeptCapacity = size_t{32} << 10;

// Walks over the parts of an array. A step that fails leaves it where it was,
// and sets `error` unless the input has merely run out.
struct Scanner {
  bool Fail(const char* what) { return error = what, false; }

  // Reads a line such as "$5\r\n".
  bool Header(char type, int64_t& number) {
    const char* next = at;
    if (next == end) return false;
    if (*next++ != type) return Fail("each word of an array must begin with $");
    const bool negative = next != end && *next == '-';
    const char* const digits = next += negative ? 1 : 0;
    const char* const last = digits + std::min<ptrdiff_t>(end - digits, 18);
    for (number = 0; next != last && *next >= '0' && *next <= '9'; ++next) {
      number = (number * 10) + (*next - '0');
    }
    if (next == end || (*next == '\r' && next + 1 == end)) return false;
    if (next == digits || next[0] != '\r' || next[1] != '\n') {
      return Fail("a length must be a number followed by CRLF");
    }
    if (negative) number = -number;
    at = next + 2;
    return true;
  }

  [[gnu::always_inline]] bool Word(std::string_view& word) {
    const char* const start = at;
    int64_t size = 0;
    if (!Header('$', size)) return false;
    const char* const data = std::exchange(at, start);
    if (size < 0) return Fail("a word has a negative length");
    if (std::cmp_greater(size, kMaxValueBytes)) {
      return Fail("a key or value is longer than 32 MiB");
    }
    if (std::cmp_greater(data - begin + size, kMaxRequestBytes)) {
      return Fail("a command is longer than 96 MiB");
    }
    if (end - data < size + 2) return false;
    if (data[size] != '\r' || data[size + 1] != '\n') {
      return Fail("a word must be followed by CRLF, after its stated length");
    }
    word = {data, static_cast<size_t>(size)};
    at = data + size + 2;
    return true;
  }

  absl::StatusOr<size_t> Stuck() const {
    if (error == nullptr) return 0;
    return absl::InvalidArgumentError(error);
  }

  const char* begin;
  const char* end;
  const char* at = begin;
  const char* error = nullptr;
};

// Takes what follows a backslash between double quotes off `line`.
char TakeEscape(std::string_view& line) {
  uint8_t byte = 0;
  if (line.size() >= 3 && line[0] == 'x' &&
      std::from_chars(&line[1], line.data() + 3, byte, 16).ptr ==
          line.data() + 3) {
    line.remove_prefix(3);
    return static_cast<char>(byte);
  }
  const char letter = line.front();
  line.remove_prefix(1);
  const size_t known = std::string_view("nrtba").find(letter);
  return known == std::string_view::npos ? letter : "\n\r\t\b\a"[known];
}

// Moves one word from `line` to `out`. Returns false if its quotes are
// unbalanced.
bool TakeWord(std::string_view& line, std::string& out) {
  const auto at_gap = [&] {
    return line.empty() || absl::ascii_isspace(line[0]);
  };
  char quote = 0;
  while (quote != 0 ? !line.empty() : !at_gap()) {
    const char c = line.front();
    line.remove_prefix(1);
    if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    } else if (quote != 0 && c == quote) {
      return at_gap();
    } else if (c == '\\' && !line.empty() &&
               (quote == '"' || (quote != 0 && line[0] == quote))) {
      out += TakeEscape(line);
    } else {
      out += c;
    }
  }
  return quote == 0;
}

}  // namespace

absl::StatusOr<size_t> RequestParser::Parse(std::string_view input,
                                            Request& request) {
  request.words.clear();
  return input.starts_with('*') ? ParseArray(input, request)
                                : ParseLine(input, request);
}

absl::StatusOr<size_t> RequestParser::ParseArray(std::string_view input,
                                                 Request& request) {
  Scanner scanner = {input.data(), input.data() + input.size()};
  std::string_view word;
  // An array that came in pieces is read once more when it is complete.
  if (missing_ > 0) {
    scanner.at += resume_at_;
    while (missing_ > 0 && scanner.Word(word)) --missing_;
    resume_at_ = std::exchange(scanner.at, scanner.begin) - scanner.begin;
    if (missing_ > 0) return scanner.Stuck();
  }
  int64_t count = 0;
  if (!scanner.Header('*', count)) return scanner.Stuck();
  if (std::cmp_greater(count, kMaxWords)) {
    return absl::InvalidArgumentError(
        absl::StrCat("a command has more than ", kMaxWords, " words"));
  }
  for (; count > 0 && scanner.Word(word); --count) {
    request.words.emplace_back(word.data(), word.size());
  }
  if (count <= 0) return scanner.at - scanner.begin;
  missing_ = count;
  resume_at_ = scanner.at - scanner.begin;
  return scanner.Stuck();
}

absl::StatusOr<size_t> RequestParser::ParseLine(std::string_view input,
                                                Request& request) {
  const absl::StatusOr<pinwheel::Frame> frame = lines_.Decode(input);
  if (!frame.ok()) return frame.status();
  std::string& out = request.unquoted;
  out.clear();
  out.reserve(frame->payload.size());  // So that the views stay valid.
  for (std::string_view line = frame->payload; !line.empty();) {
    if (absl::ascii_isspace(line.front())) {
      line.remove_prefix(1);
      continue;
    }
    const size_t start = out.size();
    if (!TakeWord(line, out)) {
      return absl::InvalidArgumentError("unbalanced quotes in request");
    }
    request.words.push_back(std::string_view(out).substr(start));
  }
  return frame->size;
}

std::optional<int64_t> ParseInteger(std::string_view text) {
  if ((text.starts_with('0') && text.size() > 1) || text.starts_with("-0")) {
    return std::nullopt;
  }
  int64_t number = 0;
  const auto parsed =
      std::from_chars(text.data(), text.data() + text.size(), number);
  if (parsed.ec != std::errc() || parsed.ptr != text.data() + text.size())
    return std::nullopt;
  return number;
}

void Buffer::AppendNumber(char type, int64_t number) {
  char* const start = Room(kLongestNumberLine);
  *start = type;
  char* const end =
      std::to_chars(start + 1, start + kLongestNumberLine, number).ptr;
  end[0] = '\r';
  end[1] = '\n';
  size_ += end + 2 - start;
}

void Buffer::AppendBulk(std::string_view bytes) {
  Room(kLongestNumberLine + bytes.size() + 2);
  AppendNumber('$', static_cast<int64_t>(bytes.size()));
  Append(bytes);
  Append("\r\n");
}

void Buffer::AppendError(std::string_view text) {
  Append("-ERR ");
  Append(text);
  std::replace_if(
      data_.get() + size_ - text.size(), data_.get() + size_,
      [](char c) { return c == '\r' || c == '\n'; }, ' ');
  Append("\r\n");
}

void Buffer::Clear() {
  size_ = 0;
  if (capacity_ > kKeptCapacity) *this = {};
}

void Buffer::Grow(size_t bytes) {
  const size_t capacity = std::max({size_ + bytes, capacity_ * 2, size_t{128}});
  auto larger = std::make_unique_for_overwrite<char[]>(capacity);
  std::copy_n(data_.get(), size_, larger.get());
  data_ = std::move(larger);
  capacity_ = capacity;
}

}  // namespace kv
