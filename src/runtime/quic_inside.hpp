// What both ends of a QUIC connection need of OpenSSL.
#pragma once

#include <openssl/err.h>
#include <openssl/quic.h>
#include <openssl/ssl.h>

#include <array>
#include <memory>
#include <system_error>

#include "core/bytes.hpp"
#include "core/time.hpp"

namespace sunbook::quic {

// As TLS lists it, after its length.
inline constexpr std::string_view alpn = "\x09sunbook/1";

template <auto release>
struct Releaser {
  void operator()(auto* object) const { release(object); }
};
template <class T, auto release>
using Owned = std::unique_ptr<T, Releaser<release>>;
using Context = Owned<SSL_CTX, SSL_CTX_free>;
using Ssl = Owned<SSL, SSL_free>;  // a listener, a connection or a stream

// Empties this thread's queue of OpenSSL's errors, and tells the first.
inline std::string take_error() {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::system_category().message(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason != nullptr ? reason : "OpenSSL failed";
}

// From now on only `SSL_handle_events` touches the socket, so that nothing arrives unseen before a sleep.
inline bool drive_by_hand(SSL* connection) {
  return SSL_set_blocking_mode(connection, 0) == 1 &&
         SSL_set_event_handling_mode(connection, SSL_VALUE_EVENT_HANDLING_MODE_EXPLICIT) == 1 &&
         SSL_set_default_stream_mode(connection, SSL_DEFAULT_STREAM_MODE_NONE) == 1;
}

// When `SSL_handle_events` is due, if no datagram comes first.
inline Time next_event(SSL* ssl, Time now) {
  timeval left{};
  int infinite = 0;
  if (SSL_get_event_timeout(ssl, &left, &infinite) != 1 || infinite != 0) return never;
  return now + seconds(static_cast<u64>(left.tv_sec)) + micros(static_cast<u64>(left.tv_usec));
}

// The peer is told at the next `SSL_handle_events`.
inline void close(SSL* connection, const char* reason) {
  const SSL_SHUTDOWN_EX_ARGS why{.quic_reason = reason};
  SSL_shutdown_ex(connection, SSL_SHUTDOWN_FLAG_RAPID | SSL_SHUTDOWN_FLAG_NO_STREAM_FLUSH, &why, sizeof why);
}

// One direction of a stream.
enum class Flow : u8 { open, finished, broken };

// Gives `take` all that has arrived, in pieces.
Flow read(SSL* stream, const auto& take) {
  std::array<u8, size_t{16} << 10U> buffer;
  for (size_t size = 0; SSL_read_ex(stream, buffer.data(), buffer.size(), &size) == 1;)
    take(ByteView(buffer).first(size));
  switch (SSL_get_error(stream, 0)) {
    case SSL_ERROR_WANT_READ: return Flow::open;
    case SSL_ERROR_ZERO_RETURN: return Flow::finished;
    default: return Flow::broken;
  }
}

// Queues as much of `rest` as the peer allows, and FIN after the last byte.
inline Flow write(SSL* stream, ByteView& rest) {
  SSL_set_mode(stream, SSL_MODE_ENABLE_PARTIAL_WRITE);
  size_t size = 0;
  if (!rest.empty() && SSL_write_ex(stream, rest.data(), rest.size(), &size) != 1)
    return SSL_get_error(stream, 0) == SSL_ERROR_WANT_WRITE ? Flow::open : Flow::broken;
  rest = rest.subspan(size);
  if (!rest.empty()) return Flow::open;
  return SSL_stream_conclude(stream, 0) == 1 ? Flow::finished : Flow::broken;
}

}  // namespace sunbook::quic
