// The name of a type, for logs: TypeName<Add>() is "Add".

#ifndef PINWHEEL_MAILBOX_TYPE_NAME_H_
#define PINWHEEL_MAILBOX_TYPE_NAME_H_

#include <string_view>

namespace pinwheel::mailbox {

template <typename T>
constexpr auto TypeName() {
  std::string_view name = __PRETTY_FUNCTION__;  // "... [T = Name]"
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
