// Requests and their answers over QUIC, under the ALPN "sunbook/1".
//
// A client opens one bidirectional stream for each request, and sends the body and FIN. The server sends a
// little-endian u16 status as in HTTP, the response's body, and FIN. Its certificate is self-signed with its
// Ed25519 key, which the client knows beforehand.
#pragma once

#include <expected>
#include <memory>

#include "core/address.hpp"
#include "core/time.hpp"
#include "crypto/keys.hpp"
#include "node/http.hpp"

namespace sunbook {

inline constexpr size_t max_quic_request = size_t{256} << 10U;

// A request larger than `max_quic_request` gets 413.
struct QuicLimits {
  // Past this, one that has been idle for a tenth of `patience` makes way, or the newcomer is refused.
  size_t connections = 256;
  size_t streams = 32;     // of one connection at a time; the rest wait their turn
  size_t requests = 1024;  // in all; the rest get 503
  // Of requests and responses together. Past this a request gets 503, and a long response is dropped.
  size_t bytes = size_t{32} << 20U;
  // For a request to arrive (408), for a response to be taken, and for a connection to be used.
  Duration patience = seconds(10);
  Duration reply_patience = seconds(60);  // for the handler (504)
};

class QuicServer {
 public:
  // `reply` may be called later, once, from any thread, even after the server is gone, or never.
  using Handler = std::function<void(Bytes body, HttpReply reply)>;

  // Throws Failure if it cannot listen.
  QuicServer(const Address& address, const SigningKey& key, const QuicLimits& limits = {});
  ~QuicServer();
  QuicServer(const QuicServer&) = delete;
  QuicServer& operator=(const QuicServer&) = delete;

  // Tells the port, where 0 was asked for.
  [[nodiscard]] Address address() const;

  // Until `stop` is called, from any thread, even beforehand.
  void run(Handler handler);
  void stop();

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

// Makes a connection for this one request. The error says why no answer came.
std::expected<HttpResponse, std::string> quic_call(const Address& server, const PublicKey& server_key,
                                                   ByteView body, Duration timeout);

}  // namespace sunbook
