// Keys and values are base64, 64-bit numbers are strings, and a field that has
// its default value is left out. So a request holds no text that needs
// escaping.

#include "pinwheel/net/cluster/internal/etcd_json.h"

#include <chrono>
#include <exception>
#include <stdexcept>
#include <type_traits>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "nlohmann/json.hpp"
#include "pinwheel/net/cluster/internal/wire.h"

namespace pinwheel::internal::etcd {
namespace {

using Json = nlohmann::json;

std::string KeyField(const std::string& key) {
  return absl::StrCat(R"("key":")", absl::Base64Escape(key), "\"");
}

// The range ends at the first key that does not begin with the prefix.
std::string RangeFields(const std::string& prefix) {
  std::string end = prefix.substr(0, prefix.find_last_not_of('\xff') + 1);
  if (end.empty()) {
    end.push_back('\0');
  } else {
    ++end.back();
  }
  return absl::StrCat(KeyField(prefix), R"(,"range_end":")",
                      absl::Base64Escape(end), "\"");
}

std::string Get(const std::string& key) {
  return absl::StrCat(R"({"request_range":{)", KeyField(key), "}}");
}

// Each write is a nested transaction, so that if its condition fails, the other
// writes of the batch still apply.
std::string Request(const StoreOperation& operation) {
  if (operation.verb == StoreOperation::kGet) return Get(operation.key);
  const std::string key = KeyField(operation.key);
  std::string compare =
      absl::StrCat("{", key, R"(,"target":"MOD","mod_revision":")",
                   operation.expected, "\"}");
  std::string failure = Get(operation.key);
  if (const Fence& fence = operation.fence; !fence.key.empty()) {
    absl::StrAppend(&compare, ",{", KeyField(fence.key),
                    R"(,"target":"CREATE","create_revision":")", fence.token,
                    "\"}");
    absl::StrAppend(&failure, ",", Get(fence.key));
  }
  const std::string success =
      operation.verb == StoreOperation::kErase
          ? absl::StrCat(R"({"request_delete_range":{)", key, "}}")
          : absl::StrCat(R"({"request_put":{)", key, R"(,"value":")",
                         absl::Base64Escape(operation.value), R"(","lease":")",
                         operation.lease, "\"}}");
  return absl::StrCat(R"({"request_txn":{"compare":[)", compare,
                      R"(],"success":[)", success, R"(],"failure":[)", failure,
                      "]}}");
}

// The functions below throw if a reply has an unexpected form, and Parse turns
// that into a status.

std::string Text(const Json& object, const char* name) {
  return object.value(name, std::string());
}

int64_t Number(const Json& object, const char* name) {
  int64_t number = 0;
  if (object.contains(name) && !absl::SimpleAtoi(Text(object, name), &number)) {
    throw std::invalid_argument(name);
  }
  return number;
}

std::string Bytes(const Json& object, const char* name) {
  std::string bytes;
  if (!absl::Base64Unescape(Text(object, name), &bytes)) {
    throw std::invalid_argument(name);
  }
  return bytes;
}

StoreEntry Entry(const Json& pair) {
  return {.key = Bytes(pair, "key"),
          .value = Bytes(pair, "value"),
          .created = Number(pair, "create_revision"),
          .modified = Number(pair, "mod_revision"),
          .lease = Number(pair, "lease")};
}

StoreEntry Found(const Json& response) {
  const Json& range = response.at("response_range");
  return range.contains("kvs") ? Entry(range.at("kvs").at(0)) : StoreEntry();
}

StoreOutcome OutcomeOf(const StoreOperation& operation, const Json& response,
                       Revision revision) {
  if (operation.verb == StoreOperation::kGet) return {.entry = Found(response)};
  const Json& nested = response.at("response_txn");
  if (nested.value("succeeded", false)) {
    const bool put = operation.verb == StoreOperation::kPut;
    return {.entry = {.modified = put ? revision : 0}};
  }
  const Json& reads = nested.at("responses");
  const bool fenced = !operation.fence.key.empty() &&
                      Found(reads.at(1)).created != operation.fence.token;
  return {.verdict = fenced ? StoreOutcome::kFenced : StoreOutcome::kConflict,
          .entry = Found(reads.at(0))};
}

