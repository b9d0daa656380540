// The dialling end of a connection to another node: it sends requests and reads
// their answers. Each loop has its own, so sending takes no lock.

#ifndef PINWHEEL_NET_CLUSTER_INTERNAL_OUTBOUND_H_
#define PINWHEEL_NET_CLUSTER_INTERNAL_OUTBOUND_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/functional/any_invocable.h"
#include "pinwheel/loop/change_signal.h"
#include "pinwheel/loop/handle_table.h"
#include "pinwheel/loop/pool_allocator.h"
#include "pinwheel/net/cluster/internal/node_state.h"
#include "pinwheel/net/cluster/internal/wire.h"
#include "pinwheel/net/dialer.h"
#include "pinwheel/net/stream.h"

namespace pinwheel::internal::inline cluster {

// It never reconnects. Nothing but the hello is sent until the peer has
// answered that.
class Outbound final : StreamHandler,
                       public std::enable_shared_from_this<Outbound> {
 public:
  // Gets a kReply, a kError or a kRefused.
  using OnAnswer = absl::AnyInvocable<void(const WireFrame&)>;

  // `number` is higher than that of any earlier link of this loop.
  Outbound(std::shared_ptr<NodeState> node, std::string address,
           int loop_number, uint64_t number);
  ~Outbound();

  absl::Status Send(const WireFrame& frame);
  // Calls back once, perhaps within this call, unless the call is withdrawn.
  // Returns the call's number.
  uint64_t Call(WireFrame frame, OnAnswer on_answer);
  // Returns false if it has been answered.
  bool Withdraw(uint64_t call);

  void Close(const absl::Status& cause);

  const std::string& address() const { return address_; }
  bool open() const { return greeted_ && stream_ != nullptr; }
  // Whether more should be sent now.
  bool ready() const { return open() && !stream_->behind(); }
  // OK until it has closed, and then kUnavailable with the cause.
  const absl::Status& failure() const { return failure_; }
  // Until it is ready or has closed.
  Task<> ReadyOrClosed();

 private:
  struct PendingCall : PoolAllocated {
    OnAnswer on_answer;
    uint64_t number = 0;
  };

  absl::Status Dial();
  size_t OnData(std::string_view bytes) override;
  void OnEnd(std::string_view rest) override;
  void OnCaughtUp() override { changed_.Notify(); }
  void OnClosed(const absl::Status& status) override;
  void OnFrame(const WireFrame& frame);
  void End(const absl::Status& cause, FrameKind answer);
  std::unique_ptr<PendingCall> Take(uint64_t call);

  const std::shared_ptr<NodeState> node_;
  const std::string address_;
  Dialer dialer_;
  std::unique_ptr<Stream> stream_;
  FrameEncoder encoder_;
  FrameDecoder decoder_;
  bool greeted_ = false;
  // Frames that wait for the peer's hello.
  std::string held_;
  HandleTable<PendingCall> calls_;
  absl::Status failure_;
  ChangeSignal changed_;
};

}  // namespace pinwheel::internal::inline cluster

#endif  // PINWHEEL_NET_CLUSTER_INTERNAL_OUTBOUND_H_
