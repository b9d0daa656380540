#include "pinwheel/net/cluster/internal/inbound.h"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <utility>

#include "absl/strings/str_cat.h"
#include "pinwheel/actors/internal/pressure.h"
#include "pinwheel/loop/log.h"
#include "pinwheel/loop/pool_allocator.h"
#include "pinwheel/loop/timeout.h"

namespace pinwheel::internal::inline cluster {
namespace {

// How long a closing link waits for its last answers, and then for the peer.
constexpr Duration kClosingTime = std::chrono::seconds(2);
constexpr Duration kShortestHeartbeat = std::chrono::milliseconds(10);
// Past this much unsent output, an error takes the place of each reply.
constexpr size_t kMaxUnsentReplies = size_t{256} << 20;

}  // namespace

// Waits for a local actor's reply, and writes it. It owns itself.
class Inbound::Answer final : public IntrusiveNode,
                              public PoolAllocated,
                              PendingReply {
 public:
  static ReplyTo Await(Inbound& link, uint64_t call, const Intake& intake) {
    return call == 0 ? 0 : (new Answer(link, call, intake))->Open();
  }

  void Fail(const absl::Status& error) {
    link_.WriteOutcome(call_, error);
    Finish();
  }

 private:
  Answer(Inbound& link, uint64_t call, const Intake& intake)
      : link_(link), call_(call), intake_(intake) {
    link.answers_.PushBack(*this);
  }

  void OnReply(Envelope& reply) override {
    if (static_cast<const ReplyType*>(reply.type)->is_status) {
      return Fail(TakeReply<void>(reply));
    }
    if (link_.stream_.unsent() > kMaxUnsentReplies) {
      return Fail(absl::ResourceExhaustedError(
          "the request was handled, but too many replies wait to be sent"));
    }
    WireFrame frame = {.kind = FrameKind::kReply, .call = call_};
    intake_.fill_reply(reply, frame);
    link_.Write(frame);
    Finish();
  }

  void Finish() {
    Inbound& link = link_;
    delete this;
    if (link.discarding_ && link.answers_.empty()) link.answered_.Set();
  }

  Inbound& link_;
  const uint64_t call_;
  const Intake& intake_;
};

// Answers once an actor, and those that it feeds, have room.
class Inbound::Credit final : RoomWait {
 public:
  Credit(Inbound& link, uint64_t call, ActorId target)
      : link_(link), call_(call) {
    const ActorId root = RootBehind(target);
    WaitFor(root != 0 ? root : target, /*waiter=*/0, /*blocked=*/false);
  }

 private:
  void OnRoom() override {
    link_.WriteOutcome(call_, absl::OkStatus());
    link_.credits_.erase(uint64_t{call_});
  }

  Inbound& link_;
  const uint64_t call_;
};

class Inbound::RemoteWatch final : DeathWatch {
 public:
  RemoteWatch(Inbound& link, const WireFrame& request)
      : DeathWatch(request.target), link_(link), call_(request.call) {
    Begin();
  }

 private:
  void OnDeath() override {
    link_.WriteOutcome(call_, reason_);
    link_.watches_.erase(uint64_t{call_});
  }

