// Between typed messages and the bodies of frames.

#ifndef PINWHEEL_NET_CLUSTER_INTERNAL_MARSHAL_H_
#define PINWHEEL_NET_CLUSTER_INTERNAL_MARSHAL_H_

#include <array>
#include <concepts>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "google/protobuf/message_lite.h"
#include "pinwheel/actors/ref.h"
#include "pinwheel/net/cluster/internal/wire.h"

namespace pinwheel::internal::inline cluster {

using Proto = google::protobuf::MessageLite;

template <typename M>
concept Portable = std::derived_from<M, Proto> &&
                   (!Request<M> || std::derived_from<typename M::Reply, Proto>);

template <typename... Ms>
constexpr bool RequirePortable(MessageList<Ms...> /*messages*/) {
  static_assert((Portable<Ms> && ...),
                "every message of a remote protocol must be a Protocol Buffer");
  return (Portable<Ms> && ...);
}

template <typename T>
std::string_view NameOf() {
  static const auto* const kName = new std::string(T().GetTypeName());
  return *kName;
}

absl::Status ParseBody(std::string_view body, Proto& into);
// The error that a frame holds in place of a reply of type `expected`.
absl::Status CheckReply(const WireFrame& answer, std::string_view expected);

// Passes the answer to a request for a V on to its asker.
using SettleFunction = void (*)(ReplyTo, const WireFrame&);

template <typename V>
void Settle(ReplyTo to, const WireFrame& answer) {
  V value;
  absl::Status status = CheckReply(answer, NameOf<V>());
  if (status.ok()) status = ParseBody(answer.body, value);
  if (!status.ok()) return SendStatus(to, std::move(status));
  SendReply(to, std::move(value));
}

// A message on its way out. `settle` is null unless an asker waits.
struct Outgoing {
  std::string_view type;
  const Proto* proto = nullptr;
  ReplyTo reply_to = 0;
  SettleFunction settle = nullptr;
};

template <typename M>
Outgoing MakeOutgoing(const M& message, ReplyTo reply_to) {
  Outgoing outgoing = {NameOf<M>(), &message, reply_to};
  if constexpr (Request<M>) {
    if (reply_to != 0) outgoing.settle = &Settle<typename M::Reply>;
  }
  return outgoing;
}

// How one type of message comes in, and how its reply goes out.
struct Intake {
  std::string_view type;
  // Parses the body and sends it. A one-way message is answered at once.
  absl::Status (*deliver)(ActorId to, std::string_view key,
                          std::string_view body, ReplyTo reply_to);
  // Puts a reply that is not a Status into a frame.
  void (*fill_reply)(Envelope& reply, WireFrame& frame);
};

using Intakes = std::span<const Intake>;

// An error names the type.
absl::StatusOr<const Intake*> FindIntake(Intakes intakes,
                                         std::string_view type);

// `Address::At(id, key)` gives something with the verbs of a Ref.
template <typename Address, typename M>
Intake MakeIntake() {
  return {.type = NameOf<M>(),
          .deliver =
              [](ActorId to, std::string_view key, std::string_view body,
                 ReplyTo reply_to) {
                M message;
                absl::Status parsed = ParseBody(body, message);
                if (!parsed.ok()) return parsed;
                if constexpr (Request<M>) {
                  Address::At(to, key).Forward(
                      std::move(message),
                      Responder<typename M::Reply>(reply_to));
                } else {
                  try {
                    Address::At(to, key).Send(std::move(message));
                  } catch (const MailboxOverrun& overrun) {
                    return absl::ResourceExhaustedError(overrun.what());
                  }
                  SendReply(reply_to, Done{});
                }
                return parsed;
              },
          .fill_reply =
              []([[maybe_unused]] Envelope& reply,
                 [[maybe_unused]] WireFrame& frame) {
                if constexpr (Request<M>) {
                  frame.type = NameOf<typename M::Reply>();
                  frame.message = &Payload<typename M::Reply>::In(reply);
                }
              }};
}

template <typename Address, typename... Ms>
Intakes IntakesOf(MessageList<Ms...> messages) {
  if constexpr (RequirePortable(decltype(messages)())) {
    static const std::array<Intake, sizeof...(Ms)> kIntakes = {
        MakeIntake<Address, Ms>()...};
    return kIntakes;
  }
  return {};
}

}  // namespace pinwheel::internal::inline cluster

#endif  // PINWHEEL_NET_CLUSTER_INTERNAL_MARSHAL_H_
