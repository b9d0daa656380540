// Turns one connection's input into rounds of work.

#ifndef PINWHEEL_EXAMPLES_KV_SERVICE_COMMANDS_H_
#define PINWHEEL_EXAMPLES_KV_SERVICE_COMMANDS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "pinwheel/examples/kv_service/resp.h"
#include "pinwheel/examples/kv_service/round.h"

namespace kv {

class CommandReader {
 public:
  // Adds commands to the round until it is full, and returns how much of the
  // input they took up.
  size_t Read(std::string_view input, Round& round);

  // Whether it has work for another round even without more input.
  bool unfinished() const { return !later_key_sizes_.empty(); }
  // After QUIT or a broken frame, the connection ends with this round.
  bool done() const { return done_; }

 private:
  using Words = std::span<const std::string_view>;

  void Dispatch(Words words, Round& round);
  void MultiGet(Words keys, Round& round);
  void ContinueMultiGet(Round& round);

  RequestParser parser_;
  // The keys of an MGET that did not fit its round, last first. Its replies can
  // be far longer than the request, so they must not all be made at once.
  std::vector<char> later_keys_;
  std::vector<uint32_t> later_key_sizes_;
  bool done_ = false;
};

}  // namespace kv

#endif  // PINWHEEL_EXAMPLES_KV_SERVICE_COMMANDS_H_
