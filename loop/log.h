// Everything that Pinwheel logs goes through one replaceable sink.
//
//   pinwheel::SetLogSink([](Severity severity, std::string_view text) { ... });
//   pinwheel::Log(Severity::kWarning, "the cache is cold");

#ifndef PINWHEEL_LOOP_LOG_H_
#define PINWHEEL_LOOP_LOG_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/functional/any_invocable.h"

namespace pinwheel {

enum class Severity : uint8_t { kInfo, kWarning, kError };

// Called on the thread that logs, one call at a time. It must not throw, and
// what it logs itself is discarded.
using LogSink = absl::AnyInvocable<void(Severity, std::string_view)>;

// How many lines of each severity reach the sink in one second. The rest are
// dropped and counted, and the count is logged before the next line of that
// severity that gets through.
inline constexpr int kLogLinesPerSecond = 100;

// Null restores the default, which writes to standard error.
void SetLogSink(LogSink sink);

// Any thread. Control characters are escaped, so one call makes one line.
void Log(Severity severity, std::string_view text);

// Logs a misuse that the program cannot survive, and aborts.
[[noreturn]] void FatalError(std::string_view text);

// The text of the exception that is being handled. Call it in a catch block.
std::string DescribeCurrentException();

namespace internal {

// Like SetLogSink, but with no rate limit. A simulation uses it because its log
// must not depend on real time.
void SetUnlimitedLogSink(LogSink sink);

}  // namespace internal
}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_LOG_H_
