// Where another node's messages come in. An endpoint knows a protocol, so it
// can parse a frame and send the message to its actor.

#ifndef PINWHEEL_NET_CLUSTER_INTERNAL_ENDPOINT_H_
#define PINWHEEL_NET_CLUSTER_INTERNAL_ENDPOINT_H_

#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "pinwheel/actors/ref.h"
#include "pinwheel/net/cluster/internal/marshal.h"
#include "pinwheel/net/cluster/internal/owed_answers.h"
#include "pinwheel/net/cluster/internal/wire.h"

namespace pinwheel::internal::inline cluster {

// Any thread may use one.
class Endpoint {
 public:
  explicit Endpoint(AnyRef actor) : actor_(actor) {}
  virtual ~Endpoint() = default;

  AnyRef actor() const { return actor_; }

  // An error means that nothing was sent, and that no answer is owed.
  virtual absl::Status Deliver(const WireFrame& request,
                               OwedAnswers& answers) const = 0;

 private:
  const AnyRef actor_;
};

// The answer for a key whose shard is not served here. Its sender tries again.
absl::Status ShardNotHere();
bool IsShardNotHere(const absl::Status& status);

absl::Status UnknownMessageType(std::string_view type);

// The answer to a one-way message only says that it has been sent on.
template <typename M>
struct AnswerTo {
  using Type = void;
};
template <Request M>
struct AnswerTo<M> {
  using Type = typename M::Reply;
};

// Parses a frame as whichever of the Ms it names, and returns what
// `deliver(message, responder)` does. That may move from the message.
template <typename... Ms, typename F>
absl::Status ParseMessage(MessageList<Ms...> /*messages*/,
                          const WireFrame& request, OwedAnswers& answers,
                          F deliver) {
  absl::Status status;
  [[maybe_unused]] const auto parse = [&]<typename M>(M message) {
    status = ParseBody(request.body, message);
    if (!status.ok()) return;
    status = deliver(message,
                     answers.Expect<typename AnswerTo<M>::Type>(request.call));
  };
  const bool known =
      ((request.type == NameOf<Ms>() && (parse(Ms()), true)) || ...);
  return known ? status : UnknownMessageType(request.type);
}

// Moves a parsed message to a ref or a key. An error goes to the responder, and
// is returned only if nobody waits there.
template <typename Target, typename M, typename T>
absl::Status SendParsed(const Target& target, M& message,
                        Responder<T> responder) {
  if constexpr (Request<M>) {
    target.Forward(std::move(message), std::move(responder));
  } else {
    absl::Status sent;
    try {
      target.Send(std::move(message));
    } catch (const MailboxOverrun& overrun) {
      sent = absl::ResourceExhaustedError(overrun.what());
    }
    if (!responder.pending()) return sent;
    responder.Reply(std::move(sent));
  }
  return absl::OkStatus();
}

// For an actor that has been published or exported.
template <typename P>
class ActorEndpoint final : public Endpoint {
 public:
  explicit ActorEndpoint(Ref<P> actor) : Endpoint(actor), typed_(actor) {}

  absl::Status Deliver(const WireFrame& request,
                       OwedAnswers& answers) const override {
    if constexpr (RequirePortable(typename P::Messages())) {
      return ParseMessage(typename P::Messages(), request, answers,
                          [this](auto& message, auto responder) {
                            return SendParsed(typed_, message,
                                              std::move(responder));
                          });
    } else {
      return absl::OkStatus();
    }
  }

 private:
  const Ref<P> typed_;
};

}  // namespace pinwheel::internal::inline cluster

#endif  // PINWHEEL_NET_CLUSTER_INTERNAL_ENDPOINT_H_
