#include "pinwheel/net/tls/tls.h"

#include <sys/socket.h>

#include <array>
#include <fstream>
#include <optional>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "pinwheel/net/tls/internal/openssl.h"
#include "pinwheel/tests/net/tls/authority.h"
#include "pinwheel/tests/support/sockets.h"

namespace pinwheel {
namespace {

using namespace std::chrono_literals;
using ::absl::StatusCode;
using test::WaitUntil;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// One end of a connection, which keeps whatever happens to it.
struct End final : StreamHandler {
  explicit End(EventLoop& loop) : stream(loop, this) {}

  void OnOpen() override { opened = true; }
  size_t OnData(std::string_view bytes) override {
    input += bytes;
    if (pause_after_each_read) stream.PauseReading();
    return bytes.size();
  }
  void OnEnd(std::string_view /*rest*/) override { ended = true; }
  void OnClosed(const absl::Status& status) override { closed = status; }

  absl::Status WaitForClose() {
    WaitUntil([this] { return closed.has_value(); });
    return *closed;
  }
  void WaitForInput(size_t size) {
    WaitUntil([&] { return input.size() >= size || closed; });
  }
  TlsSession session() const { return TlsSession::Of(stream).value(); }

  Stream stream;
  std::string input;
  bool pause_after_each_read = false;
  bool opened = false;
  bool ended = false;
  std::optional<absl::Status> closed;
};

// A server that is OpenSSL alone, and sends its records only when told to.
class BareServer {
 public:
  BareServer(Descriptor descriptor, const TlsIdentity& identity)
      : socket(std::move(descriptor)) {
    SSL_use_certificate_chain_file(ssl(), identity.certificate_file.c_str());
    SSL_use_PrivateKey_file(ssl(), identity.key_file.c_str(), SSL_FILETYPE_PEM);
    SSL_set_bio(ssl(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    SSL_set_accept_state(ssl());
  }

  // What it writes after the handshake, such as a ticket, is held back.
  void Handshake() {
    WaitUntil([this] {
      Receive();
      if (SSL_do_handshake(ssl()) == 1) return true;
      socket.Write(TakeRecords());
      return false;
    });
  }
  std::string Encrypt(std::string_view text) {
    SSL_write(ssl(), text.data(), text.size());
    return TakeRecords();
  }
  std::string TakeRecords() {
    std::string records(BIO_ctrl_pending(SSL_get_wbio(ssl())), '\0');
    BIO_read(SSL_get_wbio(ssl()), records.data(), records.size());
    return records;
  }
  std::string ReadSome() {
    Receive();
    std::array<char, 1024> text;
    return {text.data(), static_cast<size_t>(std::max(
                             0, SSL_read(ssl(), text.data(), text.size())))};
  }
  SSL* ssl() const { return ssl_.get(); }

  test::TestSocket socket;

 private:
  void Receive() {
    std::array<char, 4096> bytes;
    const ssize_t count = read(socket.fd(), bytes.data(), bytes.size());
    if (count > 0) BIO_write(SSL_get_rbio(ssl()), bytes.data(), count);
  }

  internal::SslContextPointer context_{SSL_CTX_new(TLS_server_method())};
  internal::SslPointer ssl_{SSL_new(context_.get())};
};

class TlsTest : public ::testing::Test {
 protected:
  // Opens a new client, and gives the other end of its socket.
  Descriptor OpenClient(const std::string& host = "localhost") {
    std::array<int, 2> fds = {};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds.data());
    client_.emplace(loop_).stream.Open(
        {.descriptor = Descriptor(fds[0], clock_),
         .outgoing = true,
         .host = host},
        {.transport = TlsContext::Client(client_options_).value()});
    return Descriptor(fds[1], clock_);
  }

  // Returns when both have opened or closed.
  void Connect(const TlsContext& tls, const std::string& host = "localhost") {
    server_.emplace(loop_).stream.Open({.descriptor = OpenClient(host)},
                                       {.transport = tls});
    WaitUntil([this] {
      return (client_->opened || client_->closed) &&
             (server_->opened || server_->closed);
    });
  }
  void Connect(const std::string& host = "localhost") {
    Connect(TlsContext::Server(server_options_).value(), host);
  }

  static void ExpectFailure(End& end, StatusCode code, const char* text) {
    const absl::Status status = end.WaitForClose();
    EXPECT_EQ(status.code(), code) << status;
    EXPECT_THAT(status.ToString(), HasSubstr(text));
  }

  TestAuthority authority_;
  TlsIdentity identity_ = authority_.Issue("server");
  TlsServerOptions server_options_ = {.identities = {identity_}};
  TlsClientOptions client_options_ = {.ca_file = authority_.file()};
  test::HandClock clock_;
  test::HandLoop loop_{clock_};
  std::optional<End> client_;
  std::optional<End> server_;
};

TEST_F(TlsTest, CarriesBulkDataBothWaysAndClosesInGoodOrder) {
  Connect();
  const std::string data = test::Pattern(3'000'001);
  client_->stream.Write(data);
  client_->stream.ShutdownWrite();
  WaitUntil([this] { return server_->ended; });
  // The peer has half-closed, and the reply is in many small pieces.
  for (size_t at = 0; at < data.size(); at += 1000) {
    server_->stream.Write(std::string_view(data).substr(at, 1000));
  }
  server_->stream.Close();
  EXPECT_EQ(client_->WaitForClose(), absl::OkStatus());
  EXPECT_EQ(server_->WaitForClose(), absl::OkStatus());
  EXPECT_TRUE(server_->input == data);
  EXPECT_TRUE(client_->input == data);
}

TEST_F(TlsTest, VerifiesNamesAndAddresses) {
  for (const char* host : {"localhost", "localhost.", "127.0.0.1", "::1"}) {
    Connect(host);
    EXPECT_TRUE(client_->opened) << host;
  }
  EXPECT_EQ(server_->session().server_name, "");  // An address is no name.
  Connect("other.test");
  ExpectFailure(*client_, StatusCode::kUnauthenticated, "hostname mismatch");
  Connect("127.0.0.2");
  ExpectFailure(*client_, StatusCode::kUnauthenticated, "address mismatch");
  Connect("");
  ExpectFailure(*client_, StatusCode::kInvalidArgument, "server_name");
  client_options_.server_name = "localhost";
  Connect("other.test");
  EXPECT_TRUE(client_->opened);
}

TEST_F(TlsTest, RefusesAnUnknownOrExpiredCertificate) {
  server_options_.identities = {authority_.Issue("old", "DNS:localhost", -1)};
  Connect();
  ExpectFailure(*client_, StatusCode::kUnauthenticated, "expired");

  server_options_.identities = {identity_};
  client_options_ = {};
  Connect();
  ExpectFailure(*client_, StatusCode::kUnauthenticated, "issuer");
  ExpectFailure(*server_, StatusCode::kUnauthenticated, "unknown ca");
  EXPECT_EQ(TlsSession::Of(client_->stream), std::nullopt);

  client_options_.insecure_skip_verification = true;
  Connect();
  EXPECT_THAT(client_->session().peer_names, ElementsAre());
}

TEST_F(TlsTest, MutualTlsNamesThePeerAndRefusesStrangers) {
  server_options_.client_ca_file = authority_.file();
  Connect();
  ExpectFailure(*server_, StatusCode::kUnauthenticated, "certificate");
  ExpectFailure(*client_, StatusCode::kUnauthenticated, "required");

  const TestAuthority other;
  client_options_.identity = other.Issue("stranger");
  Connect();
  ExpectFailure(*server_, StatusCode::kUnauthenticated, "issuer");

  client_options_.identity =
      authority_.Issue("node-1", "DNS:one.test,IP:::1,URI:spiffe://test/one");
  Connect();
  EXPECT_EQ(server_->session().peer_common_name, "node-1");
  EXPECT_THAT(server_->session().peer_names,
              ElementsAre("one.test", "::1", "spiffe://test/one"));
  EXPECT_EQ(client_->session().peer_common_name, "server");
}

TEST_F(TlsTest, ChoosesTheIdentityByNameAndAgreesOnAProtocol) {
  server_options_.identities.push_back(authority_.Issue("b", "DNS:*.b.test"));
  server_options_.alpn = {"new", "old"};
  client_options_.alpn = {"old", "new"};
  Connect("www.b.test");
  EXPECT_EQ(client_->session().peer_common_name, "b");
  EXPECT_EQ(client_->session().alpn, "new");
  EXPECT_EQ(server_->session().alpn, "new");
  EXPECT_EQ(server_->session().server_name, "www.b.test");
  EXPECT_EQ(server_->session().version, "TLSv1.3");

  client_options_.alpn = {"other"};
  Connect();
  ExpectFailure(*client_, StatusCode::kUnavailable, "no application protocol");
}

TEST_F(TlsTest, ReloadServesNewClientsAndSurvivesABadFile) {
  const TlsContext tls = TlsContext::Server(server_options_).value();
  Connect(tls);
  authority_.Issue("server", "DNS:localhost,DNS:renewed.test");
  ASSERT_EQ(tls.Reload(), absl::OkStatus());
  client_->stream.Write("still open");
  server_->WaitForInput(10);
  EXPECT_EQ(server_->input, "still open");

  std::ofstream(identity_.key_file) << "half a key";
  EXPECT_THAT(tls.Reload().ToString(), HasSubstr(identity_.key_file));
  Connect(tls, "renewed.test");
  EXPECT_TRUE(client_->opened);
}

TEST_F(TlsTest, BadSettingsNameTheCause) {
  const auto error = [](TlsServerOptions options) {
    return TlsContext::Server(std::move(options)).status().ToString();
  };
  EXPECT_THAT(error({}), HasSubstr("needs an identity"));
  EXPECT_THAT(error({.identities = {{"absent.pem", "absent.key"}}}),
              HasSubstr("\"absent.pem\": No such file"));
  EXPECT_THAT(error({.identities = {{identity_.certificate_file,
                                     authority_.Issue("b").key_file}}}),
              HasSubstr("mismatch"));
  EXPECT_THAT(error({.identities = {identity_}, .client_ca_file = "no.pem"}),
              HasSubstr("no.pem"));
  EXPECT_THAT(error({.identities = {identity_}, .alpn = {""}}),
              HasSubstr("ALPN"));
}

TEST_F(TlsTest, ASilentOrPlainPeerFailsTheHandshake) {
  test::TestSocket peer(OpenClient());
  loop_.Turn();
  clock_.Advance(10s);
  ExpectFailure(*client_, StatusCode::kDeadlineExceeded, "handshake");

  peer = test::TestSocket(OpenClient());
  peer.Write("HTTP/1.1 400 Bad Request\r\n\r\n");
  ExpectFailure(*client_, StatusCode::kUnavailable, "TLS handshake failed");
}

TEST_F(TlsTest, APeerThatClosesDuringAWriteGivesAnErrorAndNoSignal) {
  BareServer peer(OpenClient(), identity_);
  peer.Handshake();
  client_->stream.Write(test::Pattern(4 << 20));
  loop_.Turn();
  peer.socket.Close();
  EXPECT_FALSE(client_->WaitForClose().ok());
}

TEST_F(TlsTest, AWriteWaitsForTheReadThatTlsNeeds) {
  BareServer peer(OpenClient(), identity_);
  // A ticket that takes up several records.
  SSL_set_max_send_fragment(peer.ssl(), 512);
  SSL_CTX_set_session_ticket_cb(
      SSL_get_SSL_CTX(peer.ssl()),
      [](SSL* ssl, void*) {
        const std::string padding(2000, 'x');
        return SSL_SESSION_set1_ticket_appdata(SSL_get_session(ssl),
                                               padding.data(), padding.size());
      },
      nullptr, nullptr);
  peer.Handshake();
  const std::string tickets = peer.TakeRecords();
  ASSERT_GT(tickets.size(), 2000);
  peer.socket.Write(tickets.substr(0, 1000));
  loop_.Turn();

  client_->stream.PauseReading();
  client_->stream.Write("request");
  loop_.Turn();
  EXPECT_EQ(peer.ReadSome(), "");
  EXPECT_EQ(client_->stream.unsent(), 7);

  peer.socket.Write(tickets.substr(1000) + peer.Encrypt("behind the ticket"));
  std::string request;
  WaitUntil([&] { return !(request = peer.ReadSome()).empty(); });
  EXPECT_EQ(request, "request");
  client_->stream.ResumeReading();
  client_->WaitForInput(17);
  EXPECT_EQ(client_->input, "behind the ticket");
}

TEST_F(TlsTest, BytesLeftInsideTheLibraryNeedNoNewSocketActivity) {
  BareServer peer(OpenClient(), identity_);
  peer.Handshake();
  // The stream's 64 KiB buffer fills in the middle of the last record.
  const std::string data = test::Pattern(70'000);
  std::string records = peer.Encrypt(data.substr(0, 10'000));
  records += peer.Encrypt(data.substr(10'000));
  client_->pause_after_each_read = true;
  ASSERT_EQ(peer.socket.WriteSome(records), records.size());
  client_->WaitForInput(1);
  loop_.Turn();
  ASSERT_LT(client_->input.size(), data.size());

  client_->stream.ResumeReading();
  client_->WaitForInput(data.size());
  EXPECT_TRUE(client_->input == data);
}

TEST_F(TlsTest, APeerThatNeverAnswersTheShutdownIsWaitedForOnlySoLong) {
  BareServer peer(OpenClient(), identity_);
  peer.Handshake();
  client_->stream.Close();
  loop_.Turn();
  EXPECT_FALSE(client_->closed);
  clock_.Advance(StreamOptions().close_timeout);
  loop_.Turn();
  clock_.Advance(StreamOptions().close_timeout);
  loop_.Turn();
  EXPECT_TRUE(client_->closed);
}

TEST_F(TlsTest, TruncationIsReportedAfterTheDataThatArrived) {
  BareServer peer(OpenClient(), identity_);
  peer.Handshake();
  peer.socket.Write(peer.Encrypt("the first half"));
  peer.socket.ShutdownWrite();
  ExpectFailure(*client_, StatusCode::kDataLoss, "truncated");
  EXPECT_EQ(client_->input, "the first half");
  EXPECT_FALSE(client_->ended);
}

TEST_F(TlsTest, AnAlteredRecordIsNotDelivered) {
  BareServer peer(OpenClient(), identity_);
  peer.Handshake();
  std::string records = peer.Encrypt("secret");
  records.back() ^= 1;
  peer.socket.Write(records);
  ExpectFailure(*client_, StatusCode::kUnavailable, "TLS failed");
  EXPECT_EQ(client_->input, "");
}

TEST_F(TlsTest, SpeaksVersionOneTwo) {
  BareServer peer(OpenClient(), identity_);
  SSL_set_max_proto_version(peer.ssl(), TLS1_2_VERSION);
  peer.Handshake();
  peer.socket.Write(peer.Encrypt("hello"));
  client_->WaitForInput(5);
  EXPECT_EQ(client_->session().version, "TLSv1.2");
}

}  // namespace
}  // namespace pinwheel
