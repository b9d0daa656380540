// A certificate authority for tests. Its files are in a directory of its own,
// which goes when it does.
//
//   TestAuthority authority;
//   TlsContext::Server({.identities = {authority.Issue("server")}});
//   TlsContext::Client({.ca_file = authority.file()});

#ifndef PINWHEEL_TESTS_NET_TLS_AUTHORITY_H_
#define PINWHEEL_TESTS_NET_TLS_AUTHORITY_H_

#include <memory>
#include <string>

#include "pinwheel/net/tls/tls.h"

namespace pinwheel {

class TestAuthority {
 public:
  TestAuthority();
  ~TestAuthority();

  // The authority's own certificate.
  std::string file() const { return directory_ + "/authority.pem"; }

  // Good for a server and for a client. The files are named after
  // `common_name`. With negative `days` the certificate has expired.
  TlsIdentity Issue(
      const std::string& common_name,
      const std::string& names = "DNS:localhost,IP:127.0.0.1,IP:::1",
      int days = 2) const;

 private:
  struct Signer;

  std::string directory_;
  std::unique_ptr<Signer> signer_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_TESTS_NET_TLS_AUTHORITY_H_
