#include "pinwheel/loop/backoff.h"

#include <algorithm>

namespace pinwheel {

Duration Backoff::Delay(int failures, EventLoop& loop) const {
  Duration range =
      std::clamp(first, Duration(2), std::max(longest, Duration(2)));
  for (int i = 0; i < failures && range < longest; ++i) {
    range = range > longest / 2 ? longest : range * 2;
  }
  return range - Duration(loop.Random() % (range.count() / 2));
}

}  // namespace pinwheel
