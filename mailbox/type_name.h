// The name of a type, for logs: TypeName<Add>() is "Add".

#ifndef PINWHEEL_MAILBOX_TYPE_NAME_H_
#define PINWHEEL_MAILBOX_TYPE_NAME_H_

#include <string_view>

// Returns a signature that ends in "T = Name]". This function is in the global
// namespace because GCC omits a function's own namespace from the type names in
// its signature.
template <typename T>
constexpr auto PinwheelSignatureWith() {
  return std::string_view(__PRETTY_FUNCTION__);
}

namespace pinwheel::mailbox {

template <typename T>
constexpr std::string_view TypeName() {
  std::string_view name = PinwheelSignatureWith<T>();
  name.remove_prefix(name.find("T = ") + 4);
  name.remove_suffix(1);
  for (const std::string_view noise :
       {"(anonymous namespace)::", "{anonymous}::"}) {
    if (name.starts_with(noise)) name.remove_prefix(noise.size());
  }
  return name;
}

}  // namespace pinwheel::mailbox

#endif  // PINWHEEL_MAILBOX_TYPE_NAME_H_
