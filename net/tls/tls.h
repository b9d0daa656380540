// TLS 1.2 and 1.3 under a Stream, so that any protocol runs over it unchanged.
//
//   absl::StatusOr<TlsContext> tls = TlsContext::Server(
//       {.identities = {{"server.pem", "server.key"}}});
//   listen_options.stream.transport = *tls;
//
//   dial_options.stream.transport = *TlsContext::Client({});
//
// A certificate that cannot be verified closes the stream with
// kUnauthenticated, and input that ends without TLS's own closing message
// closes it with kDataLoss.

#ifndef PINWHEEL_NET_TLS_TLS_H_
#define PINWHEEL_NET_TLS_TLS_H_

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "pinwheel/net/stream.h"
#include "pinwheel/net/transport.h"

namespace pinwheel {

// Two PEM files, which may be the same one.
struct TlsIdentity {
  // The certificate, followed by any intermediates.
  std::string certificate_file;
  // Its private key, with no password.
  std::string key_file;
};

struct TlsServerOptions {
  // The server presents the first identity that is valid for the name that the
  // client asks for (SNI). If none is, it presents the first in the list.
  std::vector<TlsIdentity> identities = {};
  // If set, each client must show a certificate from one of these authorities.
  std::string client_ca_file = {};
  // Application protocols, the preferred first. A client that offers only
  // others is refused.
  std::vector<std::string> alpn = {};
};

struct TlsClientOptions {
  // The authorities to trust, in place of the system's.
  std::string ca_file = {};
  // The client certificate, for a server that asks for one.
  std::optional<TlsIdentity> identity = {};
  // The name to ask for and to verify, in place of the host that was dialled.
  std::string server_name = {};
  std::vector<std::string> alpn = {};
  // Accepts any certificate, so anyone on the path can read and alter the data.
  bool insecure_skip_verification = false;
};

// Certificates and settings for any number of connections. Copies share them,
// and any thread may use one. Making or reloading one reads files.
class TlsContext {
 public:
  static absl::StatusOr<TlsContext> Server(TlsServerOptions options);
  static absl::StatusOr<TlsContext> Client(TlsClientOptions options);

  // Reads the files again, for connections from now on. After a failure the
  // context is as it was.
  absl::Status Reload() const;

  // A context is a TransportFactory.
  absl::StatusOr<std::unique_ptr<Transport>> operator()(
      const Socket& socket) const;

 private:
  struct Shared;

  explicit TlsContext(std::shared_ptr<Shared> shared)
      : shared_(std::move(shared)) {}

  std::shared_ptr<Shared> shared_;
};

// What a TLS handshake has negotiated.
struct TlsSession {
  // Returns std::nullopt if the stream does not use TLS or has not finished its
  // handshake.
  static std::optional<TlsSession> Of(const Stream& stream);

  std::string version;      // "TLSv1.3".
  std::string alpn;         // Empty if none was agreed.
  std::string server_name;  // What the client asked for.
  // From the peer's certificate, and empty unless that was verified. The names
  // are its alternative names: DNS names, IP addresses and URIs.
  std::string peer_common_name;
  std::vector<std::string> peer_names;
};

}  // namespace pinwheel

#endif  // PINWHEEL_NET_TLS_TLS_H_
