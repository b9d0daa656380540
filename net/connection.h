// An actor that owns one connection.
//
//   class Echo : public pinwheel::Connection<pinwheel::LineCodec> {
//    public:
//     absl::Status OnFrame(std::string_view line) { return WriteFrame(line); }
//   };
//
// Listener<Echo> (listener.h) makes one for each client, and Client<Echo>
// (client.h) makes one that connects. It takes its input in one of three ways:
//
//   OnFrame(std::string_view)        A turn for each frame. It returns as a
//                                    handler of a one-way message does, and the
//                                    view lasts as long as a Task would.
//   size_t OnData(std::string_view)  A turn for unframed bytes, as in
//                                    StreamHandler. See also ExtendTurn.
//   Run()                            A Task that uses Read. The connection
//                                    closes when it ends.
//
// Reading pauses while the actor is busy, while actors that it sends to are
// congested, and while the peer is behind. The actor stops when the connection
// has closed. A drain finishes the input being handled, and then closes in good
// order.

#ifndef PINWHEEL_NET_CONNECTION_H_
#define PINWHEEL_NET_CONNECTION_H_

#include <concepts>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "absl/status/statusor.h"
#include "pinwheel/actors/actor.h"
#include "pinwheel/actors/event.h"
#include "pinwheel/actors/input_source.h"
#include "pinwheel/net/codec.h"
#include "pinwheel/net/stream.h"

namespace pinwheel {
namespace internal {
template <typename A>
class ConnectionWithHooks;
class Redialer;
}  // namespace internal

// The part of Connection that needs no template.
class ConnectionBase : public ActorBase {
 public:
  // These are hooks, as actors/hooks.h describes, and each is a turn. Define
  // your own to replace the default.

  // The connection is made, and any handshake done. It comes after OnStart.
  void OnOpen() {}
  // The peer will send no more. It is not called for an actor that has Run. By
  // default an outgoing connection closes. An accepted one drains, so that the
  // tasks which its input began can still reply.
  void OnEnd();
  // The codec has refused the input, and the connection closes next. By default
  // that is logged.
  void OnBadInput(const absl::Status& error);
  // The stream is no longer behind.
  void OnCaughtUp() {}
  // The connection has closed, or could not be made.
  void OnClosed(const absl::Status& /*status*/) {}

  // Stops taking input, waits for Run to end, and arranges the close.
  Task<> OnBaseDrain();

 protected:
  ConnectionBase();
  // An open connection closes in the background, with what was written.
  ~ConnectionBase();

  // It takes writes from the start, and sends them once it is connected.
  Stream& stream() const { return *stream_; }
  // Sends what has been written, closes, and then stops the actor.
  void Close();

  Task<absl::StatusOr<std::string>> ReadWith(Codec& codec);

 private:
  template <typename A>
  friend class internal::ConnectionWithHooks;
  friend internal::Redialer;

  enum class Hook : uint8_t {
    kOpen,
    kEnd,
    kBadInput,
    kCaughtUp,
    kClosed,
    kRun
  };

  // Turns the stream's events into turns. It is not the actor itself, because
  // the actor's hooks have the same names.
  struct StreamAdapter final : StreamHandler, InputSource {
    explicit StreamAdapter(ConnectionBase& owner)
        : InputSource(owner.self()), actor(owner) {}
    void OnOpen() override;
    size_t OnData(std::string_view bytes) override;
    void OnEnd(std::string_view rest) override;
    void OnCaughtUp() override;
    void OnClosed(const absl::Status& status) override;
    void ResumeInput() override;
    ConnectionBase& actor;
  };

  // ConnectionWithHooks implements these three. Each is called in a turn.
  virtual size_t TakeInput(std::string_view bytes) = 0;
  virtual void TakeLastInput(std::string_view rest) = 0;
  virtual void CallHook(Hook hook, const absl::Status& status) = 0;
  // Client implements these two.
  virtual bool DialAgain() { return false; }
  virtual void StopDialing() {}

