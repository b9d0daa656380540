#include "pinwheel/net/tls/internal/tls_transport.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <new>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "pinwheel/loop/event_loop.h"

namespace pinwheel::internal {
namespace {

constexpr size_t kRecordBytes = SSL3_RT_MAX_PLAIN_LENGTH;
constexpr size_t kBytesPerWrite = 8 * kRecordBytes;
// Limits the queue of encrypted output. It is reached only if a peer keeps
// provoking alerts and reads none of them.
constexpr size_t kMaxQueuedBytes = size_t{1} << 20;

// Cuts scattered bytes into full records, and copies only those that span two
// pieces.
class RecordCutter {
 public:
  explicit RecordCutter(std::span<const iovec> pieces) : pieces_(pieces) {}

  // Returns the plain text of the next record, or an empty view if none is
  // left.
  std::string_view Next() {
    const std::string_view first = Take(kRecordBytes);
    if (first.size() == kRecordBytes || pieces_.empty()) return first;
    size_t size = 0;
    for (std::string_view part = first; !part.empty();
         part = Take(kRecordBytes - size)) {
      size += part.copy(joined_.data() + size, part.size());
    }
    return {joined_.data(), size};
  }

 private:
  std::string_view Take(size_t limit) {
    while (rest_.empty() && !pieces_.empty()) {
      rest_ = {static_cast<const char*>(pieces_[0].iov_base),
               pieces_[0].iov_len};
      pieces_ = pieces_.subspan(1);
    }
    const std::string_view part = rest_.substr(0, limit);
    rest_.remove_prefix(part.size());
    return part;
  }

  std::span<const iovec> pieces_;
  std::string_view rest_;
  std::array<char, kRecordBytes> joined_;
};

// Whether an error says that one side did not accept the other's certificate.
bool ConcernsCertificate(int reason) {
  switch (reason) {
    case SSL_R_CERTIFICATE_VERIFY_FAILED:
    case SSL_R_PEER_DID_NOT_RETURN_A_CERTIFICATE:
    case SSL_R_SSLV3_ALERT_BAD_CERTIFICATE:
    case SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED:
    case SSL_R_SSLV3_ALERT_CERTIFICATE_UNKNOWN:
    case SSL_R_SSLV3_ALERT_UNSUPPORTED_CERTIFICATE:
    case SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED:
    case SSL_R_TLSV1_ALERT_UNKNOWN_CA:
      return true;
    default:
      return false;
  }
}

}  // namespace

TlsTransport::TlsTransport(const Socket& socket, SslPointer ssl,
                           std::shared_ptr<const void> settings)
    : Transport(socket), settings_(std::move(settings)), ssl_(std::move(ssl)) {
  BIO* bio = BIO_new(Method());
  if (bio == nullptr) throw std::bad_alloc();
  BIO_set_data(bio, this);
  BIO_set_init(bio, 1);
  SSL_set_bio(ssl_.get(), bio, bio);
  SSL_set_read_ahead(ssl_.get(), 1);
}

const BIO_METHOD* TlsTransport::Method() {
  static const BIO_METHOD* const kMethod = [] {
    BIO_METHOD* method =
        BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "pinwheel");
    if (method == nullptr) throw std::bad_alloc();
    BIO_meth_set_read_ex(method, ReadRecords);
    BIO_meth_set_write_ex(method, QueueRecords);
    BIO_meth_set_ctrl(method, [](BIO*, int command, long, void*) -> long {
      return command == BIO_CTRL_FLUSH ? 1 : 0;
    });
    return method;
  }();
  return kMethod;
}

int TlsTransport::ReadRecords(BIO* bio, char* data, size_t size,
                              size_t* count) {
  auto& self = *static_cast<TlsTransport*>(BIO_get_data(bio));
  Result result = {.outcome = kNeedsRead};
  if (self.reads_left_ > 0) {
    result = self.Transport::Read({data, size});
    // After a short read, another would find nothing.
    self.reads_left_ = result.outcome == kDone ? self.reads_left_ - 1 : 0;
  }
  self.last_read_ = result.outcome;
  *count = result.bytes;
  BIO_clear_retry_flags(bio);
  if (result.bytes != 0) return 1;
  if (result.outcome == kNeedsRead) BIO_set_retry_read(bio);
  return 0;
}

int TlsTransport::QueueRecords(BIO* bio, const char* data, size_t size,
                               size_t* count) {
  auto& self = *static_cast<TlsTransport*>(BIO_get_data(bio));
  if (self.records_.size() > kMaxQueuedBytes) return 0;
  self.records_.Append(std::string_view(data, size));
  *count = size;
  return 1;
}

void TlsTransport::BeginCall() {
  // Otherwise SSL_get_error would blame this connection for an error that other
  // code has left in the thread's queue.
  if (ERR_peek_error() != 0) ERR_clear_error();
  reads_left_ = EventLoop::kMaxIoCallsPerEvent;
}

