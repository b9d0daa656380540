// Feeds an actor with input from outside, such as a socket's, and tells the
// source when it has to pause. Every protocol of net/ is built on it.
//
//   class Reader final : public StreamHandler, InputSource {
//     size_t OnData(std::string_view bytes) override {
//       size_t taken = 0;
//       if (!Feed([&] { taken = Parse(bytes); })) stream_.PauseReading();
//       return taken;
//     }
//     void ResumeInput() override { stream_.ResumeReading(); }
//   };

#ifndef PINWHEEL_ACTORS_INPUT_SOURCE_H_
#define PINWHEEL_ACTORS_INPUT_SOURCE_H_

#include <cstdint>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "absl/functional/function_ref.h"
#include "pinwheel/actors/internal/lifecycle/invoke.h"
#include "pinwheel/actors/ref.h"

namespace pinwheel {

struct InputOptions {
  // Pauses while an actor that this one sends to is congested. Turn it off only
  // for a protocol that has flow control of its own.
  bool pause_when_congested = true;
  // A drain waits for the tasks that input has begun, as for those of a
  // message.
  bool drain_waits_for_tasks = true;
};

// Make it a member of its actor, and use it on that actor's loop. Each piece of
// input is a turn. A `turn` is a callable that returns void, a Status, or a
// Task of one of those.
class InputSource {
 public:
  InputSource(const InputSource&) = delete;
  InputSource& operator=(const InputSource&) = delete;

  // Runs `turn` within this call. If the actor is busy, has parked mail or is
  // congested, or some actor's code is running already, it calls ResumeLater
  // and returns false. The source must then keep the input, and pause.
  template <typename F>
  [[nodiscard]] bool Feed(F turn) {
    return TryTurn([&] { internal::InvokeCallable(std::move(turn)); });
  }

  // Arranges one call of ResumeInput, after the mail that is waiting and once
  // the actor is not congested. It does nothing if such a call is arranged
  // already.
  void ResumeLater();

  // For input that cannot be held back: runs `turn` after the mail that is
  // waiting, even if the actor is congested.
  template <typename F>
  void Enqueue(F turn) {
    EnqueueTurn(internal::WrapCallback<>(std::move(turn)));
  }

 protected:
  explicit InputSource(AnyRef actor, InputOptions options = {})
      : actor_(internal::IdOf(actor)), options_(options) {}
  ~InputSource();

 private:
  // A turn of the actor, in which the source may go on. It should handle some
  // of the input that it has kept. If it only resumes reading, a steady flow of
  // mail to a handler that suspends can starve the source.
  virtual void ResumeInput() = 0;

  const internal::Cause& cause() const;
  bool TryTurn(absl::FunctionRef<void()> run);
  void EnqueueTurn(absl::AnyInvocable<void()> run);

  const internal::ActorId actor_;
  uint64_t resumption_ = 0;  // The handle of the callback that is arranged.
  const InputOptions options_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_INPUT_SOURCE_H_