  // Runs a turn now if it can, and otherwise behind those that are queued.
  template <typename F>
  void RunOrQueue(F turn);
  template <typename F>
  void Queue(F turn);
  void NewStream();
  void RefuseInput(const absl::Status& error);
  void EndRun();
  void StopIfOver();
  Task<> CloseAndWait();

  StreamAdapter adapter_{*this};
  std::unique_ptr<Stream> stream_;
  // Wakes a Read that waits for congestion to pass, and a drain that waits for
  // Run to end or for the stream to close.
  Event changed_;
  // Turns that are queued. Input must not overtake them.
  int queued_turns_ = 0;
  bool outgoing_ = false;
  bool defines_run_ = false;
  bool running_ = false;
  bool input_over_ = false;
  bool closed_ = false;
  // A drain is closing the stream, and will stop the actor after its children.
  bool drain_is_closing_ = false;
};

// `C` is the codec, and `P` the protocol of the actor's mail.
template <typename C = RawCodec, typename P = Protocol<>>
class Connection : public Actor<P, ConnectionBase> {
 public:
  using CodecType = C;

 protected:
  explicit Connection(C codec = C()) : codec_(std::move(codec)) {}
  ~Connection() = default;

  C& codec() { return codec_; }

  // Queues a frame. It fails only if the codec refuses the payload.
  absl::Status WriteFrame(std::string_view payload) {
    return this->stream().Write(codec_, payload);
  }
  // Gives the next frame. The end of the input, or a drain, is kOutOfRange.
  Task<absl::StatusOr<std::string>> Read() { return this->ReadWith(codec_); }

 private:
  template <typename A>
  friend class internal::ConnectionWithHooks;

  C codec_;
};

namespace internal {

template <typename A>
concept HasOnFrame = requires(A& actor, std::string_view frame) {
  { actor.OnFrame(frame) } -> HookResult;
};
template <typename A>
concept HasOnData = requires(A& actor, std::string_view bytes) {
  { actor.OnData(bytes) } -> std::integral;
  requires !std::same_as<decltype(actor.OnData(bytes)), bool>;
};
template <typename A>
concept HasRun = requires(A& actor) {
  { actor.Run() } -> HookResult;
};

template <typename A>
constexpr void CheckConnectionHooks() {
  static_assert(
      HasOnFrame<A> + HasOnData<A> + HasRun<A> == 1,
      "a connection actor needs exactly one public OnFrame(std::string_view), "
      "size_t OnData(std::string_view) or Run(); OnFrame and Run return void, "
      "absl::Status or a Task of one");
  static_assert(
      requires(A& actor) {
        { actor.OnOpen() } -> HookResult;
      },
      "OnOpen must be public, take no parameter, and return void, absl::Status "
      "or a Task of one");
  static_assert(
      requires(A& actor) {
        { actor.OnEnd() } -> HookResult;
      },
      "OnEnd must be public, take no parameter, and return void, absl::Status "
      "or a Task of one");
  static_assert(
      !HasRun<A> ||
          requires {
            { &A::OnEnd } -> std::same_as<void (ConnectionBase::*)()>;
          },
      "OnEnd is never called on an actor that has Run: Read gives kOutOfRange "
      "instead");
  static_assert(
      requires(A& actor) {
        { actor.OnCaughtUp() } -> HookResult;
      },
      "OnCaughtUp must be public, take no parameter, and return void, "
      "absl::Status or a Task of one");
  static_assert(
      requires(A& actor, const absl::Status& error) {
        { actor.OnBadInput(error) } -> HookResult;
      },
      "OnBadInput must be public, take an absl::Status, and return void, "
      "absl::Status or a Task of one");
  static_assert(
      requires(A& actor, const absl::Status& status) {
        { actor.OnClosed(status) } -> HookResult;
      },
      "OnClosed must be public, take an absl::Status, and return void, "
      "absl::Status or a Task of one");
}

// Derives from a connection actor's class, so that ConnectionBase can call the
// hooks of that class.
template <typename A>
class ConnectionWithHooks : public A {
 public:
  using ReportedAs = A;

