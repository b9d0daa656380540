// The answers that one link owes its peer, for requests that local actors have.

#ifndef PINWHEEL_NET_CLUSTER_INTERNAL_OWED_ANSWERS_H_
#define PINWHEEL_NET_CLUSTER_INTERNAL_OWED_ANSWERS_H_

#include <cstdint>
#include <string_view>
#include <type_traits>

#include "absl/status/status.h"
#include "pinwheel/actors/reply_receiver.h"
#include "pinwheel/loop/intrusive_list.h"
#include "pinwheel/loop/pool_allocator.h"
#include "pinwheel/net/cluster/internal/marshal.h"

namespace pinwheel::internal::inline cluster {

// It belongs to the link's loop. Replies that come after it is destroyed are
// dead letters.
class OwedAnswers {
 public:
  // These are called straight from the loop.
  class Writer {
   public:
    virtual void WriteReply(uint64_t call, std::string_view type,
                            const Proto& reply) = 0;
    virtual void WriteOutcome(uint64_t call, const absl::Status& status) = 0;
    virtual void OnAllAnswered() = 0;

   protected:
    ~Writer() = default;
  };

  explicit OwedAnswers(Writer& writer) : writer_(writer) {}
  ~OwedAnswers() {
    while (const Answer* answer = answers_.PopFront()) delete answer;
  }

  // What the responder is given is written as the answer to `call`. A call of
  // zero wants no answer. T is a Protocol Buffer, or void.
  template <typename T>
  Responder<T> Expect(uint64_t call) {
    if (call == 0) return {};
    auto* answer = new TypedAnswer<T>(*this, call);
    answers_.PushBack(*answer);
    return answer->MakeResponder();
  }

  bool empty() const { return answers_.empty(); }

  void FailAll(const absl::Status& error) {
    while (Answer* answer = answers_.front()) {
      writer_.WriteOutcome(answer->call, error);
      Remove(answer);
    }
  }

 private:
  struct Answer : IntrusiveNode, PoolAllocated {
    explicit Answer(uint64_t call) : call(call) {}
    virtual ~Answer() = default;

    const uint64_t call;
  };

  template <typename T>
  class TypedAnswer final : public Answer, ReplyReceiver<T> {
   public:
    TypedAnswer(OwedAnswers& owner, uint64_t call)
        : Answer(call), owner_(owner) {}

    using ReplyReceiver<T>::MakeResponder;

   private:
    void OnReply(ReplyResult<T> result) override {
      Writer& writer = owner_.writer_;
      if constexpr (std::is_void_v<T>) {
        writer.WriteOutcome(call, result);
      } else {
        result.ok() ? writer.WriteReply(call, NameOf<T>(), *result)
                    : writer.WriteOutcome(call, result.status());
      }
      owner_.Remove(this);
    }

    OwedAnswers& owner_;
  };

  void Remove(const Answer* answer) {
    delete answer;
    if (answers_.empty()) writer_.OnAllAnswered();
  }

  Writer& writer_;
  IntrusiveList<Answer> answers_;
};

}  // namespace pinwheel::internal::inline cluster

#endif  // PINWHEEL_NET_CLUSTER_INTERNAL_OWED_ANSWERS_H_
