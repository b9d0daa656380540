#include "pinwheel/loop/log.h"

#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace pinwheel {
namespace {

std::string OneLine(std::string_view text) {
  std::string line;
  for (const char c : text) {
    if (absl::ascii_iscntrl(c)) {
      line += absl::CEscape({&c, 1});
    } else {
      line += c;
    }
  }
  return line;
}

void WriteToStandardError(Severity severity, std::string_view text) {
  constexpr std::array kNames = {"info", "warning", "error"};
  std::fprintf(stderr, "pinwheel %s: %.*s\n",
               kNames[static_cast<size_t>(severity)],
               static_cast<int>(text.size()), text.data());
}

class Logger {
 public:
  static Logger& Get() {
    static auto* const logger = new Logger;
    return *logger;
  }

  void SetSink(LogSink sink, bool limited) {
    if (!sink) sink = &WriteToStandardError;
    // The old sink is destroyed after the lock is released, because the
    // destructors of its captures may log.
    const std::lock_guard lock(mutex_);
    std::swap(sink_, sink);
    limited_ = limited;
    windows_ = {};
  }

  void Write(Severity severity, std::string_view text) {
    const std::lock_guard lock(mutex_);
    if (!limited_) return sink_(severity, OneLine(text));
    Window& window = windows_[static_cast<size_t>(severity)];
    const auto now = std::chrono::steady_clock::now();
    if (now >= window.end) {
      if (const int64_t excess = window.lines - kLogLinesPerSecond;
          excess > 0) {
        sink_(severity, absl::StrCat(excess, " log lines were suppressed"));
      }
      window = {.end = now + std::chrono::seconds(1)};
    }
    if (++window.lines <= kLogLinesPerSecond) sink_(severity, OneLine(text));
  }

 private:
  struct Window {
    std::chrono::steady_clock::time_point end;
    int64_t lines = 0;
  };

  std::mutex mutex_;
  LogSink sink_ = &WriteToStandardError;
  bool limited_ = true;
  std::array<Window, 3> windows_ = {};
};

}  // namespace

void SetLogSink(LogSink sink) {
  Logger::Get().SetSink(std::move(sink), /*limited=*/true);
}

void Log(Severity severity, std::string_view text) {
  static constinit thread_local bool logging = false;
  if (std::exchange(logging, true)) return;
  Logger::Get().Write(severity, text);
  logging = false;
}

namespace internal {

void SetUnlimitedLogSink(LogSink sink) {
  Logger::Get().SetSink(std::move(sink), /*limited=*/false);
}

}  // namespace internal

void FatalError(std::string_view text) {
  WriteToStandardError(Severity::kError, text);
  std::abort();
}

std::string DescribeCurrentException() {
  try {
    throw;
  } catch (const std::exception& exception) {
    return exception.what();
  } catch (...) {
    return "an exception that is not a std::exception";
  }
}

}  // namespace pinwheel
