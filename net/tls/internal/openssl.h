// Ownership and errors for OpenSSL's C interface.

#ifndef PINWHEEL_NET_TLS_INTERNAL_OPENSSL_H_
#define PINWHEEL_NET_TLS_INTERNAL_OPENSSL_H_

#include <cstring>
#include <memory>
#include <string>

#include "openssl/err.h"
#include "openssl/ssl.h"

namespace pinwheel::internal {

template <auto kFree>
struct FreeWith {
  void operator()(auto* object) const { kFree(object); }
};
template <typename T, auto kFree>
using Owned = std::unique_ptr<T, FreeWith<kFree>>;

using SslPointer = Owned<SSL, SSL_free>;
using SslContextPointer = Owned<SSL_CTX, SSL_CTX_free>;

// Empties this thread's queue of OpenSSL errors, and describes the earliest
// one.
inline std::string TakeOpenSslError() {
  const auto error = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(error)) return std::strerror(ERR_GET_REASON(error));
  const char* reason = ERR_reason_error_string(error);
  return reason != nullptr ? reason : "OpenSSL gives no reason";
}

}  // namespace pinwheel::internal

#endif  // PINWHEEL_NET_TLS_INTERNAL_OPENSSL_H_
