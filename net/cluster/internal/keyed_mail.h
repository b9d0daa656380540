// Another node's message for a keyed actor. The link parses it and sends it to
// the Coordinator, which knows whether this node still owns the key's shard.

#ifndef PINWHEEL_NET_CLUSTER_INTERNAL_KEYED_MAIL_H_
#define PINWHEEL_NET_CLUSTER_INTERNAL_KEYED_MAIL_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "pinwheel/actors/patterns/keyed.h"
#include "pinwheel/loop/pool_allocator.h"
#include "pinwheel/net/cluster/internal/endpoint.h"

namespace pinwheel::internal::inline cluster {

struct KeyedMail {
  // If it is destroyed undelivered, its sender is told ShardNotHere.
  class Contents : public PoolAllocated {
   public:
    virtual ~Contents() = default;
    // `shard` is the KeyedActors that has the key.
    virtual void DeliverTo(AnyRef shard, std::string key) = 0;
  };

  std::string kind;
  std::string key;
  // What the sender believes of the shard's owner.
  uint64_t lease;
  uint64_t token;
  std::unique_ptr<Contents> contents;
};

// For a kind of keyed actor, with protocol P, that this node hosts.
template <typename P>
class KeyedEndpoint final : public Endpoint {
 public:
  explicit KeyedEndpoint(Recipient<KeyedMail> coordinator)
      : Endpoint(coordinator), coordinator_(coordinator) {}

  // The frame's key is "kind/key".
  absl::Status Deliver(const WireFrame& request,
                       OwedAnswers& answers) const override {
    const size_t slash = request.key.find('/');
    const auto send = [&]<typename M, typename T>(M& message,
                                                  Responder<T> responder) {
      coordinator_.Send({.kind = std::string(request.key.substr(0, slash)),
                         .key = std::string(request.key.substr(slash + 1)),
                         .lease = request.incarnation,
                         .token = request.target,
                         .contents = std::make_unique<Parsed<M, T>>(
                             std::move(message), std::move(responder))});
      return absl::OkStatus();
    };
    if constexpr (RequirePortable(typename P::Messages())) {
      return ParseMessage(typename P::Messages(), request, answers, send);
    } else {
      return absl::OkStatus();
    }
  }

 private:
  template <typename M, typename T>
  class Parsed final : public KeyedMail::Contents {
   public:
    Parsed(M&& message, Responder<T> responder)
        : message_(std::move(message)), responder_(std::move(responder)) {}
    ~Parsed() override {
      if (responder_.pending()) responder_.Reply(ShardNotHere());
    }

    void DeliverTo(AnyRef shard, std::string key) override {
      const KeyRef<P> actor(*shard.As<KeyedProtocol<P, std::string>>(),
                            std::move(key));
      SendParsed(actor, message_, std::move(responder_)).IgnoreError();
    }

   private:
    M message_;
    Responder<T> responder_;
  };

  const Recipient<KeyedMail> coordinator_;
};

}  // namespace pinwheel::internal::inline cluster

#endif  // PINWHEEL_NET_CLUSTER_INTERNAL_KEYED_MAIL_H_
