#include "pinwheel/actors/internal/hook_table.h"

namespace pinwheel::internal {

Task<absl::Status> AwaitBothHooks(Task<absl::Status> first,
                                  Task<absl::Status> second) {
  const absl::Status status = co_await first;
  if (!status.ok() || LocalActor::Current().cell.phase() == Phase::kStopping) {
    co_return status;
  }
  co_return co_await second;
}

}  // namespace pinwheel::internal
