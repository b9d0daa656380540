// Builds the ActorClass for a user's class, and makes instances of it.

#ifndef PINWHEEL_ACTORS_INTERNAL_MAKE_ACTOR_CLASS_H_
#define PINWHEEL_ACTORS_INTERNAL_MAKE_ACTOR_CLASS_H_

#include <array>
#include <new>
#include <string_view>
#include <type_traits>
#include <utility>

#include "pinwheel/actors/internal/core/actor_class.h"
#include "pinwheel/actors/internal/core/mail.h"
#include "pinwheel/actors/internal/dispatch.h"
#include "pinwheel/actors/internal/hook_table.h"
#include "pinwheel/actors/protocol.h"
#include "pinwheel/mailbox/pool.h"
#include "pinwheel/mailbox/type_name.h"

namespace pinwheel::internal {

template <typename A, typename Messages>
inline constexpr auto kHandlers = nullptr;
template <typename A, typename... Ms>
inline constexpr auto kHandlers<A, MessageList<Ms...>> =
    std::array<Handler, sizeof...(Ms)>{&HandleMessage<A, Ms>...};

template <typename A>
struct ActorMemory {
  static constexpr bool kPooled =
      alignof(A) <= __STDCPP_DEFAULT_NEW_ALIGNMENT__;

  static void* Allocate() {
    return kPooled ? mailbox::Pool::Allocate(sizeof(A))
                   : ::operator new(sizeof(A), std::align_val_t{alignof(A)});
  }
  static void Free(void* memory) {
    kPooled ? mailbox::Pool::Free(memory, sizeof(A))
            : ::operator delete(memory, std::align_val_t{alignof(A)});
  }
};

template <typename A, typename... Args>
void* NewInstance(Args&&... args) {
  static_assert(
      !std::is_abstract_v<A>,
      "the actor is abstract: either its override of a virtual hook, such as "
      "OnDatagram, has the wrong signature, or it must be spawned inside a "
      "wrapper, such as Attached, Client or AttachedWebSocket");
  static_assert(std::is_abstract_v<A> || std::is_constructible_v<A, Args...>,
                "the actor has no public constructor for these arguments, "
                "which are passed by value");
  void* memory = ActorMemory<A>::Allocate();
  try {
    return ::new (memory) A(std::forward<Args>(args)...);
  } catch (...) {
    ActorMemory<A>::Free(memory);
    throw;
  }
}

template <typename A>
constexpr std::string_view ReportedName() {
  if constexpr (requires { typename A::ReportedAs; }) {
    return mailbox::TypeName<typename A::ReportedAs>();
  } else {
    return mailbox::TypeName<A>();
  }
}

template <typename A>
constexpr ActorClass MakeActorClass() {
  using P = typename A::ProtocolType;
  ActorClass type = {.handlers = kHandlers<A, typename P::Messages>.data(),
                     .destroy =
                         [](void* instance) {
                           static_cast<A*>(instance)->A::~A();
                           ActorMemory<A>::Free(instance);
                         },
                     .name = ReportedName<A>(),
                     .protocol = &kProtocolName<P>};
  CheckAccepts<A>(typename P::Messages());
  AddHooks<A>(type);
  return type;
}

template <typename A>
inline constexpr ActorClass kActorClass = MakeActorClass<A>();

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_MAKE_ACTOR_CLASS_H_