  Inbound& link_;
  const uint64_t call_;
};

Inbound::Inbound(std::shared_ptr<NodeState> node, Socket socket)
    : node_(std::move(node)), stream_(loop(), this) {
  StreamOptions options = {.max_unsent = 2 * kMaxUnsentReplies};
  if (node_->server_tls) options.transport = *node_->server_tls;
  stream_.Open(std::move(socket), options);
  peer_ = stream_.peer_address().ToString();
  After(node_->options.silence_timeout, [this] {
    if (sequence_ == nullptr)
      Reject(absl::DeadlineExceededError("no greeting"));
  });
}

Inbound::~Inbound() {
  while (const Answer* answer = answers_.PopFront()) delete answer;
  if (sequence_ == nullptr) return;
  node_->sequences.With([&](auto& sequences) {
    sequence_ = nullptr;
    if (sequences[sequence_name_].expired()) sequences.erase(sequence_name_);
  });
}

// Every request that was read gets an answer, so the last frame can tell the
// peer that the others reached no actor.
Task<> Inbound::OnDrain() {
  discarding_ = true;
  if (!answers_.empty()) {
    (co_await WithTimeout(answered_.Wait(), kClosingTime)).IgnoreError();
  }
  while (Answer* answer = answers_.front()) {
    answer->Fail(absl::UnavailableError("the actor's node has shut down"));
  }
  SayLast({.kind = FrameKind::kRefused});
  (co_await stream_.Closed()).IgnoreError();
}

size_t Inbound::OnData(std::string_view bytes) {
  if (discarding_) return bytes.size();
  size_t taken = 0;
  if (!TryRunNow([&] { taken = Read(bytes); })) {
    stream_.PauseReading();
    RunInTurn([this] { stream_.ResumeReading(); });
  }
  return taken;
}

void Inbound::OnClosed(const absl::Status& status) {
  if (!status.ok() && sequence_ == nullptr) Reject(status);
  Stop();
}

size_t Inbound::Read(std::string_view bytes) {
  std::unique_lock<std::mutex> turn;
  if (sequence_ != nullptr) {
    turn = std::unique_lock(sequence_->mutex);
    if (sequence_->newest != number_) {
      Reject(absl::AbortedError("a newer link has replaced it"));
    }
  }
  size_t taken = 0;
  while (taken < bytes.size() && !discarding_) {
    WireFrame frame;
    const absl::StatusOr<size_t> size =
        decoder_.Decode(bytes.substr(taken), frame);
    if (!size.ok()) Reject(size.status());
    if (size.value_or(0) == 0) break;
    taken += *size;
    if (!turn) {
      if (const absl::Status hello = Greet(frame); !hello.ok()) Reject(hello);
      break;
    }
    const absl::Status served = Serve(frame);
    if (served.ok()) continue;
    frame.call != 0 ? WriteOutcome(frame.call, served)
                    : ReportLost(frame.type, WithContext(served, peer_));
  }
  // The sequence's next link may be on another loop.
  EventLoop::PublishMail();
  return taken;
}

absl::Status Inbound::Greet(const WireFrame& hello) {
  absl::Status valid = CheckHello(hello, node_->options.cluster);
  if (!valid.ok()) return valid;
  sequence_name_ = hello.body;
  number_ = hello.call;
  node_->sequences.With([&](auto& sequences) {
    std::weak_ptr<LinkSequence>& known = sequences[sequence_name_];
    sequence_ = known.lock();
    if (sequence_ == nullptr)
      known = sequence_ = std::make_shared<LinkSequence>();
  });
  const std::lock_guard lock(sequence_->mutex);
  sequence_->newest = std::max(sequence_->newest, number_);
  Write(HelloFrame(node_->options.cluster));
  const Duration silence = std::chrono::milliseconds(hello.timeout_ms);
  Every(std::max(silence / 4, kShortestHeartbeat), [this] {
    if (stream_.unsent() == 0) Write({.kind = FrameKind::kHeartbeat});
  });
  return valid;
}

absl::Status Inbound::Serve(const WireFrame& request) {
  switch (request.kind) {
    case FrameKind::kMessage:
      return Deliver(request);
    case FrameKind::kKeyed:
      return DeliverKeyed(request);
    case FrameKind::kCredit:
      return GrantCredit(request);
    case FrameKind::kLookup:
      return LookUp(request);
    case FrameKind::kWatch: {
      absl::Status found = CheckTarget(request);
      if (found.ok() && request.call != 0) {
        watches_[request.call] = std::make_unique<RemoteWatch>(*this, request);
      }
      return found;
    }
    case FrameKind::kUnwatch:
      watches_.erase(request.target);
      [[fallthrough]];
    case FrameKind::kHeartbeat:
      WriteOutcome(request.call, absl::OkStatus());
      return absl::OkStatus();
    default:
      return absl::UnimplementedError(absl::StrCat(
          "this node takes no frame of kind ", static_cast<int>(request.kind)));
  }
}

absl::Status Inbound::CheckTarget(const WireFrame& request) {
  if (request.incarnation != node_->incarnation) {
    return absl::UnavailableError(
        "the ref is to an earlier incarnation of the node");
  }
  if (request.target == target_ && target_ != 0) return absl::OkStatus();
  const std::optional<Intakes> intakes = node_->exports.Find(request.target);
  if (!intakes) return absl::UnavailableError("the remote actor has stopped");
  target_ = request.target;
  intakes_ = *intakes;
  return absl::OkStatus();
}

absl::Status Inbound::Deliver(const WireFrame& request) {
  if (absl::Status found = CheckTarget(request); !found.ok()) return found;
  const auto intake = FindIntake(intakes_, request.type);
  if (!intake.ok()) return intake.status();
  const ReplyTo reply_to = Answer::Await(*this, request.call, **intake);
  absl::Status sent = (*intake)->deliver(target_, {}, request.body, reply_to);
  if (sent.ok() || reply_to == 0) return sent;
  SendStatus(reply_to, std::move(sent));
  return absl::OkStatus();
}

absl::Status Inbound::DeliverKeyed(const WireFrame& request) {
  const size_t slash = request.key.find('/');
  const auto entrance = node_->kinds.Find(request.key.substr(0, slash));
  if (slash == std::string_view::npos || !entrance || !entrance->host.alive()) {
    return KeyedMail::Refusal();
  }
  const auto intake = FindIntake(entrance->intakes, request.type);
  if (!intake.ok()) return intake.status();
  entrance->host.Send(KeyedMail(request, slash, **intake,
                                Answer::Await(*this, request.call, **intake)));
  return absl::OkStatus();
}

absl::Status Inbound::GrantCredit(const WireFrame& request) {
  const auto entrance = node_->kinds.Find(request.key);
  absl::Status found = entrance ? absl::OkStatus() : CheckTarget(request);
  if (found.ok()) {
    credits_[request.call] = std::make_unique<Credit>(
        *this, request.call, entrance ? entrance->host.id() : target_);
  }
  return found;
}

absl::Status Inbound::LookUp(const WireFrame& request) {
  const AnyRef actor = node_->names.Find(request.key).value_or(AnyRef());
  if (!actor.alive()) {
    return absl::NotFoundError(absl::StrCat("node ", node_->options.advertise,
                                            " has no actor named ",
                                            Quoted(request.key)));
  }
  Write({.kind = FrameKind::kReply,
         .incarnation = node_->incarnation,
         .target = actor.id(),
         .call = request.call});
  return absl::OkStatus();
}

void Inbound::Write(const WireFrame& frame) {
  std::string_view bytes;
  const absl::Status encoded = encoder_.Encode(frame, bytes);
  encoded.ok() ? stream_.Write(bytes) : WriteOutcome(frame.call, encoded);
}

void Inbound::WriteOutcome(uint64_t call, const absl::Status& status) {
  if (call == 0) return;
  WireFrame frame = ErrorFrame(call, status);
  if (status.ok()) frame.kind = FrameKind::kReply;
  if (KeyedMail::IsRefusal(status)) frame.kind = FrameKind::kRefused;
  Write(frame);
}

void Inbound::Reject(const absl::Status& cause) {
  if (discarding_) return;
  Log(Severity::kWarning,
      absl::StrCat("closing the link from ", peer_, ": ", cause.message()));
  SayLast(ErrorFrame(0, cause));
}

// The peer closes first, so that no reset can overtake the frame.
void Inbound::SayLast(const WireFrame& frame) {
  discarding_ = true;
  Write(frame);
  stream_.ShutdownWrite();
  stream_.ResumeReading();
  After(kClosingTime, [this] { Stop(); });
}

}  // namespace pinwheel::internal::inline cluster
