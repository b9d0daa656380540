// Unsigned numbers in network byte order, which has the highest byte first.
//
//   char prefix[4];
//   WriteBigEndian(payload.size(), prefix, sizeof(prefix));
//   uint64_t length = ReadBigEndian(input.substr(0, 4));

#ifndef PINWHEEL_NET_BYTE_ORDER_H_
#define PINWHEEL_NET_BYTE_ORDER_H_

#include <endian.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace pinwheel {

// `bytes` must be at most eight bytes long.
inline uint64_t ReadBigEndian(std::string_view bytes) {
  uint64_t value = 0;
  for (const char byte : bytes)
    value = (value << 8) | static_cast<uint8_t>(byte);
  return value;
}

// Each of these writes the lowest `size` bytes of `value`, at most eight.
inline void WriteBigEndian(uint64_t value, char* to, size_t size) {
  const uint64_t word = htobe64(value);
  std::memcpy(to, reinterpret_cast<const char*>(&word + 1) - size, size);
}
inline void AppendBigEndian(uint64_t value, std::string& to, size_t size) {
  to.resize(to.size() + size);
  WriteBigEndian(value, to.data() + to.size() - size, size);
}

// These write and read consecutive fields. Each advances `at` by sizeof(T).
template <typename T>
void PutBigEndian(char*& at, T value) {
  WriteBigEndian(value, at, sizeof(T));
  at += sizeof(T);
}
template <typename T>
T TakeBigEndian(const char*& at) {
  at += sizeof(T);
  return static_cast<T>(ReadBigEndian({at - sizeof(T), sizeof(T)}));
}

}  // namespace pinwheel

#endif  // PINWHEEL_NET_BYTE_ORDER_H_
