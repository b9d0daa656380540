// All that the framework keeps for one actor. A cell has 48 bytes, and lives in
// a slot of an ActorTable. What an actor needs only once it suspends, has mail
// parked, sets a timer or has children is in a cold part, made on first use.
//
// Only this class changes an actor's phase and its slow-path bit. The phases,
// with the method for each step:
//
//   kEmpty    -> kDormant    Init
//   kDormant  -> kStarting   BeginStart
//   kStarting -> kRunning    FinishStart
//   any of these three -> kStopping    BeginStop
//   kStopping -> kDormant    AwaitRestart
//   kStopping -> kEmpty      Clear
//
// Who may write each field, and read it:
//
//   tag_        The actor's loop. Before an id is handed out, ActorTable calls
//               Renew from the thread that takes the id. Any thread reads it.
//   class_, limit_, overflow_
//               Renew resets them. The spawner, on any thread, then calls
//               Configure before it gives anyone the id. Any thread reads them.
//   backlog_    The actor's loop. Any thread reads it.
//   The rest    Only the actor's loop writes or reads them.
//
// What other threads read orders nothing, and may be out of date. A cell is
// valid when zeroed, and is never constructed or destroyed.

#ifndef PINWHEEL_ACTORS_INTERNAL_CORE_ACTOR_CELL_H_
#define PINWHEEL_ACTORS_INTERNAL_CORE_ACTOR_CELL_H_

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "pinwheel/actors/internal/core/actor_class.h"
#include "pinwheel/actors/internal/core/actor_id.h"
#include "pinwheel/actors/internal/core/attachment.h"
#include "pinwheel/actors/internal/core/mail.h"
#include "pinwheel/actors/internal/core/mailbox.h"
#include "pinwheel/actors/options.h"
#include "pinwheel/loop/clock.h"
#include "pinwheel/loop/internal/activity.h"
#include "pinwheel/loop/intrusive_list.h"
#include "pinwheel/mailbox/pool.h"

namespace pinwheel::internal {

class Callback;

enum class Phase : uint8_t {
  kEmpty,     // The slot is free, or the SpawnRequest has not arrived.
  kDormant,   // There is no instance: it waits for a start or a restart.
  kStarting,  // The constructor or OnStart is under way.
  kRunning,
  kStopping,  // It takes no mail, and waits for its children to stop.
};

class ActorCell {
 public:
  // Any thread.

  // Whether `id` names the actor that has this cell now.
  bool Holds(ActorId id) const {
    return (tag_.get() & ~kSlowPath) == TagOf(id);
  }
  uint32_t generation() const {
    return ActorId::FromBits(tag_.get()).generation();
  }
  const ActorClass* actor_class() const { return class_.get(); }
  // The actor's messages that are queued, parked or stashed on its loop.
  uint32_t backlog() const { return backlog_.get(); }
  uint32_t limit() const { return limit_.get(); }
  Overflow overflow() const { return overflow_.get(); }

  // Gives an empty cell to the actor that will be called `id`.
  void Renew(ActorId id, uint32_t default_limit) {
    tag_.set(TagOf(id) | kSlowPath);
    class_.set(nullptr);
    limit_.set(default_limit);
    overflow_.set(Overflow::kSlowSenders);
  }
  void Configure(const ActorClass& type) { class_.set(&type); }
  // A limit of zero keeps the default.
  void ConfigureMailbox(uint32_t limit, Overflow overflow) {
    if (limit != 0) limit_.set(limit);
    overflow_.set(overflow);
  }

  // The rest is for the actor's loop.

  // Phases.

