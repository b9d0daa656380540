#include "pinwheel/net/cluster/internal/record.h"

#include <cstdint>
#include <memory>

#include "absl/strings/str_cat.h"
#include "google/protobuf/message_lite.h"
#include "pinwheel/net/byte_order.h"
#include "pinwheel/net/cluster/internal/wire.h"

namespace pinwheel::internal::inline cluster {
namespace {

constexpr std::string_view kMagic = "PWS";
constexpr uint8_t kVersion = 1;
// The magic, the version, the token and the length of the type's name.
constexpr size_t kHeaderBytes = 14;

}  // namespace

absl::StatusOr<std::string> EncodeRecord(
    const google::protobuf::MessageLite& state, Revision token) {
  const std::string type(state.GetTypeName());
  if (const size_t size = state.ByteSizeLong(); size > kMaxStateBytes) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the state needs ", size, " bytes, and the limit is ", kMaxStateBytes));
  }
  std::string record(kHeaderBytes, '\0');
  char* at = record.data() + kMagic.copy(record.data(), kMagic.size());
  PutBigEndian(at, kVersion);
  PutBigEndian<uint64_t>(at, token);
  PutBigEndian<uint16_t>(at, type.size());
  record += type;
  const size_t start = record.size();
  // Protobuf can serialise a message that it then refuses to parse. Storing one
  // would make this key's state impossible to load, so parse it back first.
  const std::unique_ptr<google::protobuf::MessageLite> copy(state.New());
  if (!state.AppendPartialToString(&record) ||
      !copy->ParseFromArray(record.data() + start, record.size() - start)) {
    return absl::InvalidArgumentError(
        absl::StrCat("the state could not be read back as a ", type,
                     ": is a string not UTF-8, or a required field missing?"));
  }
  return record;
}

absl::Status DecodeRecord(std::string_view record,
                          google::protobuf::MessageLite& state) {
  if (record.size() <= kMagic.size() || !record.starts_with(kMagic)) {
    return absl::DataLossError("the stored value is not a Pinwheel record");
  }
  const char* at = record.data() + kMagic.size();
  if (const int version = TakeBigEndian<uint8_t>(at); version != kVersion) {
    return absl::FailedPreconditionError(
        absl::StrCat("the stored record has format ", version,
                     ", and this node reads format ", int{kVersion}));
  }
  absl::Status damaged = absl::DataLossError("the stored record is damaged");
  if (record.size() < kHeaderBytes) return damaged;
  at += sizeof(uint64_t);
  const size_t type_size = TakeBigEndian<uint16_t>(at);
  record.remove_prefix(kHeaderBytes);
  if (record.size() < type_size) return damaged;
  if (const std::string_view type = record.substr(0, type_size);
      type != state.GetTypeName()) {
    return absl::FailedPreconditionError(
        absl::StrCat("the stored record holds a ", Quoted(type), ", not a ",
                     Quoted(state.GetTypeName())));
  }
  record.remove_prefix(type_size);
  return state.ParseFromArray(record.data(), record.size()) ? absl::OkStatus()
                                                            : damaged;
}

}  // namespace pinwheel::internal::inline cluster
