// One actor for each key, started by its first message and retired when idle.
//
//   class AccountActor : public Actor<Account> {
//    public:
//     // The key is first.
//     AccountActor(std::string owner, Ref<Ledger> ledger);
//     ...
//   };
//
//   Keyed<Account> accounts = runtime.Spawn<KeyedActors<AccountActor>>(
//       KeyedOptions{.idle_timeout = 30s}, ledger);
//   accounts["alice"].Send(Deposit{5});
//   absl::StatusOr<int> balance = co_await accounts["alice"].Ask(Balance{});
//
// To retire an actor is to drain it, so OnDrain is the place to save its state.
// Mail that comes meanwhile waits, in order, for a successor, which is not
// built until its predecessor has been destroyed.

#ifndef PINWHEEL_ACTORS_PATTERNS_KEYED_H_
#define PINWHEEL_ACTORS_PATTERNS_KEYED_H_

#include <chrono>
#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <unordered_map>
#include <utility>

#include "absl/hash/hash.h"
#include "absl/status/status.h"
#include "pinwheel/actors/actor.h"
#include "pinwheel/actors/patterns/internal/key_supervisor.h"
#include "pinwheel/actors/relay.h"
#include "pinwheel/loop/intrusive_list.h"

namespace pinwheel {

struct KeyedOptions {
  // How long an actor stays after the last message for its key.
  Duration idle_timeout = std::chrono::minutes(2);
  // Past this many, a new key retires the actor that has been idle longest.
  size_t max_actors = 1'000'000;
  // For each actor. Unless it names a loop, the actors are spread.
  SpawnOptions actor = {};
  // Each key has a restart budget of its own. When that is used up, the waiting
  // mail becomes dead letters, and the next message starts afresh.
  Supervision supervision = {};
};

// A message with the key that it is for.
template <typename Key, typename M>
struct ForKey {
  Key key;
  M message;
};
template <typename Key, Request M>
struct ForKey<Key, M> {
  using Reply = typename M::Reply;
  Key key;
  M message;
};

// How many keys are in use, counting those that are being retired.
struct CountKeys {
  using Reply = size_t;
};

namespace internal {

template <typename Key, typename... Ms>
Protocol<CountKeys, ForKey<Key, Ms>...> WithKeys(MessageList<Ms...>);

}  // namespace internal

template <typename P, typename Key>
struct KeyedProtocol
    : decltype(internal::WithKeys<Key>(typename P::Messages())){};

// The actor for one key, whether or not it is running. Recipient documents each
// operation.
template <typename P, typename Key = std::string>
class KeyRef {
 public:
  KeyRef(Ref<KeyedProtocol<P, Key>> set, Key key)
      : set_(set), key_(std::move(key)) {}

  template <typename M>
  void Send(M message) const {
    set_.Send(Addressed(message));
  }
  template <typename M>
  absl::Status TrySend(M&& message) const {
    using Plain = std::decay_t<M>;
    ForKey<Key, Plain> addressed = {key_, std::forward<M>(message)};
    absl::Status status = set_.TrySend(std::move(addressed));
    if constexpr (std::is_same_v<M, Plain>) {
      // A failed TrySend moves nothing.
      // NOLINTNEXTLINE(bugprone-use-after-move)
      if (!status.ok()) message = std::move(addressed.message);
    }
    return status;
  }
  template <typename M>
  auto Push(M message) const {
    return set_.Push(Addressed(message));
  }
  template <typename M>
  auto Ask(M request, Duration timeout = kDefaultAskTimeout) const {
    return set_.Ask(Addressed(request), timeout);
  }
  template <typename M>
  auto BlockingAsk(M request, Duration timeout = kDefaultAskTimeout) const {
    return set_.BlockingAsk(Addressed(request), timeout);
  }
  template <typename M, typename T>
  void Forward(M request, Responder<T> responder) const {
    set_.Forward(Addressed(request), std::move(responder));
  }

  const Key& key() const { return key_; }

 private:
  template <typename M>
  ForKey<Key, M> Addressed(M& message) const {
    return {key_, std::move(message)};
  }