  Phase phase() const { return phase_; }
  void Init(ActorId parent, bool daemon) {
    parent_ = parent;
    daemon_ = daemon;
    Enter(Phase::kDormant, /*from=*/Phase::kEmpty);
  }
  // Forgets why the last instance stopped.
  void BeginStart() {
    if (cold_ != nullptr) cold_->exit_reason = absl::OkStatus();
    Enter(Phase::kStarting, /*from=*/Phase::kDormant);
  }
  void FinishStart() { Enter(Phase::kRunning, /*from=*/Phase::kStarting); }
  void BeginStop() {
    assert(phase_ != Phase::kEmpty);
    Enter(Phase::kStopping, /*from=*/phase_);
  }
  void AwaitRestart() { Enter(Phase::kDormant, /*from=*/Phase::kStopping); }
  // Empties the cell, and destroys its cold part. Renew must follow.
  void Clear() {
    if (cold_ != nullptr) DestroyColdState();
    parent_ = {};
    backlog_.set(0);
    phase_ = Phase::kEmpty;
    redelivering_ = draining_ = restart_forbidden_ = daemon_ = false;
  }

  // The user's object. It is null until its constructor has returned.
  void* instance() const { return instance_; }
  void SetInstance(void* instance) { instance_ = instance; }
  void* ReleaseInstance() { return std::exchange(instance_, nullptr); }

  ActorId parent() const { return parent_; }
  bool daemon() const { return daemon_; }

  // A drain also forbids a restart.
  bool draining() const { return draining_; }
  void BeginDrain() { draining_ = restart_forbidden_ = true; }
  bool restart_forbidden() const { return restart_forbidden_; }
  void ForbidRestart() { restart_forbidden_ = true; }

  // Why this instance stops: its first error, or else OK.
  absl::Status exit_reason() const {
    return cold_ != nullptr ? cold_->exit_reason : absl::OkStatus();
  }
  void RecordError(const absl::Status& error) {
    cold().exit_reason.Update(error);
  }

  // Turns.

  // Whether mail for `id` needs nothing but a call of its handler. This one
  // comparison also finds that the id is not stale.
  bool IsOnFastPath(ActorId id) const { return tag_.get() == TagOf(id); }
  // Whether a turn may begin now, ahead of any mail that is ready.
  bool IsBetweenTurns() const { return phase_ == Phase::kRunning && !busy_; }
  // Whether a turn may begin now without overtaking mail.
  bool CanTakeTurn() const { return IsBetweenTurns() && !has_ready_mail_; }

  // An actor is busy while a coroutine holds its turn.
  bool busy() const { return busy_; }
  const FiberState* turn_fiber() const {
    return busy_ ? cold_->turn_fiber : nullptr;
  }
  void HoldTurn(FiberState& fiber) {
    fiber.holds_turn = busy_ = true;
    cold().turn_fiber = &fiber;
    UpdateFastPath();
  }
  void ReleaseTurn() {
    busy_ = false;
    UpdateFastPath();
  }

  // The mailbox.

  // Returns the new backlog.
  uint32_t AddToBacklog() {
    const uint32_t backlog = backlog_.get() + 1;
    backlog_.set(backlog);
    return backlog;
  }
  void RemoveFromBacklog() { backlog_.set(backlog_.get() - 1); }

  // Lends out the mailbox until the end of the calling expression, and then
  // takes note of what has changed: `cell.mailbox_access()->Park(...)`.
  class MailboxAccess {
   public:
    explicit MailboxAccess(ActorCell& cell) : cell_(cell) {}
    MailboxAccess(const MailboxAccess&) = delete;
    MailboxAccess& operator=(const MailboxAccess&) = delete;
    ~MailboxAccess() {
      const bool ready = cell_.cold_->mail.has_ready_mail();
      if (ready == cell_.has_ready_mail_) return;
      cell_.has_ready_mail_ = ready;
      cell_.UpdateFastPath();
    }
    Mailbox* operator->() const { return &cell_.cold_->mail; }

   private:
    ActorCell& cell_;
  };
  MailboxAccess mailbox_access() {
    cold();
    return MailboxAccess(*this);
  }
  bool has_ready_mail() const { return has_ready_mail_; }
  size_t stashed() const {
    return cold_ != nullptr ? cold_->mail.stashed() : 0;
  }

  // Whether a loop task that delivers the ready mail is queued or running.
  bool redelivering() const { return redelivering_; }
  void SetRedelivering(bool redelivering) { redelivering_ = redelivering; }

  // Flow control sets these two. See flow_control.h.

