#include <openssl/x509.h>

#include <algorithm>

#include "core/codec.hpp"
#include "core/result.hpp"
#include "runtime/clock.hpp"
#include "runtime/quic.hpp"
#include "runtime/quic_inside.hpp"
#include "runtime/udp.hpp"

namespace sunbook {
namespace {

constexpr size_t largest_response = sizeof(u16) + QuicLimits{}.bytes;

// Throws Failure with the reason why no answer came.
class Call {
 public:
  Call(const Address& server, const PublicKey& key)
      : key_(key),
        socket_(
            socket(server.version == 6 ? AF_INET6 : AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0),
            "cannot open a UDP socket") {
    // A connected socket hears at once of a closed port.
    sockaddr_in6 storage{};
    if (connect(socket_.get(), reinterpret_cast<sockaddr*>(&storage), to_sockaddr(server, storage)) != 0)
      fail_system("cannot reach " + server.text());

    const quic::Context context(SSL_CTX_new(OSSL_QUIC_client_method()));
    // The default share of keys would not fit in one datagram.
    if (!context || SSL_CTX_set1_groups_list(context.get(), "X25519") != 1) fail();
    SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
    SSL_CTX_set_cert_verify_callback(context.get(), check_key, this);
    connection_.reset(SSL_new(context.get()));
    SSL* ssl = connection_.get();
    if (ssl == nullptr || SSL_set_fd(ssl, socket_.get()) != 1 || !quic::drive_by_hand(ssl) ||
        SSL_set_alpn_protos(ssl, bytes_of(quic::alpn).data(), quic::alpn.size()) != 0)
      fail();
  }

  // Frees its place at the server.
  ~Call() {
    quic::close(connection_.get(), nullptr);
    SSL_handle_events(connection_.get());
    ERR_clear_error();
  }

  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  void shake_hands(Time end) {
    for (int result = SSL_connect(connection_.get()); result != 1; result = SSL_connect(connection_.get())) {
      const int error = SSL_get_error(connection_.get(), result);
      if (error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE) fail();
      turn(end, true);
    }
  }

  // It reads while it writes, since a refusal may come before the whole request has gone.
  HttpResponse ask(ByteView unsent, Time end) {
    const quic::Ssl stream(SSL_new_stream(connection_.get(), SSL_STREAM_FLAG_NO_BLOCK));
    if (!stream) fail();
    std::string answer;
    for (quic::Flow out = quic::Flow::open;;) {
      const auto before = std::tuple(out, unsent.size(), answer.size());
      if (out == quic::Flow::open) out = quic::write(stream.get(), unsent);
      const quic::Flow in = quic::read(stream.get(), [&](ByteView piece) { answer += text_of(piece); });
      if (answer.size() > largest_response) throw Failure("the answer is too large");
      if (in == quic::Flow::finished) break;
      if (SSL_get_stream_read_state(stream.get()) == SSL_STREAM_STATE_RESET_REMOTE)
        throw Failure("the server dropped the request");
      if (in == quic::Flow::broken) fail();
      turn(end, before == std::tuple(out, unsent.size(), answer.size()));
    }
    if (answer.size() < sizeof(u16)) throw Failure("the answer has no status");
    return {.status = load<u16>(bytes_of(answer).data()), .body = answer.substr(sizeof(u16))};
  }

 private:
  // TLS goes on to prove that the server has the secret of the certificate's key.
  static int check_key(X509_STORE_CTX* store, void* self) {
    Call& call = *static_cast<Call*>(self);
    const EVP_PKEY* key = X509_get0_pubkey(X509_STORE_CTX_get0_cert(store));
    PublicKey shown{};
    size_t size = shown.size();
    call.wrong_key_ = key == nullptr || EVP_PKEY_get_id(key) != EVP_PKEY_ED25519 ||
                      EVP_PKEY_get_raw_public_key(key, shown.data(), &size) != 1 || shown != call.key_;
    if (call.wrong_key_) X509_STORE_CTX_set_error(store, X509_V_ERR_CERT_REJECTED);
    return call.wrong_key_ ? 0 : 1;
  }

  void turn(Time end, bool idle) {
    const Time now = clock_now();
    if (now >= end) throw Failure("no answer came in time");
    if (idle) {
      // The socket's buffer is seldom full, and never for long.
      if (SSL_net_write_desired(connection_.get()) == 1) end = std::min(end, now + millis(1));
      wait_readable({socket_.get()}, std::min(end, quic::next_event(connection_.get(), now)) - now);
    }
    SSL_handle_events(connection_.get());
  }

  [[noreturn]] void fail() const {
    const std::string error = quic::take_error();
    if (wrong_key_) throw Failure("the server's key is not the expected one");
    SSL_CONN_CLOSE_INFO why{};
    if (!connection_ || SSL_get_conn_close_info(connection_.get(), &why, sizeof why) != 1 ||
        (why.flags & SSL_CONN_CLOSE_FLAG_LOCAL) != 0)
      throw Failure(error);
    // During the handshake QUIC carries no reason of the application's.
    if (why.reason_len == 0) throw Failure("the server refused the connection");
    std::string reason(why.reason, why.reason_len);
    std::ranges::replace_if(reason, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
    throw Failure("the connection was closed: " + reason);
  }

  PublicKey key_;
  bool wrong_key_ = false;
  Descriptor socket_;
  quic::Ssl connection_;
};

}  // namespace

std::expected<HttpResponse, std::string> quic_call(const Address& server, const PublicKey& server_key,
                                                   ByteView body, Duration timeout) {
  const Time end = clock_now() + timeout;
  ERR_clear_error();
  try {
    Call call(server, server_key);
    call.shake_hands(end);
    return call.ask(body, end);
  } catch (const Failure& failure) {
    return std::unexpected(failure.what());
  }
}

}  // namespace sunbook