Transport::Outcome TlsTransport::SendRecords() {
  while (!records_.empty()) {
    std::array<iovec, 32> pieces;
    const Result result = Transport::Write(records_.Peek(pieces));
    records_.Consume(result.bytes);
    if (result.outcome != kDone) return result.outcome;
  }
  return kDone;
}

Transport::Result TlsTransport::Handshake() {
  BeginCall();
  const int result = SSL_do_handshake(ssl_.get());
  const Outcome outcome = result == 1 ? kDone : InterpretResult(result);
  if (outcome == kFailed) return {.outcome = kFailed};
  if (outcome == kEnded) return Fail(DescribeFailure());
  const Outcome sent = SendRecords();
  // A failure to send does not fail a completed handshake. The peer may have
  // sent data and closed already, and that data must still be read.
  established_ = outcome == kDone && sent != kNeedsWrite;
  if (established_) return {};
  return {.outcome = sent == kDone ? outcome : sent};
}

Transport::Result TlsTransport::Read(std::span<char> buffer) {
  BeginCall();
  size_t total = 0;
  while (total < buffer.size()) {
    size_t count = 0;
    const int result = SSL_read_ex(ssl_.get(), buffer.data() + total,
                                   buffer.size() - total, &count);
    if (result != 1) return {InterpretResult(result), total};
    total += count;
  }
  return {kDone, total};
}

// OpenSSL cannot write while it holds a part of a handshake message, such as a
// session ticket.
Transport::Outcome TlsTransport::PrepareToWrite() {
  BeginCall();
  if (SSL_in_init(ssl_.get()) != 0) {
    // Turn read-ahead off, because the socket would not report as readable any
    // data that OpenSSL had buffered beyond that message.
    SSL_set_read_ahead(ssl_.get(), 0);
    const int result = SSL_do_handshake(ssl_.get());
    SSL_set_read_ahead(ssl_.get(), 1);
    if (result != 1) {
      const Outcome outcome = InterpretResult(result);
      return outcome == kEnded ? Fail(DescribeFailure()).outcome : outcome;
    }
  }
  return SendRecords();
}

Transport::Result TlsTransport::Write(std::span<const iovec> pieces) {
  if (const Outcome ready = PrepareToWrite(); ready != kDone) return {ready};
  RecordCutter cutter(pieces);
  size_t total = 0;
  while (total < kBytesPerWrite) {
    const std::string_view record = cutter.Next();
    if (record.empty()) break;
    size_t count = 0;
    if (SSL_write_ex(ssl_.get(), record.data(), record.size(), &count) != 1) {
      return Fail(DescribeFailure());
    }
    total += count;
  }
  return {SendRecords(), total};
}

Transport::Result TlsTransport::Shutdown() {
  // A second SSL_shutdown would read, and discard the peer's data.
  if ((SSL_get_shutdown(ssl_.get()) & SSL_SENT_SHUTDOWN) == 0) {
    if (const Outcome ready = PrepareToWrite(); ready != kDone) return {ready};
    if (SSL_shutdown(ssl_.get()) < 0) return Fail(DescribeFailure());
  }
  const Outcome sent = SendRecords();
  if (sent == kNeedsWrite) return {sent};
  // A peer that has sent its close_notify may close without waiting for ours,
  // so failing to send ours is not an error.
  const bool peer_is_done =
      (SSL_get_shutdown(ssl_.get()) & SSL_RECEIVED_SHUTDOWN) != 0;
  if (sent == kFailed) return {peer_is_done ? kDone : kFailed};
  return Transport::Shutdown();
}

// Converts the unsuccessful result of an OpenSSL call that may read to an
// outcome.
Transport::Outcome TlsTransport::InterpretResult(int result) {
  const int error = SSL_get_error(ssl_.get(), result);
  if (error == SSL_ERROR_WANT_READ) return kNeedsRead;
  if (error == SSL_ERROR_ZERO_RETURN) return kEnded;
  absl::Status failure = DescribeFailure();
  // Send the alert that tells the peer why the connection failed.
  SendRecords();
  return Fail(std::move(failure)).outcome;
}

absl::Status TlsTransport::DescribeFailure() const {
  const char* what =
      established_ ? "TLS failed: " : "the TLS handshake failed: ";
  if (ERR_peek_error() == 0 || last_read_ == kFailed) {
    ERR_clear_error();
    if (last_read_ == kFailed) return error();
    if (established_ && last_read_ == kEnded) {
      return absl::DataLossError(
          "the input may be truncated: the peer closed without ending TLS");
    }
    return absl::UnavailableError(absl::StrCat(what, "the peer broke it off"));
  }
  const int reason = ERR_GET_REASON(ERR_peek_last_error());
  std::string text = what + TakeOpenSslError();
  if (reason == SSL_R_CERTIFICATE_VERIFY_FAILED) {
    absl::StrAppend(
        &text, ": ",
        X509_verify_cert_error_string(SSL_get_verify_result(ssl_.get())));
  }
  return ConcernsCertificate(reason) ? absl::UnauthenticatedError(text)
                                     : absl::UnavailableError(text);
}

}  // namespace pinwheel::internal
