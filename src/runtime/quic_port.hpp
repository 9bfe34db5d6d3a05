#pragma once

#include "crypto/keys.hpp"
#include "runtime/quic_inside.hpp"
#include "runtime/udp.hpp"

namespace sunbook::quic {

// OpenSSL's listener, on a socket of ours. With its own, one failed send would end the listener for good.
class Port {
 public:
  // Throws Failure if it cannot listen.
  Port(const Address& address, const SigningKey& key);
  Port(const Port&) = delete;
  Port& operator=(const Port&) = delete;

  [[nodiscard]] const UdpSocket& socket() const { return socket_; }
  [[nodiscard]] Time next_event(Time now) const { return quic::next_event(listener_.get(), now); }

  // Takes one batch of datagrams from the socket.
  void receive();
  // Sends what the connections have queued.
  void flush() { SSL_handle_events(listener_.get()); }
  // A connection from a proven address, or null. It must not outlive the port.
  Ssl accept();
  // Lets its handshake begin. Until then a refusal costs no signature, and the client is sure to have the
  // keys to read it.
  void welcome(SSL* connection) { SSL_set_app_data(connection, this); }

 private:
  static const BIO_METHOD* method();
  static int pull(BIO* bio, BIO_MSG* messages, size_t stride, size_t count, u64 flags, size_t* done);
  static int push(BIO* bio, BIO_MSG* messages, size_t stride, size_t count, u64 flags, size_t* done);

  UdpSocket socket_;
  UdpSender sender_{socket_};
  std::span<const Datagram> arrived_;
  std::vector<Datagram> leaving_;
  Ssl listener_;
};

}  // namespace sunbook::quic
