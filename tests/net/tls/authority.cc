#include "pinwheel/tests/net/tls/authority.h"

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include "openssl/pem.h"
#include "openssl/x509v3.h"
#include "pinwheel/net/tls/internal/openssl.h"

namespace pinwheel {
namespace {

using internal::Owned;

void Check(bool succeeded) {
  if (!succeeded) throw std::runtime_error(internal::TakeOpenSslError());
}

Owned<BIO, BIO_free> Create(const std::string& path) {
  Owned<BIO, BIO_free> file(BIO_new_file(path.c_str(), "w"));
  Check(file != nullptr);
  return file;
}

}  // namespace

// A new key and its certificate.
struct TestAuthority::Signer {
  Signer(const std::string& common_name, int days, int extension,
         const std::string& value) {
    constexpr int64_t kDay = 24 * 60 * 60;
    X509* made = certificate.get();
    X509_set_version(made, X509_VERSION_3);
    ASN1_INTEGER_set(X509_get_serialNumber(made), 1);
    X509_gmtime_adj(X509_getm_notBefore(made), -10 * kDay);
    X509_gmtime_adj(X509_getm_notAfter(made), days * kDay);
    X509_set_pubkey(made, key.get());
    const Owned<X509_NAME, X509_NAME_free> name(X509_NAME_new());
    X509_NAME_add_entry_by_txt(
        name.get(), "CN", MBSTRING_UTF8,
        reinterpret_cast<const unsigned char*>(common_name.c_str()), -1, -1, 0);
    X509_set_subject_name(made, name.get());
    const Owned<X509_EXTENSION, X509_EXTENSION_free> extra(
        X509V3_EXT_conf_nid(nullptr, nullptr, extension, value.c_str()));
    Check(extra != nullptr && X509_add_ext(made, extra.get(), -1) == 1);
  }

  void SignAndSave(X509* subject, const std::string& path) const {
    X509_set_issuer_name(subject, X509_get_subject_name(certificate.get()));
    Check(X509_sign(subject, key.get(), EVP_sha256()) > 0);
    Check(PEM_write_bio_X509(Create(path).get(), subject) == 1);
  }

  Owned<EVP_PKEY, EVP_PKEY_free> key{
      EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256")};
  Owned<X509, X509_free> certificate{X509_new()};
};

TestAuthority::TestAuthority()
    : directory_(std::filesystem::temp_directory_path() / "pinwheel-XXXXXX") {
  Check(mkdtemp(directory_.data()) != nullptr);
  signer_ =
      std::make_unique<Signer>(std::filesystem::path(directory_).filename(), 2,
                               NID_basic_constraints, "critical,CA:TRUE");
  signer_->SignAndSave(signer_->certificate.get(), file());
}

TestAuthority::~TestAuthority() { std::filesystem::remove_all(directory_); }

TlsIdentity TestAuthority::Issue(const std::string& common_name,
                                 const std::string& names, int days) const {
  const std::string stem = directory_ + "/" + common_name;
  TlsIdentity identity = {stem + ".pem", stem + ".key"};
  const Signer subject(common_name, days, NID_subject_alt_name, names);
  signer_->SignAndSave(subject.certificate.get(), identity.certificate_file);
  Check(PEM_write_bio_PrivateKey(Create(identity.key_file).get(),
                                 subject.key.get(), nullptr, nullptr, 0,
                                 nullptr, nullptr) == 1);
  return identity;
}

}  // namespace pinwheel