  // Flow control has heard, in this iteration, that the limit is passed.
  bool over_limit() const { return over_limit_; }
  void SetOverLimit(bool over_limit) { over_limit_ = over_limit; }
  // Flow control wants to hear of each message that leaves the backlog.
  bool overloaded() const { return overloaded_; }
  void SetOverloaded(bool congested) {
    overloaded_ = congested;
    UpdateFastPath();
  }

  // Idleness. Input is timed only while the actor has an idle timer.

  void AddIdleTimer();
  void RemoveIdleTimer();
  TimePoint last_input() const { return cold_->last_input; }
  void NoteInput(TimePoint now) {
    if (has_idle_timer_) cold_->last_input = now;
  }

  // What the actor owns.

  // False for an actor that has never needed any of the following.
  bool has_cold_state() const { return cold_ != nullptr; }
  IntrusiveList<FiberState>& fibers() { return cold().fibers; }
  IntrusiveList<Callback>& callbacks() { return cold().callbacks; }

  // T derives from Attachment. Find gives null if there is none.
  template <typename T>
  T* Find() const {
    if (cold_ == nullptr) return nullptr;
    return static_cast<T*>(cold_->attachments[static_cast<size_t>(T::kKind)]);
  }
  template <typename T>
  T& Attach(std::unique_ptr<T> attachment) {
    T& attached = *attachment;
    Replace(cold(), T::kKind, attachment.release());
    return attached;
  }
  template <typename T>
  T& FindOrAttach() {
    T* found = Find<T>();
    return found != nullptr ? *found : Attach(std::make_unique<T>());
  }
  void Detach(AttachmentKind kind) {
    if (cold_ != nullptr) Replace(*cold_, kind, nullptr);
  }

 private:
  struct ColdState : mailbox::Pooled {
    Mailbox mail;
    IntrusiveList<FiberState> fibers;
    FiberState* turn_fiber = nullptr;  // Valid while the actor is busy.
    IntrusiveList<Callback> callbacks;
    uint32_t idle_timers = 0;
    TimePoint last_input;
    absl::Status exit_reason;
    Attachment* attachments[kAttachmentKinds] = {};  // Owned.
  };

  // The slow-path bit. It takes the place of the bit that is zero in every id,
  // so a tag equals its id's low half only while the bit is clear.
  static constexpr uint32_t kSlowPath = 1;
  static uint32_t TagOf(ActorId id) { return static_cast<uint32_t>(id.bits()); }

  void Enter(Phase phase, [[maybe_unused]] Phase from) {
    assert(phase_ == from);
    phase_ = phase;
    UpdateFastPath();
  }
  // Every method that changes one of these conditions calls this.
  void UpdateFastPath() {
    const bool fast = CanTakeTurn() && !overloaded_ && !has_idle_timer_ &&
                      overflow() != Overflow::kDropOldest;
    tag_.set((tag_.get() & ~kSlowPath) | (fast ? 0 : kSlowPath));
  }

  ColdState& cold() { return cold_ != nullptr ? *cold_ : MakeColdState(); }
  ColdState& MakeColdState();
  void DestroyColdState();
  static void Replace(ColdState& cold, AttachmentKind kind,
                      Attachment* attachment) {
    delete std::exchange(cold.attachments[static_cast<size_t>(kind)],
                         attachment);
  }

  Published<uint32_t> tag_;  // The low half of the id, and kSlowPath.
  Published<uint32_t> backlog_;
  Published<uint32_t> limit_;
  Published<Overflow> overflow_;
  Phase phase_;
  bool busy_ : 1;
  bool has_ready_mail_ : 1;
  bool redelivering_ : 1;
  bool over_limit_ : 1;
  bool overloaded_ : 1;
  bool has_idle_timer_ : 1;
  bool draining_ : 1;
  bool restart_forbidden_ : 1;
  bool daemon_ : 1;
  void* instance_;
  Published<const ActorClass*> class_;
  ColdState* cold_;
  ActorId parent_;
};

static_assert(sizeof(ActorCell) == 48);

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_CORE_ACTOR_CELL_H_