 protected:
  template <typename... Args>
  explicit ConnectionWithHooks(bool outgoing, Args&&... args)
      : A(std::forward<Args>(args)...) {
    CheckConnectionHooks<A>();
    base().outgoing_ = outgoing;
    base().defines_run_ = HasRun<A>;
  }
  ~ConnectionWithHooks() = default;

  ConnectionBase& base() { return *this; }
  auto& own_codec() {
    using Base = Connection<typename A::CodecType, typename A::ProtocolType>;
    return static_cast<Base&>(*this).codec_;
  }
  void Open(Socket socket, std::shared_ptr<const StreamOptions> options) {
    base().stream_->OpenShared(std::move(socket), std::move(options));
  }

 private:
  using Hook = ConnectionBase::Hook;

  void HandleFrame(std::string_view frame) {
    if constexpr (kIsTask<decltype(A::OnFrame(frame))>) {
      ActorBase::ExtendTurn([this, kept = std::string(frame)] {
        return A::OnFrame(std::string_view(kept));
      });
    } else {
      ActorBase::ExtendTurn([&] { return A::OnFrame(frame); });
    }
  }

  size_t TakeInput(std::string_view bytes) final {
    if constexpr (HasOnData<A>) {
      return A::OnData(bytes);
    } else if constexpr (HasOnFrame<A>) {
      const absl::StatusOr<Frame> frame = own_codec().Decode(bytes);
      if (!frame.ok()) [[unlikely]] {
        base().RefuseInput(frame.status());
        return 0;
      }
      if (frame->size != 0) HandleFrame(frame->payload);
      return frame->size;
    }
    return 0;
  }

  void TakeLastInput(std::string_view rest) final {
    if constexpr (HasOnFrame<A>) {
      const absl::StatusOr<std::string_view> last =
          own_codec().DecodeLast(rest);
      last.ok() ? HandleFrame(*last) : base().RefuseInput(last.status());
    }
  }

  Task<absl::Status> RunToEnd() {
    absl::Status status = co_await AwaitHook([this] { return A::Run(); });
    if (status.ok()) base().EndRun();
    co_return status;
  }

  void CallHook(Hook hook, const absl::Status& status) final {
    switch (hook) {
      case Hook::kOpen:
        return ActorBase::ExtendTurn([this] { return A::OnOpen(); });
      case Hook::kEnd:
        return ActorBase::ExtendTurn([this] { return A::OnEnd(); });
      case Hook::kBadInput:
        return ActorBase::ExtendTurn(
            [this, status] { return A::OnBadInput(status); });
      case Hook::kCaughtUp:
        return ActorBase::ExtendTurn([this] { return A::OnCaughtUp(); });
      case Hook::kClosed:
        return ActorBase::ExtendTurn(
            [this, status] { return A::OnClosed(status); });
      case Hook::kRun:
        if constexpr (HasRun<A>) {
          ActorBase::Start([this] { return RunToEnd(); });
        }
    }
  }
};

}  // namespace internal

// A connection actor for a socket that is connected already.
//
//   Spawn<Attached<Echo>>(std::move(socket), StreamOptions{}, arguments...);
template <typename A>
class Attached final : public internal::ConnectionWithHooks<A> {
 public:
  template <typename... Args>
  Attached(Socket socket, const StreamOptions& options, Args&&... args)
      : Attached(std::move(socket),
                 std::make_shared<const StreamOptions>(options),
                 std::forward<Args>(args)...) {}
  template <typename... Args>
  Attached(Socket socket, std::shared_ptr<const StreamOptions> options,
           Args&&... args)
      : internal::ConnectionWithHooks<A>(socket.outgoing,
                                         std::forward<Args>(args)...) {
    internal::ConnectionWithHooks<A>::Open(std::move(socket),
                                           std::move(options));
  }
};

}  // namespace pinwheel

#endif  // PINWHEEL_NET_CONNECTION_H_
