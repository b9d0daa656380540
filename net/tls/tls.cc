#include "pinwheel/net/tls/tls.h"

#include <arpa/inet.h>

#include <array>
#include <functional>
#include <mutex>
#include <new>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "openssl/x509v3.h"
#include "pinwheel/net/tls/internal/openssl.h"
#include "pinwheel/net/tls/internal/tls_transport.h"

namespace pinwheel {
namespace {

using internal::Owned;
using internal::SslContextPointer;
using internal::SslPointer;

// The result of loading the certificate files once. It never changes: a reload
// makes a new one.
struct Settings {
  // A server has one for each identity.
  std::vector<SslContextPointer> contexts;
  // Each name follows its length, as on the wire.
  std::vector<unsigned char> alpn;
  bool is_server = false;
  std::string server_name;
};

absl::Status CannotLoad(const char* what, const std::string& file) {
  return absl::InvalidArgumentError(absl::StrCat(
      "cannot load ", what, " \"", file, "\": ", internal::TakeOpenSslError()));
}

absl::Status EncodeAlpn(const std::vector<std::string>& names,
                        Settings& settings) {
  for (const std::string& name : names) {
    if (name.empty() || name.size() > 255) {
      return absl::InvalidArgumentError("an ALPN name has 1 to 255 bytes");
    }
    settings.alpn.push_back(name.size());
    settings.alpn.insert(settings.alpn.end(), name.begin(), name.end());
  }
  return absl::OkStatus();
}

SSL_CTX* AddContext(Settings& settings) {
  SSL_CTX* context = SSL_CTX_new(TLS_method());
  if (context == nullptr) throw std::bad_alloc();
  settings.contexts.emplace_back(context);
  // Raise the minimum to TLS 1.2, unless the system's configuration has already
  // set it higher.
  if (SSL_CTX_get_min_proto_version(context) < TLS1_2_VERSION) {
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  }
  SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20");
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
  // Sessions resume by ticket, which needs no memory and no lock.
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  // Refuse a key that has a password. OpenSSL's default callback would prompt
  // for it at the terminal.
  SSL_CTX_set_default_passwd_cb(context,
                                [](char*, int, int, void*) { return -1; });
  return context;
}

absl::Status LoadIdentity(SSL_CTX* context, const TlsIdentity& identity) {
  if (SSL_CTX_use_certificate_chain_file(
          context, identity.certificate_file.c_str()) != 1) {
    return CannotLoad("the certificate", identity.certificate_file);
  }
  if (SSL_CTX_use_PrivateKey_file(context, identity.key_file.c_str(),
                                  SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1) {
    return CannotLoad("the certificate's key", identity.key_file);
  }
  return absl::OkStatus();
}

absl::Status LoadAuthorities(SSL_CTX* context, const std::string& file) {
  const int loaded = file.empty()
                         ? SSL_CTX_set_default_verify_paths(context)
                         : SSL_CTX_load_verify_file(context, file.c_str());
  return loaded == 1 ? absl::OkStatus() : CannotLoad("the authorities", file);
}

int ChooseIdentity(SSL* ssl, int* /*alert*/, void* settings) {
  const char* name = SSL_get_servername(ssl, TLSEXT_NAMETYPE_host_name);
  if (name == nullptr) return SSL_TLSEXT_ERR_OK;
  for (const auto& context : static_cast<Settings*>(settings)->contexts) {
    if (X509_check_host(SSL_CTX_get0_certificate(context.get()), name, 0, 0,
                        nullptr) == 1) {
      SSL_set_SSL_CTX(ssl, context.get());
      break;
    }
  }
  return SSL_TLSEXT_ERR_OK;
}

int ChooseProtocol(SSL* /*ssl*/, const unsigned char** chosen,
                   unsigned char* chosen_size, const unsigned char* offered,
                   unsigned offered_size, void* settings) {
  const auto& ours = static_cast<Settings*>(settings)->alpn;
  const int result =
      SSL_select_next_proto(const_cast<unsigned char**>(chosen), chosen_size,
                            ours.data(), ours.size(), offered, offered_size);
  return result == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK
                                          : SSL_TLSEXT_ERR_ALERT_FATAL;
}

absl::Status Load(const TlsServerOptions& options, Settings& settings) {
  if (options.identities.empty()) {
    return absl::InvalidArgumentError("a TLS server needs an identity");
  }
  settings.is_server = true;
  absl::Status status = EncodeAlpn(options.alpn, settings);
  for (const TlsIdentity& identity : options.identities) {
    SSL_CTX* context = AddContext(settings);
    status.Update(LoadIdentity(context, identity));
    SSL_CTX_set_num_tickets(context, 1);
    SSL_CTX_set_tlsext_servername_callback(context, ChooseIdentity);
    SSL_CTX_set_tlsext_servername_arg(context, &settings);
    if (!settings.alpn.empty()) {
      SSL_CTX_set_alpn_select_cb(context, ChooseProtocol, &settings);
    }
    if (options.client_ca_file.empty()) continue;
    status.Update(LoadAuthorities(context, options.client_ca_file));
    SSL_CTX_set_verify(
        context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
    // Without a session ID context, OpenSSL fails the handshake of a verified
    // client that resumes its session.
    static constexpr unsigned char kSessionContext[] = "pinwheel";
    SSL_CTX_set_session_id_context(context, kSessionContext,
                                   sizeof(kSessionContext));
  }
  return status;
}

absl::Status Load(const TlsClientOptions& options, Settings& settings) {
  settings.server_name = options.server_name;
  SSL_CTX* context = AddContext(settings);
  absl::Status status = EncodeAlpn(options.alpn, settings);
  SSL_CTX_set_alpn_protos(context, settings.alpn.data(), settings.alpn.size());
  if (options.identity) status.Update(LoadIdentity(context, *options.identity));
  if (!options.insecure_skip_verification) {
    status.Update(LoadAuthorities(context, options.ca_file));
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  }
  return status;
}

absl::Status ExpectServer(SSL* ssl, std::string name) {
  if (name.ends_with('.')) name.pop_back();
  X509_VERIFY_PARAM* check = SSL_get0_param(ssl);
  // An IP address is checked against the certificate but not sent, because SNI
  // allows only host names.
  if (X509_VERIFY_PARAM_set1_ip_asc(check, name.c_str()) == 1) {
    return absl::OkStatus();
  }
  SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  // OpenSSL would accept any certificate for an empty name, and any subdomain
  // for a name with a leading dot, so both are refused.
  if (name.empty() || name.starts_with('.') ||
      X509_VERIFY_PARAM_set1_host(check, name.data(), name.size()) != 1 ||
      SSL_set_tlsext_host_name(ssl, name.c_str()) != 1) {
    return absl::InvalidArgumentError(
        absl::StrCat("TLS cannot verify a server named \"", name,
                     "\": set TlsClientOptions::server_name"));
  }
  return absl::OkStatus();
}

std::string ToText(const ASN1_STRING* string) {
  unsigned char* bytes = nullptr;
  const int size = ASN1_STRING_to_UTF8(&bytes, string);
  if (size < 0) return "";
  std::string text(bytes, bytes + size);
  OPENSSL_free(bytes);
  return text;
}

std::string ToAddressText(const ASN1_OCTET_STRING* address) {
  std::array<char, INET6_ADDRSTRLEN> text = {};
  const int size = ASN1_STRING_length(address);
  if (size != sizeof(in_addr) && size != sizeof(in6_addr)) return "";
  inet_ntop(size == sizeof(in_addr) ? AF_INET : AF_INET6,
            ASN1_STRING_get0_data(address), text.data(), text.size());
  return text.data();
}

void DescribePeer(const X509* certificate, TlsSession& session) {
  const X509_NAME* subject = X509_get_subject_name(certificate);
  if (const int index = X509_NAME_get_index_by_NID(subject, NID_commonName, -1);
      index >= 0) {
    session.peer_common_name =
        ToText(X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, index)));
  }
  const Owned<GENERAL_NAMES, GENERAL_NAMES_free> names(
      static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(
          certificate, NID_subject_alt_name, nullptr, nullptr)));
  for (int i = 0; i < sk_GENERAL_NAME_num(names.get()); ++i) {
    const GENERAL_NAME& name = *sk_GENERAL_NAME_value(names.get(), i);
    if (name.type == GEN_DNS || name.type == GEN_URI) {
      session.peer_names.push_back(ToText(name.d.ia5));
    } else if (name.type == GEN_IPADD) {
      session.peer_names.push_back(ToAddressText(name.d.iPAddress));
    }
  }
}

}  // namespace

