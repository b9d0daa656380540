#include "pinwheel/net/cluster/internal/outbound.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/strings/str_cat.h"
#include "pinwheel/net/cluster/internal/loopback.h"
#include "pinwheel/net/dns.h"

namespace pinwheel::internal::inline cluster {

Outbound::Outbound(std::shared_ptr<NodeState> node, std::string address,
                   int loop_number, uint64_t number)
    : node_(std::move(node)),
      address_(std::move(address)),
      dialer_(EventLoop::Here()),
      stream_(std::make_unique<Stream>(EventLoop::Here(),
                                       static_cast<StreamHandler*>(this))) {
  const std::string sequence = absl::StrCat(absl::Hex(node_->incarnation), "/",
                                            loop_number, "/", address_);
  WireFrame hello = HelloFrame(node_->options.cluster);
  hello.timeout_ms = std::min<int64_t>(
      node_->options.silence_timeout / std::chrono::milliseconds(1),
      UINT32_MAX);
  hello.call = number;
  hello.body = sequence;
  absl::Status status = Send(hello);
  stream_->Write(std::exchange(held_, {}));
  status.Update(Dial());
  if (!status.ok()) Close(status);
}

Outbound::~Outbound() {
  Close(absl::UnavailableError("this node has stopped"));
}

absl::Status Outbound::Dial() {
  const NodeOptions& options = node_->options;
  const absl::StatusOr<Address> address = Address::Parse(address_);
  if (!address.ok()) return address.status();
  if (!options.tls && !options.allow_plain_text && !IsLoopback(*address)) {
    return absl::FailedPreconditionError(
        "beyond loopback a node needs NodeOptions::tls, or allow_plain_text");
  }
  StreamOptions stream = {.read_timeout = options.silence_timeout};
  if (node_->client_tls) stream.transport = *node_->client_tls;
  dialer_.Start(address_,
                {.timeout = options.silence_timeout, .resolver = DnsResolver()},
                [this, stream](absl::StatusOr<Socket> socket) {
                  if (!socket.ok()) return Close(socket.status());
                  stream_->Open(*std::move(socket), stream);
                });
  return absl::OkStatus();
}

absl::Status Outbound::Send(const WireFrame& frame) {
  if (stream_ == nullptr) return failure_;
  std::string_view bytes;
  absl::Status status = encoder_.Encode(frame, bytes);
  if (greeted_) {
    stream_->Write(bytes);
  } else {
    held_ += bytes;
  }
  return status;
}

uint64_t Outbound::Call(WireFrame frame, OnAnswer on_answer) {
  auto* call = new PendingCall{.on_answer = std::move(on_answer)};
  frame.call = call->number = calls_.Add(call);
  if (const absl::Status sent = Send(frame); !sent.ok()) {
    Take(frame.call)->on_answer(ErrorFrame(frame.call, sent));
  }
  return frame.call;
}

bool Outbound::Withdraw(uint64_t call) { return Take(call) != nullptr; }

std::unique_ptr<Outbound::PendingCall> Outbound::Take(uint64_t call) {
  std::unique_ptr<PendingCall> pending(calls_.Find(call));
  if (pending != nullptr) calls_.Remove(call);
  return pending;
}

Task<> Outbound::ReadyOrClosed() {
  while (!ready() && failure_.ok()) co_await changed_.Wait("another node");
}

size_t Outbound::OnData(std::string_view bytes) {
  // An answer may drop the last reference.
  const std::shared_ptr<Outbound> keep = shared_from_this();
  size_t taken = 0;
  while (taken < bytes.size() && stream_ != nullptr) {
    WireFrame frame;
    const absl::StatusOr<size_t> size =
        decoder_.Decode(bytes.substr(taken), frame);
    if (!size.ok()) Close(size.status());
    if (size.value_or(0) == 0) break;
    taken += *size;
    OnFrame(frame);
  }
  return taken;
}

void Outbound::OnFrame(const WireFrame& frame) {
  if (frame.call == 0 && frame.kind == FrameKind::kError) {
    Close(StatusFromFrame(frame));
  } else if (frame.call == 0 && frame.kind == FrameKind::kRefused) {
    End(absl::UnavailableError("it has shut down"), FrameKind::kRefused);
  } else if (!greeted_) {
    const absl::Status hello = CheckHello(frame, node_->options.cluster);
    if (!hello.ok()) return Close(hello);
    greeted_ = true;
    stream_->Write(std::exchange(held_, {}));
    changed_.Notify();
  } else if (const auto call = Take(frame.call)) {
    call->on_answer(frame);
  }
}

void Outbound::OnEnd(std::string_view /*rest*/) {
  Close(absl::UnavailableError(
      greeted_ ? "it has closed the link"
               : "it hung up at the greeting; does only one side use TLS?"));
}

// A TLS server that cannot read a plain greeting may also reset the connection.
void Outbound::OnClosed(const absl::Status& status) {
  if (!greeted_ && !node_->client_tls && absl::IsUnavailable(status)) {
    return OnEnd({});
  }
  Close(status);
}

void Outbound::Close(const absl::Status& cause) {
  End(cause, FrameKind::kError);
}

void Outbound::End(const absl::Status& cause, FrameKind kind) {
  if (!failure_.ok()) return;
  const std::shared_ptr<Outbound> keep = weak_from_this().lock();
  failure_ = absl::UnavailableError(
      absl::StrCat("node ", address_, ": ", cause.message()));
  dialer_.Cancel();
  stream_ = nullptr;
  changed_.Notify();
  WireFrame answer = ErrorFrame(0, failure_);
  answer.kind = kind;
  calls_.ForEach(
      [&](PendingCall& call) { Take(call.number)->on_answer(answer); });
}

}  // namespace pinwheel::internal::inline cluster
