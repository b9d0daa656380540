// Which shard a key is in, and which node should have a shard. Every node must
// agree on both, whatever its version, so neither may ever change.

#ifndef PINWHEEL_NET_CLUSTER_INTERNAL_PLACEMENT_H_
#define PINWHEEL_NET_CLUSTER_INTERNAL_PLACEMENT_H_

#include <cstdint>
#include <string_view>

namespace pinwheel::internal::inline cluster {

// The finaliser of SplitMix64.
constexpr uint64_t MixBits(uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

// 64-bit FNV-1a, mixed because its low bits are poor.
constexpr uint64_t StableHash(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : text) {
    hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  }
  return MixBits(hash);
}

constexpr uint32_t ShardOf(std::string_view key, uint32_t shards) {
  return StableHash(key) % shards;
}

// Rendezvous hashing: a shard goes to the node with the highest score for it.
// So when a node joins or leaves, no shard moves between two other nodes.
// `node` is the StableHash of the node's address.
constexpr uint64_t Score(uint64_t node, uint32_t shard) {
  return MixBits(node + MixBits(shard));
}

}  // namespace pinwheel::internal::inline cluster

#endif  // PINWHEEL_NET_CLUSTER_INTERNAL_PLACEMENT_H_
