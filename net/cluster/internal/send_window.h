// Flow control between nodes. A link never stops reading for a slow actor,
// since that would hold up all its other traffic, including whatever that actor
// is waiting for. Instead a sender adds up the cost of what it sends, and asks
// for credit now and then. The peer answers once the target's mailbox has
// capacity, and only then is that cost taken off.

#ifndef PINWHEEL_NET_CLUSTER_INTERNAL_SEND_WINDOW_H_
#define PINWHEEL_NET_CLUSTER_INTERNAL_SEND_WINDOW_H_

#include <cstddef>
#include <memory>

#include "pinwheel/loop/change_signal.h"
#include "pinwheel/net/cluster/internal/outbound.h"

namespace pinwheel::internal::inline cluster {

class SendWindow : public std::enable_shared_from_this<SendWindow> {
 public:
  static constexpr size_t kLimit = size_t{4} << 20;
  // What one kCredit request covers.
  static constexpr size_t kCreditInterval = size_t{64} << 10;

  // An empty message too takes memory and time.
  static constexpr size_t CostOf(size_t bytes) { return bytes + 256; }

  void Spend(size_t cost) { spent_ += cost; }
  void Refund(size_t cost) {
    spent_ -= cost;
    if (!exhausted()) refunded_.Notify();
  }
  // Any answer refunds it, the loss of the link too.
  void SpendUntilCredited(size_t cost, Outbound& link,
                          const WireFrame& credit) {
    Spend(cost);
    link.Call(credit, [window = shared_from_this(), cost](const WireFrame&) {
      window->Refund(cost);
    });
  }

  bool exhausted() const { return spent_ > kLimit; }
  Task<> Recovered() {
    while (exhausted()) co_await refunded_.Wait("room on another node");
  }

 private:
  size_t spent_ = 0;
  ChangeSignal refunded_;
};

}  // namespace pinwheel::internal::inline cluster

#endif  // PINWHEEL_NET_CLUSTER_INTERNAL_SEND_WINDOW_H_
