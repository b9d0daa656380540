// Drives one OpenSSL connection over a non-blocking socket.

#ifndef PINWHEEL_NET_TLS_INTERNAL_TLS_TRANSPORT_H_
#define PINWHEEL_NET_TLS_INTERNAL_TLS_TRANSPORT_H_

#include <cstddef>
#include <memory>
#include <span>

#include "pinwheel/net/internal/output_queue.h"
#include "pinwheel/net/tls/internal/openssl.h"
#include "pinwheel/net/transport.h"

namespace pinwheel::internal {

// OpenSSL writes its records into a queue and never to the socket. So it never
// has to repeat a write, and several records leave in one system call.
class TlsTransport final : public Transport {
 public:
  // `settings` keeps alive the data that the callbacks of `ssl` refer to.
  TlsTransport(const Socket& socket, SslPointer ssl,
               std::shared_ptr<const void> settings);

  Result Handshake() override;
  Result Read(std::span<char> buffer) override;
  Result Write(std::span<const iovec> pieces) override;
  Result Shutdown() override;

  // Null until the handshake is done.
  const SSL* established() const { return established_ ? ssl_.get() : nullptr; }

 private:
  static const BIO_METHOD* Method();
  static int ReadRecords(BIO* bio, char* data, size_t size, size_t* count);
  static int QueueRecords(BIO* bio, const char* data, size_t size,
                          size_t* count);

  void BeginCall();
  Outcome SendRecords();
  Outcome PrepareToWrite();
  Outcome InterpretResult(int result);
  absl::Status DescribeFailure() const;

  std::shared_ptr<const void> settings_;
  SslPointer ssl_;
  OutputQueue records_;
  // How many more times the current call may read from the socket.
  int reads_left_ = 0;
  Outcome last_read_ = kDone;
  bool established_ = false;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_NET_TLS_INTERNAL_TLS_TRANSPORT_H_