// In a streamed reply the error is a nested object, and etcd releases before
// 3.6 name its code "grpc_code".
absl::Status ErrorOf(const Json& reply) {
  const bool nested = reply.contains("error") && reply.at("error").is_object();
  const Json& error = nested ? reply.at("error") : reply;
  const int code = error.value("code", error.value("grpc_code", 0));
  if (code == 0 && !reply.contains("error")) return absl::OkStatus();
  return StatusFromFrame(
      {.target = static_cast<uint64_t>(code), .body = Text(error, "message")});
}

template <typename Read>
std::invoke_result_t<Read, const Json&> Parse(std::string_view text,
                                              Read read) {
  try {
    const Json reply = Json::parse(text);
    if (absl::Status error = ErrorOf(reply); !error.ok()) return error;
    const Json& result = reply.contains("result") ? reply.at("result") : reply;
    if (result.at("header").is_object()) return read(result);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The error below quotes the reply, which is more useful than the
    // exception's text.
  }
  return absl::UnavailableError(
      absl::StrCat("the reply is not one of etcd's: ", Quoted(text)));
}

}  // namespace

std::string GrantRequest(Duration ttl) {
  return absl::StrCat(R"({"TTL":")",
                      std::chrono::ceil<std::chrono::seconds>(ttl).count(),
                      "\"}");
}

std::string LeaseRequest(LeaseId lease) {
  return absl::StrCat(R"({"ID":")", lease, "\"}");
}

std::string CommitRequest(const std::vector<StoreOperation>& operations) {
  const auto append = [](std::string* out, const StoreOperation& operation) {
    out->append(Request(operation));
  };
  return absl::StrCat(R"({"success":[)", absl::StrJoin(operations, ",", append),
                      "]}");
}

std::string ListRequest(const std::string& prefix) {
  return absl::StrCat("{", RangeFields(prefix), "}");
}

std::string WatchRequest(const std::string& prefix, Revision after) {
  return absl::StrCat(R"({"create_request":{)", RangeFields(prefix),
                      R"(,"start_revision":")", after + 1, "\"}}");
}

absl::StatusOr<LeaseId> ParseGrant(std::string_view reply) {
  return Parse(reply, [](const Json& result) -> absl::StatusOr<LeaseId> {
    const LeaseId lease = Number(result, "ID");
    if (lease == 0) throw std::invalid_argument("ID");
    return lease;
  });
}

absl::Status ParseRenewal(std::string_view reply) {
  return Parse(reply, [](const Json& result) {
    return Number(result, "TTL") > 0
               ? absl::OkStatus()
               : absl::NotFoundError("the lease has expired");
  });
}

absl::Status ParseRevocation(std::string_view reply) {
  return Parse(reply, [](const Json& /*result*/) { return absl::OkStatus(); });
}

absl::StatusOr<std::vector<StoreOutcome>> ParseCommit(
    std::string_view reply, const std::vector<StoreOperation>& operations) {
  using Outcomes = std::vector<StoreOutcome>;
  return Parse(reply, [&](const Json& result) -> absl::StatusOr<Outcomes> {
    const Revision revision = Number(result.at("header"), "revision");
    Outcomes outcomes;
    for (const StoreOperation& operation : operations) {
      outcomes.push_back(OutcomeOf(
          operation, result.at("responses").at(outcomes.size()), revision));
    }
    return outcomes;
  });
}

absl::StatusOr<Store::Listing> ParseListing(std::string_view reply) {
  return Parse(reply, [](const Json& result) -> absl::StatusOr<Store::Listing> {
    Store::Listing listing{.revision = Number(result.at("header"), "revision")};
    if (!result.contains("kvs")) return listing;
    for (const Json& pair : result.at("kvs")) {
      listing.entries.push_back(Entry(pair));
    }
    return listing;
  });
}

absl::StatusOr<std::vector<StoreEntry>> ParseChanges(std::string_view line) {
  using Changes = std::vector<StoreEntry>;
  return Parse(line, [](const Json& result) -> absl::StatusOr<Changes> {
    if (Number(result, "compact_revision") != 0) {
      return absl::OutOfRangeError("the revision has been compacted");
    }
    if (result.value("canceled", false)) {
      return absl::UnavailableError(absl::StrCat(
          "the watch was cancelled: ", Text(result, "cancel_reason")));
    }
    Changes changes;
    if (!result.contains("events")) return changes;
    for (const Json& event : result.at("events")) {
      changes.push_back(Entry(event.at("kv")));
    }
    return changes;
  });
}

}  // namespace pinwheel::internal::etcd
