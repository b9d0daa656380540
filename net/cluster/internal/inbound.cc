#include "pinwheel/net/cluster/internal/inbound.h"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <utility>

#include "absl/strings/str_cat.h"
#include "pinwheel/loop/log.h"
#include "pinwheel/loop/timeout.h"

namespace pinwheel::internal::inline cluster {
namespace {

// How long a closing link waits for its last answers, and then for the peer.
constexpr Duration kClosingTime = std::chrono::seconds(2);
constexpr Duration kShortestHeartbeat = std::chrono::milliseconds(10);
// Past this much unsent output, an error takes the place of each reply.
constexpr size_t kMaxUnsentReplies = size_t{256} << 20;

}  // namespace

// It never pauses for a congested actor. send_window.h says why.
Inbound::Inbound(std::shared_ptr<NodeState> node, Socket socket)
    : InputSource(self(), {.pause_when_congested = false}),
      node_(std::move(node)),
      stream_(loop(), this) {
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
  answers_.FailAll(absl::UnavailableError("the actor's node has shut down"));
  WriteLast({.kind = FrameKind::kRefused});
  (co_await stream_.Closed()).IgnoreError();
}

size_t Inbound::OnData(std::string_view bytes) {
  if (discarding_) return bytes.size();
  size_t taken = 0;
  if (!Feed([&] { taken = Read(bytes); })) stream_.PauseReading();
  return taken;
}

void Inbound::OnClosed(const absl::Status& status) {
  if (!status.ok() && sequence_ == nullptr) Reject(status);
  Stop();
}

size_t Inbound::Read(std::string_view bytes) {
  std::unique_lock<std::mutex> lock;
  if (sequence_ != nullptr) {
    lock = std::unique_lock(sequence_->mutex);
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
    if (!lock) {
      if (const absl::Status hello = Greet(frame); !hello.ok()) Reject(hello);
      break;
    }
    const absl::Status served = Serve(frame);
    if (served.ok()) continue;
    frame.call != 0 ? WriteOutcome(frame.call, served)
                    : ReportLost(frame.type, WithContext(served, peer_));
  }
  // The peer's next link may be on another loop, and must not overtake this
  // mail.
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
    case FrameKind::kMessage: {
      const absl::Status found = CheckTarget(request);
      return found.ok() ? target_->Deliver(request, answers_) : found;
    }
    case FrameKind::kKeyed:
      return DeliverKeyed(request);
    case FrameKind::kCredit:
      return GrantCredit(request);
    case FrameKind::kLookup:
      return LookUp(request);
    case FrameKind::kWatch:
      return WatchTarget(request);
    case FrameKind::kUnwatch:
      Unwatch(request.target);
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
  if (target_ == nullptr || target_->actor().id() != request.target) {
    target_ = node_->exports.Find(request.target).value_or(nullptr);
  }
  return target_ != nullptr
             ? absl::OkStatus()
             : absl::UnavailableError("the remote actor has stopped");
}

absl::Status Inbound::DeliverKeyed(const WireFrame& request) {
  const size_t slash = request.key.find('/');
  const auto kind = node_->kinds.Find(request.key.substr(0, slash));
  if (slash == std::string_view::npos || !kind || !(*kind)->actor().alive())
    return ShardNotHere();
  return (*kind)->Deliver(request, answers_);
}

absl::Status Inbound::GrantCredit(const WireFrame& request) {
  const auto kind = node_->kinds.Find(request.key);
  absl::Status found = kind ? absl::OkStatus() : CheckTarget(request);
  if (!found.ok()) return found;
  WhenHasCapacity(
      (kind ? *kind : target_)->actor(),
      [this, call = request.call] { WriteOutcome(call, absl::OkStatus()); });
  return found;
}

absl::Status Inbound::WatchTarget(const WireFrame& request) {
  absl::Status found = CheckTarget(request);
  if (!found.ok() || request.call == 0) return found;
  Unwatch(request.call);
  watches_[request.call] =
      Watch(target_->actor(),
            [this, call = request.call](const absl::Status& reason) {
              watches_.erase(call);
              WriteOutcome(call, reason);
            });
  return found;
}

void Inbound::Unwatch(uint64_t call) {
  if (const auto watch = watches_.extract(call)) Cancel(watch.mapped());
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

void Inbound::WriteReply(uint64_t call, std::string_view type,
                         const Proto& reply) {
  if (stream_.unsent() > kMaxUnsentReplies) {
    return WriteOutcome(
        call,
        absl::ResourceExhaustedError(
            "the request was handled, but too many replies wait to be sent"));
  }
  Write({.kind = FrameKind::kReply,
         .call = call,
         .type = type,
         .message = &reply});
}

void Inbound::OnAllAnswered() {
  if (discarding_) answered_.Set();
}

void Inbound::WriteOutcome(uint64_t call, const absl::Status& status) {
  if (call == 0) return;
  WireFrame frame = ErrorFrame(call, status);
  if (status.ok()) frame.kind = FrameKind::kReply;
  if (IsShardNotHere(status)) frame.kind = FrameKind::kRefused;
  Write(frame);
}

void Inbound::Reject(const absl::Status& cause) {
  if (discarding_) return;
  Log(Severity::kWarning,
      absl::StrCat("closing the link from ", peer_, ": ", cause.message()));
  WriteLast(ErrorFrame(0, cause));
}

// The peer closes first, so that no reset can overtake the frame.
void Inbound::WriteLast(const WireFrame& frame) {
  discarding_ = true;
  Write(frame);
  stream_.ShutdownWrite();
  stream_.ResumeReading();
  After(kClosingTime, [this] { Stop(); });
}

}  // namespace pinwheel::internal::inline cluster
