// The messages that a probe has received, with their types erased.

#ifndef PINWHEEL_TESTING_INTERNAL_RECEIVED_MESSAGES_H_
#define PINWHEEL_TESTING_INTERNAL_RECEIVED_MESSAGES_H_

#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "pinwheel/mailbox/type_name.h"
#include "pinwheel/testing/simulation.h"

namespace pinwheel::internal::sim {

class ReceivedMessages {
 public:
  // The name of a message type. The variable's address serves as the type's id.
  template <typename M>
  static constexpr std::string_view kName = mailbox::TypeName<M>();

  explicit ReceivedMessages(Simulation& sim) : sim_(sim) {}

  template <typename M, typename Item>
  void Add(Item item) {
    entries_.push_back({&kName<M>, std::make_shared<Item>(std::move(item))});
  }

  std::shared_ptr<void> Take(const std::string_view& type, Duration within);
  void ExpectNothing(Duration duration);
  std::vector<std::string> Names() const;

 private:
  struct Entry {
    const std::string_view* type;
    std::shared_ptr<void> item;
  };

  [[noreturn]] void Fail(std::string_view expected, Duration waited) const;

  Simulation& sim_;
  std::deque<Entry> entries_;
};

}  // namespace pinwheel::internal::sim

#endif  // PINWHEEL_TESTING_INTERNAL_RECEIVED_MESSAGES_H_
