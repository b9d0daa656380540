#include "pinwheel/net/cluster/etcd_store.h"

#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "pinwheel/loop/change_signal.h"
#include "pinwheel/loop/sleep.h"
#include "pinwheel/loop/when.h"
#include "pinwheel/net/cluster/internal/etcd_json.h"
#include "pinwheel/net/cluster/internal/loopback.h"
#include "pinwheel/net/codec.h"
#include "pinwheel/net/dns.h"
#include "pinwheel/net/http/client.h"

namespace pinwheel {
namespace {

absl::Status StatusIn(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusIn(const absl::StatusOr<T>& result) {
  return result.status();
}

namespace etcd = internal::etcd;

// A watch can stop delivering changes without reporting an error, so each one
// is ended after this long and the caller starts another.
constexpr Duration kWatchLifetime = std::chrono::seconds(60);
constexpr size_t kMaxReplyBytes = size_t{256} << 20;

absl::StatusOr<std::string> UrlOf(absl::string_view endpoint,
                                  const EtcdOptions& options) {
  const std::string text =
      absl::AsciiStrToLower(absl::StripAsciiWhitespace(endpoint));
  absl::string_view rest = text;
  const bool https = absl::ConsumePrefix(&rest, "https://");
  const bool http = !https && absl::ConsumePrefix(&rest, "http://");
  absl::ConsumeSuffix(&rest, "/");
  const bool has_port =
      absl::StrContains(rest, ':') && !absl::EndsWith(rest, "]");
  const absl::StatusOr<Address> address =
      Address::Parse(absl::StrCat(rest, has_port ? "" : ":2379"));
  if (!address.ok()) return internal::WithContext(address.status(), "etcd");
  const bool local = internal::IsLoopback(*address);
  if (http && !local && !options.allow_plain_text) {
    return absl::FailedPreconditionError(
        absl::StrCat(text,
                     " is plain text beyond loopback: use https, or set "
                     "EtcdOptions::allow_plain_text"));
  }
  const bool plain = http || (!https && local && options.tls.ca_file.empty());
  return absl::StrCat(plain ? "http://" : "https://", address->ToString());
}

class Etcd final : public Store {
 public:
  Etcd(std::vector<std::string> urls, HttpClientOptions options)
      : urls_(std::move(urls)), http_(std::move(options)) {}

  Task<absl::StatusOr<LeaseId>> Grant(Duration ttl) override {
    return Call("lease/grant", etcd::GrantRequest(ttl), &etcd::ParseGrant);
  }

  Task<absl::Status> Renew(LeaseId lease) override {
    return Call("lease/keepalive", etcd::LeaseRequest(lease),
                &etcd::ParseRenewal);
  }

  Task<absl::Status> Revoke(LeaseId lease) override {
    return Call("lease/revoke", etcd::LeaseRequest(lease),
                &etcd::ParseRevocation);
  }

  Task<absl::StatusOr<std::vector<StoreOutcome>>> Commit(
      std::vector<StoreOperation> operations) override {
    std::string body = etcd::CommitRequest(operations);
    return Call("kv/txn", std::move(body),
                [operations = std::move(operations)](std::string_view reply) {
                  return etcd::ParseCommit(reply, operations);
                });
  }

  Task<absl::StatusOr<Listing>> List(std::string prefix) override {
    return Call("kv/range", etcd::ListRequest(prefix), &etcd::ParseListing);
  }

  Task<absl::Status> Watch(std::string prefix, Revision after,
                           OnChanges on_changes) override {
    const size_t failovers = failovers_;
    const auto end = co_await WhenAny(
        ReadWatchStream(etcd::WatchRequest(prefix, after), on_changes),
        failed_over_.Wait("etcd"), Sleep(kWatchLifetime));
    co_return end.index() == 0 ? FailOverOnError(std::get<0>(end), failovers)
                               : absl::OkStatus();
  }

 private:
  const std::string& url(size_t failovers) const {
    return urls_[failovers % urls_.size()];
  }

  HttpRequest Request(const char* path, std::string body) const {
    // The header makes a member with no leader fail a call, and end a watch.
    return {.method = "POST",
            .url = absl::StrCat(url(failovers_), "/v3/", path),
            .headers = {{"Content-Type", "application/json"},
                        {"Grpc-Metadata-hasleader", "true"}},
            .body = std::move(body)};
  }

  // Adds the endpoint to an error's message, and switches to the next endpoint
  // unless the error is kNotFound or kOutOfRange, which a healthy one gives
  // too. `failovers` is the value of `failovers_` when the call began, so that
  // several calls that fail on one endpoint cause only one switch.
  absl::Status FailOverOnError(const absl::Status& status, size_t failovers) {
    if (status.ok()) return status;
    if (failovers == failovers_ && !absl::IsNotFound(status) &&
        !absl::IsOutOfRange(status)) {
      ++failovers_;
      failed_over_.Notify();
    }
    return internal::WithContext(status, "etcd at " + url(failovers));
  }

  template <typename Parse>
  Task<std::invoke_result_t<Parse, std::string_view>> Call(const char* path,
                                                           std::string body,
                                                           Parse parse) {
    const size_t failovers = failovers_;
    const absl::StatusOr<HttpResponse> response =
        co_await http_.Fetch(Request(path, std::move(body)));
    if (!response.ok()) co_return FailOverOnError(response.status(), failovers);
    auto result = parse(response->body);
    co_await OrReturn(FailOverOnError(StatusIn(result), failovers));
    co_return result;
  }

  // Each line of the response is one JSON message. A line may be split across
  // pieces of the body.
  Task<absl::Status> ReadWatchStream(std::string body,
                                     const OnChanges& on_changes) {
    const HttpResponse response = co_await OrReturn(
        co_await http_.Open(Request("watch", std::move(body))));
    LineCodec lines(kMaxReplyBytes);
    std::string input;
    while (auto piece = co_await OrReturn(co_await response.stream.Next())) {
      input += *piece;
      std::string_view rest = input;
      while (!rest.empty()) {
        const Frame line = co_await OrReturn(lines.Decode(rest));
        if (line.size == 0) break;
        rest.remove_prefix(line.size);
        auto changes = co_await OrReturn(etcd::ParseChanges(line.payload));
        if (!changes.empty()) on_changes(std::move(changes));
      }
      input.erase(0, input.size() - rest.size());
    }
    if (!input.empty()) co_await OrReturn(etcd::ParseChanges(input));
    co_return absl::UnavailableError("the watch has ended");
  }

  const std::vector<std::string> urls_;
  // How many times the store has switched endpoints. It selects the current
  // one.
  size_t failovers_ = 0;
  ChangeSignal failed_over_;
  HttpClient http_;
};

absl::StatusOr<std::unique_ptr<Store>> MakeStore(const EtcdOptions& options) {
  HttpClientOptions http = {.dial = {.resolver = DnsResolver()},
                            .timeout = options.timeout,
                            .max_body_bytes = kMaxReplyBytes};
  std::vector<std::string> urls;
  for (const std::string& list : options.endpoints) {
    for (const absl::string_view endpoint :
         absl::StrSplit(list, ',', absl::SkipWhitespace())) {
      absl::StatusOr<std::string> url = UrlOf(endpoint, options);
      if (!url.ok()) return url.status();
      if (url->starts_with("https") && !http.tls) {
        absl::StatusOr<TlsContext> tls = TlsContext::Client(options.tls);
        if (!tls.ok()) return tls.status();
        http.tls = *std::move(tls);
      }
      urls.push_back(*std::move(url));
    }
  }
  if (urls.empty()) {
    return absl::InvalidArgumentError("EtcdOptions::endpoints is empty");
  }
  return std::make_unique<Etcd>(std::move(urls), std::move(http));
}

}  // namespace

StoreFactory EtcdStore(EtcdOptions options) {
  return [options = std::move(options)] { return MakeStore(options); };
}

}  // namespace pinwheel
