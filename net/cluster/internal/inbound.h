// The accepting end of a link: an actor that delivers another node's requests
// and writes their answers.

#ifndef PINWHEEL_NET_CLUSTER_INTERNAL_INBOUND_H_
#define PINWHEEL_NET_CLUSTER_INTERNAL_INBOUND_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "pinwheel/actors/actor.h"
#include "pinwheel/actors/event.h"
#include "pinwheel/actors/input_source.h"
#include "pinwheel/net/cluster/internal/node_state.h"
#include "pinwheel/net/cluster/internal/owed_answers.h"
#include "pinwheel/net/stream.h"

namespace pinwheel::internal::inline cluster {

class Inbound final : public Actor<>,
                      StreamHandler,
                      InputSource,
                      OwedAnswers::Writer {
 public:
  Inbound(std::shared_ptr<NodeState> node, Socket socket);
  ~Inbound();

  Task<> OnDrain();

 private:
  size_t OnData(std::string_view bytes) override;
  void OnEnd(std::string_view /*rest*/) override { stream_.Close(); }
  void OnClosed(const absl::Status& status) override;
  void ResumeInput() override { stream_.ResumeReading(); }

  void WriteReply(uint64_t call, std::string_view type,
                  const Proto& reply) override;
  void WriteOutcome(uint64_t call, const absl::Status& status) override;
  void OnAllAnswered() override;

  size_t Read(std::string_view bytes);
  absl::Status Greet(const WireFrame& hello);
  absl::Status Serve(const WireFrame& request);
  absl::Status CheckTarget(const WireFrame& request);
  absl::Status DeliverKeyed(const WireFrame& request);
  absl::Status GrantCredit(const WireFrame& request);
  absl::Status WatchTarget(const WireFrame& request);
  void Unwatch(uint64_t call);
  absl::Status LookUp(const WireFrame& request);

  void Write(const WireFrame& frame);
  void Reject(const absl::Status& cause);
  void WriteLast(const WireFrame& frame);

  const std::shared_ptr<NodeState> node_;
  Stream stream_;
  std::string peer_;
  FrameEncoder encoder_;
  FrameDecoder decoder_;
  // Null until the hello.
  std::shared_ptr<LinkSequence> sequence_;
  std::string sequence_name_;
  uint64_t number_ = 0;
  bool discarding_ = false;  // It is closing, and ignores further input.

  // The target of the last request.
  std::shared_ptr<const Endpoint> target_;

  OwedAnswers answers_{*this};
  Event answered_;
  std::map<uint64_t, CallbackId> watches_;  // By call.
};

}  // namespace pinwheel::internal::inline cluster

#endif  // PINWHEEL_NET_CLUSTER_INTERNAL_INBOUND_H_
