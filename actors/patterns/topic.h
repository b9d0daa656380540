// Publish and subscribe. A message crosses to each loop once, however many
// subscribers live there.
//
//   Ref<Topic<Quote>> quotes = runtime.Spawn<TopicActor<Quote>>();
//   quotes.Send(Subscribe<Quote>{trader});
//   quotes.Send(Quote{"tea", 3});
//
// Every subscriber gets a copy of each message that is published after its
// subscription, and all get them in the same order. A subscription ends with
// its actor's final stop.

#ifndef PINWHEEL_ACTORS_PATTERNS_TOPIC_H_
#define PINWHEEL_ACTORS_PATTERNS_TOPIC_H_

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <vector>

#include "absl/hash/hash.h"
#include "absl/status/status.h"
#include "pinwheel/actors/actor.h"
#include "pinwheel/loop/log.h"
#include "pinwheel/loop/sleep.h"
#include "pinwheel/loop/when.h"

namespace pinwheel {

// What happens to a message for a subscriber that is full, as TrySend judges
// it.
enum class IfSlow : uint8_t {
  kSlowPublishers,  // It is sent, and backpressure reaches the publishers.
  kSkip,            // That subscriber misses it.
  kStop,            // That subscriber is stopped, and a warning is logged.
};

// Subscribing again only changes `if_slow`.
template <typename M>
struct Subscribe {
  using Reply = void;
  Recipient<M> subscriber;
  IfSlow if_slow = IfSlow::kSlowPublishers;
};

// What was published before still arrives.
struct Unsubscribe {
  using Reply = void;
  AnyRef subscriber;
};

struct TopicStats {
  size_t subscribers = 0;
  uint64_t skipped = 0;  // Messages.
  uint64_t stopped = 0;  // Subscribers.
};

struct GetTopicStats {
  using Reply = TopicStats;
};

// Sending an M publishes it.
template <typename M>
struct Topic : Protocol<M, Subscribe<M>, Unsubscribe, GetTopicStats> {};

namespace internal {

// A topic's subscribers on one loop.
template <typename M>
class TopicRelay final : public Actor<Topic<M>> {
 public:
  // It yields now and then, so that the subscribers can take what they have
  // been sent. Otherwise a burst would make them look slow, and be copied for
  // each.
  Task<> On(M message) {
    for (size_t i = 0; i < subscriptions_.size();) {
      if (Offer(subscriptions_[i], message)) ++i;
    }
    unpaused_sends_ += subscriptions_.size();
    if (unpaused_sends_ >= kSendsPerPause) {
      unpaused_sends_ = 0;
      co_await Yield();
    }
  }

  void On(Subscribe<M> request) {
    const AnyRef subscriber = request.subscriber;
    Remove(subscriber);
    const CallbackId watch = this->Watch(
        subscriber, [this, subscriber](const absl::Status& /*why*/) {
          Remove(subscriber);
        });
    places_[subscriber] = {.index = subscriptions_.size(), .watch = watch};
    subscriptions_.push_back(request);
  }

  void On(Unsubscribe request) { Remove(request.subscriber); }

  TopicStats On(GetTopicStats /*request*/) const {
    return {subscriptions_.size(), skipped_, stopped_};
  }

 private:
  static constexpr size_t kSendsPerPause = 64;

  struct Place {
    size_t index;
    CallbackId watch;
  };

  // Returns false if that ended the subscription.
  bool Offer(const Subscribe<M>& subscription, const M& message) {
    const Recipient<M>& subscriber = subscription.subscriber;
    if (subscription.if_slow == IfSlow::kSlowPublishers) {
      // Failing here would end every other subscription too.
      try {
        subscriber.Send(message);
      } catch (const MailboxOverrun&) {
        ++skipped_;
      }
      return true;
    }
    if (!absl::IsResourceExhausted(subscriber.TrySend(M(message)))) return true;
    if (subscription.if_slow == IfSlow::kSkip) {
      ++skipped_;
      return true;
    }
    Log(Severity::kWarning, "stopping " + subscriber.ToString() +
                                ", a slow subscriber to " +
                                this->parent().ToString());
    ++stopped_;
    subscriber.Stop();
    Remove(subscriber);
    return false;
  }

  // The last subscription takes its place.
  void Remove(AnyRef subscriber) {
    const auto found = places_.find(subscriber);
    if (found == places_.end()) return;
    const Place place = found->second;
    this->Cancel(place.watch);
    places_.at(subscriptions_.back().subscriber).index = place.index;
    subscriptions_[place.index] = subscriptions_.back();
    subscriptions_.pop_back();
    places_.erase(found);
  }

  std::vector<Subscribe<M>> subscriptions_;
  std::unordered_map<AnyRef, Place, absl::Hash<AnyRef>> places_;
  size_t unpaused_sends_ = 0;
  uint64_t skipped_ = 0;
  uint64_t stopped_ = 0;
};

}  // namespace internal

template <typename M>
class TopicActor final : public Actor<Topic<M>> {
  static_assert(std::is_copy_constructible_v<M> && !Request<M>,
                "a topic's message is copyable and has no Reply");

 public:
  TopicActor() { this->SetSupervision({.stop_together = true}); }

  void On(const M& message) const {
    for (const Ref<Topic<M>> relay : relays_) relay.Send(message);
  }

  void On(Subscribe<M> request, Responder<void> responder) {
    RelayFor(request.subscriber).Forward(request, std::move(responder));
  }
  void On(Unsubscribe request, Responder<void> responder) {
    RelayFor(request.subscriber).Forward(request, std::move(responder));
  }

  Task<absl::StatusOr<TopicStats>> On(GetTopicStats request) const {
    const auto replies = co_await WhenAll(
        relays_, [request](Ref<Topic<M>> relay) { return relay.Ask(request); });
    TopicStats total;
    for (const absl::StatusOr<TopicStats>& reply : replies) {
      const TopicStats part = co_await OrReturn(reply);
      total.subscribers += part.subscribers;
      total.skipped += part.skipped;
      total.stopped += part.stopped;
    }
    co_return total;
  }

 private:
  Ref<Topic<M>> RelayFor(AnyRef subscriber) {
    // The subscriber may belong to another runtime, with more loops.
    const int loop = subscriber.loop() % this->runtime().loop_count();
    for (const Ref<Topic<M>> relay : relays_) {
      if (relay.loop() == loop) return relay;
    }
    const Ref<Topic<M>> relay =
        this->template Spawn<internal::TopicRelay<M>>({.loop = loop});
    this->Link(relay);
    return relays_.emplace_back(relay);
  }

  std::vector<Ref<Topic<M>>> relays_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_PATTERNS_TOPIC_H_
