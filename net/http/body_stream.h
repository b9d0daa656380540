// A body that comes in pieces. The source is asked for a piece only when the
// consumer is ready for one, so the slower side sets the pace.
//
//   while (auto piece = co_await OrReturn(co_await stream.Next())) Use(*piece);
//
//   BodyStream three([left = 3]() mutable -> Task<BodyPiece> {
//     if (left-- == 0) co_return std::nullopt;
//     co_return "piece\n";
//   });

#ifndef PINWHEEL_NET_HTTP_BODY_STREAM_H_
#define PINWHEEL_NET_HTTP_BODY_STREAM_H_

#include <memory>
#include <optional>
#include <string>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "pinwheel/loop/task.h"

namespace pinwheel {

// A piece of a body, or std::nullopt at its end.
using BodyPiece = absl::StatusOr<std::optional<std::string>>;

// A BodyStream can be sent to any loop. Its source is always called and
// destroyed on the loop that made it, and may outlive the actor that made it.
class BodyStream {
 public:
  using Source = absl::AnyInvocable<Task<BodyPiece>()>;

  // An empty stream.
  BodyStream() = default;
  // Copies share the source, and the last one destroys it.
  explicit BodyStream(Source source);

  // One call at a time. Cancelling it loses no data from a connection.
  Task<BodyPiece> Next() const;

  explicit operator bool() const { return shared_ != nullptr; }

 private:
  class Shared;

  std::shared_ptr<Shared> shared_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_NET_HTTP_BODY_STREAM_H_
