// Reads pooled memory, the kind that holds actors and coroutine frames, after
// freeing it.

#include "pinwheel/mailbox/pool.h"

int main() {
  using pinwheel::mailbox::Pool;
  char* block = static_cast<char*>(Pool::Allocate(64));
  block[32] = 0;
  Pool::Free(block, 64);
  return block[32];
}
