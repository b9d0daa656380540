// For an actor that takes its mail at once and queues the work itself, so that
// its mailbox never fills. While it reports any excess it counts as over its
// limit, and so slows its sources, though it still takes mail.
//
//   void On(Upload upload) {
//     queue_.push_back(std::move(upload));
//     excess_.Set(queue_.size() > 100 ? queue_.size() - 100 : 0);
//   }
//   ExcessWork excess_{self()};

#ifndef PINWHEEL_ACTORS_EXCESS_WORK_H_
#define PINWHEEL_ACTORS_EXCESS_WORK_H_

#include <cstddef>

#include "pinwheel/actors/ref.h"

namespace pinwheel {

// An actor has at most one, as a member, and uses it on its own loop. A Push to
// the actor waits while there is any excess, so a message that would reduce the
// excess, such as a worker's report, must be sent with Send.
class ExcessWork {
 public:
  explicit ExcessWork(AnyRef actor) : actor_(actor) {}
  ExcessWork(const ExcessWork&) = delete;
  ExcessWork& operator=(const ExcessWork&) = delete;
  ~ExcessWork() { Set(0); }

  // How many items the actor holds beyond what it wants to. The hard limit
  // applies to this number as it does to a mailbox's backlog.
  void Set(size_t items);
  size_t items() const { return items_; }

 private:
  const AnyRef actor_;
  size_t items_ = 0;
};

}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_EXCESS_WORK_H_
