// A protocol lists the messages that an actor takes. Any movable type is a
// message, and one that names a `Reply` type is a request.
//
//   struct Add { int64_t amount; };
//   struct Get { using Reply = int64_t; };
//   struct Counter : pinwheel::Protocol<Add, Get> {};

#ifndef PINWHEEL_ACTORS_PROTOCOL_H_
#define PINWHEEL_ACTORS_PROTOCOL_H_

#include <cstdint>
#include <type_traits>

#include "pinwheel/loop/task.h"

namespace pinwheel {
namespace internal {

template <typename... Ms>
struct MessageList {
  template <typename M>
  static constexpr bool kHas = (std::is_same_v<M, Ms> || ...);

  template <typename M>
  static constexpr uint32_t IndexOf() {
    uint32_t index = 0;
    static_cast<void>(((std::is_same_v<M, Ms> || (++index, false)) || ...));
    return index;
  }
};

// A reply can always be an error, so Status adds nothing to void, nor StatusOr
// to its value.
template <typename T>
struct WithoutStatus {
  using Type = T;
};
template <>
struct WithoutStatus<absl::Status> {
  using Type = void;
};
template <typename T>
struct WithoutStatus<absl::StatusOr<T>> {
  using Type = T;
};
template <typename T>
using ValueOf = typename WithoutStatus<T>::Type;

}  // namespace internal

template <typename... Ms>
struct Protocol {
  using Messages = internal::MessageList<Ms...>;
};

template <typename M>
concept Request = requires { typename M::Reply; };

// What asking gives: Status if the reply is void, and otherwise StatusOr.
template <Request M>
using AskResult = internal::Outcome<typename M::Reply>;

}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_PROTOCOL_H_
