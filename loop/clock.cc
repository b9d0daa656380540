#include "pinwheel/loop/clock.h"

#include "absl/strings/str_cat.h"

namespace pinwheel {

std::string ToString(Duration duration) {
  const double seconds = std::chrono::duration<double>(duration).count();
  return seconds >= 1 ? absl::StrCat(seconds, "s")
                      : absl::StrCat(seconds * 1000, "ms");
}

}  // namespace pinwheel
