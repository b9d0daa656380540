// Turns typed messages and replies into the bodies of frames, and back.

#ifndef PINWHEEL_NET_CLUSTER_INTERNAL_MARSHAL_H_
#define PINWHEEL_NET_CLUSTER_INTERNAL_MARSHAL_H_

#include <concepts>
#include <string>
#include <string_view>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "google/protobuf/message_lite.h"
#include "pinwheel/actors/protocol.h"
#include "pinwheel/actors/responder.h"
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

// A message on its way to another node.
struct OutgoingMessage {
  bool has_asker() const { return forward_reply != nullptr; }

  std::string_view type;
  const Proto* proto = nullptr;
  // Passes the other node's answer on to the asker.
  absl::AnyInvocable<void(const WireFrame&)> forward_reply;
};

template <typename M>
OutgoingMessage MakeOutgoing(const M& message) {
  return {NameOf<M>(), &message};
}

template <typename M, typename V>
OutgoingMessage MakeOutgoing(const M& request, Responder<V> responder) {
  if (!responder.pending()) return MakeOutgoing(request);
  return {NameOf<M>(), &request,
          [responder = std::move(responder)](const WireFrame& answer) mutable {
            absl::StatusOr<V> reply;
            reply.emplace();
            absl::Status status = CheckReply(answer, NameOf<V>());
            if (status.ok()) status = ParseBody(answer.body, *reply);
            if (!status.ok()) reply = std::move(status);
            responder.Reply(std::move(reply));
          }};
}

}  // namespace pinwheel::internal::inline cluster

#endif  // PINWHEEL_NET_CLUSTER_INTERNAL_MARSHAL_H_
