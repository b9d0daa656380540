// Catches SIGINT and SIGTERM for as long as any of these exists.

#ifndef PINWHEEL_ACTORS_INTERNAL_SIGNALS_H_
#define PINWHEEL_ACTORS_INTERNAL_SIGNALS_H_

#include <cstdint>

namespace pinwheel::internal {

class SignalCatcher {
 public:
  SignalCatcher();
  SignalCatcher(const SignalCatcher&) = delete;
  SignalCatcher& operator=(const SignalCatcher&) = delete;
  ~SignalCatcher();

  // A signal also calls ThreadDriver::Notify.
  bool caught() const;

 private:
  const uint64_t caught_before_;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_SIGNALS_H_