struct TlsContext::Shared {
  template <typename Options>
  static absl::StatusOr<TlsContext> Make(Options options) {
    TlsContext context(std::make_shared<Shared>());
    context.shared_->load =
        std::bind_front([](const Options& options,
                           Settings& into) { return Load(options, into); },
                        std::move(options));
    if (absl::Status status = context.Reload(); !status.ok()) return status;
    return context;
  }

  std::function<absl::Status(Settings&)> load;
  std::mutex mutex;
  std::shared_ptr<const Settings> settings;
};

absl::StatusOr<TlsContext> TlsContext::Server(TlsServerOptions options) {
  return Shared::Make(std::move(options));
}

absl::StatusOr<TlsContext> TlsContext::Client(TlsClientOptions options) {
  return Shared::Make(std::move(options));
}

absl::Status TlsContext::Reload() const {
  ERR_clear_error();
  auto settings = std::make_shared<Settings>();
  absl::Status status = shared_->load(*settings);
  if (!status.ok()) return status;
  const std::scoped_lock lock(shared_->mutex);
  shared_->settings = std::move(settings);
  return status;
}

absl::StatusOr<std::unique_ptr<Transport>> TlsContext::operator()(
    const Socket& socket) const {
  std::shared_ptr<const Settings> settings;
  {
    const std::scoped_lock lock(shared_->mutex);
    settings = shared_->settings;
  }
  SslPointer ssl(SSL_new(settings->contexts.front().get()));
  if (ssl == nullptr) {
    return absl::ResourceExhaustedError(internal::TakeOpenSslError());
  }
  if (settings->is_server) {
    SSL_set_accept_state(ssl.get());
  } else {
    SSL_set_connect_state(ssl.get());
    const std::string& name = settings->server_name;
    absl::Status status =
        ExpectServer(ssl.get(), name.empty() ? socket.host : name);
    if (!status.ok()) return status;
  }
  return std::make_unique<internal::TlsTransport>(socket, std::move(ssl),
                                                  std::move(settings));
}

std::optional<TlsSession> TlsSession::Of(const Stream& stream) {
  const auto* tls = dynamic_cast<internal::TlsTransport*>(stream.transport());
  const SSL* ssl = tls == nullptr ? nullptr : tls->established();
  if (ssl == nullptr) return std::nullopt;

  TlsSession session = {.version = SSL_get_version(ssl)};
  const unsigned char* protocol = nullptr;
  unsigned size = 0;
  SSL_get0_alpn_selected(ssl, &protocol, &size);
  session.alpn.assign(protocol, protocol + size);
  if (const char* name = SSL_get_servername(ssl, TLSEXT_NAMETYPE_host_name)) {
    session.server_name = name;
  }
  const X509* certificate = SSL_get0_peer_certificate(ssl);
  if (certificate != nullptr && SSL_get_verify_result(ssl) == X509_V_OK) {
    DescribePeer(certificate, session);
  }
  return session;
}

}  // namespace pinwheel