  Ref<KeyedProtocol<P, Key>> set_;
  Key key_;
};

// A ref to a KeyedActors whose actors have protocol P. Drain and Stop apply to
// all of them.
template <typename P, typename Key = std::string>
class Keyed : public Ref<KeyedProtocol<P, Key>> {
 public:
  Keyed() = default;
  // NOLINTNEXTLINE(google-explicit-constructor)
  Keyed(Ref<KeyedProtocol<P, Key>> set) : Ref<KeyedProtocol<P, Key>>(set) {}

  KeyRef<P, Key> operator[](Key key) const { return {*this, std::move(key)}; }
};

// The parent of the actors of class A, each of which is built from its key and
// copies of `args`. Key is anything that absl::Hash accepts.
template <typename A, typename Key = std::string>
class KeyedActors final
    : public Actor<KeyedProtocol<typename A::ProtocolType, Key>> {
  using P = typename A::ProtocolType;
  using KeySupervisor = internal::KeySupervisor<P, Key>;

 public:
  template <typename... Args>
  explicit KeyedActors(KeyedOptions options = {}, Args... args)
      : idle_timeout_(options.idle_timeout),
        max_actors_(options.max_actors),
        supervisor_options_{
            .loop = std::exchange(options.actor.loop, {}).value_or(kAnyLoop)},
        launch_(std::make_shared<typename KeySupervisor::Launch>(
            [options, args...](KeySupervisor& supervisor, const Key& key) {
              supervisor.template StartActor<A>(options.supervision,
                                                options.actor, key, args...);
            })) {
    if (max_actors_ == 0) {
      throw std::invalid_argument("KeyedOptions::max_actors is zero");
    }
    this->SetSupervision({.stop_together = true});
  }

  size_t On(CountKeys /*request*/) const { return entries_.size(); }

  template <typename M, typename... R>
  void On(ForKey<Key, M> mail, R... responder) {
    RelayTo(SupervisorFor(mail.key), std::move(mail.message),
            std::move(responder)...);
  }

 private:
  // It is in `by_use_` unless its supervisor is being retired.
  struct Entry : IntrusiveNode {
    Ref<P> supervisor;
    TimePoint last_used;
  };

  Ref<P> SupervisorFor(const Key& key) {
    Entry& entry = entries_[key];
    if (!entry.linked() || !entry.supervisor.alive()) [[unlikely]] {
      StartSupervisor(key, entry);
    }
    entry.last_used = loop_.Now();
    entry.Unlink();
    by_use_.PushBack(entry);
    return entry.supervisor;
  }

  void StartSupervisor(const Key& key, Entry& entry) {
    Deactivate(entry);
    if (active_ == max_actors_) Retire(*by_use_.front());
    const Ref<P> supervisor = this->template Spawn<KeySupervisor>(
        supervisor_options_, key, AnyRef(entry.supervisor), launch_);
    entry.supervisor = supervisor;
    ++active_;
    this->Watch(
        supervisor, [this, key, supervisor](const absl::Status& /*reason*/) {
          const auto found = entries_.find(key);
          if (found == entries_.end() || found->second.supervisor != supervisor)
            return;
          Deactivate(found->second);
          entries_.erase(found);
        });
    if (!sweep_is_set_) SweepAfter(idle_timeout_);
  }

  void Deactivate(Entry& entry) {
    if (entry.linked()) --active_;
    entry.Unlink();
  }

  void Retire(Entry& entry) {
    Deactivate(entry);
    entry.supervisor.Drain();
  }

  void SweepAfter(Duration delay) {
    sweep_is_set_ = true;
    this->After(delay, [this] {
      sweep_is_set_ = false;
      while (Entry* oldest = by_use_.front()) {
        const Duration idle = loop_.Now() - oldest->last_used;
        if (idle < idle_timeout_) return SweepAfter(idle_timeout_ - idle);
        Retire(*oldest);
      }
    });
  }

  const Duration idle_timeout_;
  const size_t max_actors_;
  const SpawnOptions supervisor_options_;
  const std::shared_ptr<const typename KeySupervisor::Launch> launch_;
  EventLoop& loop_ = this->loop();

  IntrusiveList<Entry> by_use_;  // The least recently used is first.
  std::unordered_map<Key, Entry, absl::Hash<Key>> entries_;
  size_t active_ = 0;  // The length of `by_use_`.
  bool sweep_is_set_ = false;
};

}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_PATTERNS_KEYED_H_
