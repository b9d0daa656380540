// Unsigned numbers as bytes, with the highest first.

#ifndef PINWHEEL_NET_CLUSTER_INTERNAL_BIG_ENDIAN_H_
#define PINWHEEL_NET_CLUSTER_INTERNAL_BIG_ENDIAN_H_

#include <bit>
#include <cstdint>
#include <cstring>

namespace pinwheel::internal::inline cluster {

template <typename T>
T SwapBigEndian(T value) {
  if constexpr (std::endian::native == std::endian::big) return value;
  return static_cast<T>(__builtin_bswap64(value) >> (64 - (8 * sizeof(T))));
}

// Each of these moves `at` past the number.
template <typename T>
void PutNumber(char*& at, T value) {
  value = SwapBigEndian(value);
  std::memcpy(at, &value, sizeof(T));
  at += sizeof(T);
}

template <typename T>
T TakeNumber(const char*& at) {
  T value;
  std::memcpy(&value, at, sizeof(T));
  at += sizeof(T);
  return SwapBigEndian(value);
}

}  // namespace pinwheel::internal::inline cluster

#endif  // PINWHEEL_NET_CLUSTER_INTERNAL_BIG_ENDIAN_H_
