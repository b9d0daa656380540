// A protocol lists the messages that an actor takes. Any movable type is a
// message, and one that names a `Reply` type is a request.
//
//   struct Add { int64_t amount; };
//   struct Get { using Reply = int64_t; };
//   struct Counter : pinwheel::Protocol<Add, Get> {};

#ifndef PINWHEEL_ACTORS_PROTOCOL_H_
#define PINWHEEL_ACTORS_PROTOCOL_H_

#include <cstdint>
#include <string_view>
#include <type_traits>

#include "pinwheel/loop/task.h"
#include "pinwheel/mailbox/type_name.h"

namespace pinwheel {

// The type of `P::Messages`, from which generic code can deduce the messages.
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

template <typename... Ms>
struct Protocol {
  using Messages = MessageList<Ms...>;
};

template <typename M>
concept Request = requires { typename M::Reply; };

// What an asker gets for a reply of type T: a Status if T is void, and
// otherwise a StatusOr.
template <typename T>
using ReplyResult = internal::Outcome<T>;

// What asking an M gives.
template <Request M>
using AskResult = ReplyResult<typename M::Reply>;

namespace internal {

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

// Its address identifies P, whose name need not be unique.
template <typename P>
inline constexpr std::string_view kProtocolName = mailbox::TypeName<P>();

}  // namespace internal
}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_PROTOCOL_H_
