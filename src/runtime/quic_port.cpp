#include "runtime/quic_port.hpp"

#include <openssl/x509.h>

#include "core/result.hpp"

namespace sunbook::quic {
namespace {

void require(bool done) {
  if (!done) throw Failure("cannot set up QUIC: " + take_error());
}

// It only carries the key, so it never expires.
Owned<X509, X509_free> self_signed(EVP_PKEY* key) {
  Owned<X509, X509_free> certificate(X509_new());
  const Owned<X509_NAME, X509_NAME_free> name(X509_NAME_new());
  X509* fields = certificate.get();
  require(certificate && name &&
          X509_NAME_add_entry_by_txt(name.get(), "CN", MBSTRING_ASC, bytes_of("sunbook").data(), -1, -1, 0) ==
              1 &&
          X509_set_subject_name(fields, name.get()) == 1 && X509_set_issuer_name(fields, name.get()) == 1 &&
          ASN1_INTEGER_set(X509_get_serialNumber(fields), 1) == 1 &&
          ASN1_TIME_set_string_X509(X509_getm_notBefore(fields), "19700101000000Z") == 1 &&
          ASN1_TIME_set_string_X509(X509_getm_notAfter(fields), "99991231235959Z") == 1 &&
          X509_set_pubkey(fields, key) == 1 && X509_sign(fields, key, nullptr) > 0);
  return certificate;
}

int choose_protocol(SSL*, const u8** chosen, u8* size, const u8* offered, unsigned offered_size, void*) {
  const int outcome = SSL_select_next_proto(const_cast<u8**>(chosen), size, bytes_of(alpn).data(),
                                            alpn.size(), offered, offered_size);
  return outcome == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL;
}

int await_welcome(SSL* connection, int*, void*) {
  return SSL_get_app_data(connection) != nullptr ? SSL_CLIENT_HELLO_SUCCESS : SSL_CLIENT_HELLO_RETRY;
}

Context server_context(const SigningKey& key) {
  Context context(SSL_CTX_new(OSSL_QUIC_server_method()));
  const Owned<EVP_PKEY, EVP_PKEY_free> secret(
      EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, key.seed.data(), key.seed.size()));
  require(context && secret && SSL_CTX_use_certificate(context.get(), self_signed(secret.get()).get()) == 1 &&
          SSL_CTX_use_PrivateKey(context.get(), secret.get()) == 1);
  SSL_CTX_set_client_hello_cb(context.get(), await_welcome, nullptr);
  SSL_CTX_set_alpn_select_cb(context.get(), choose_protocol, nullptr);
  // No session is resumed, so none is kept.
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context.get(), 0);
  return context;
}

BIO_MSG& message_at(BIO_MSG* messages, size_t stride, size_t index) {
  return *reinterpret_cast<BIO_MSG*>(reinterpret_cast<u8*>(messages) + (index * stride));
}

Address address_of(const BIO_ADDR* peer) {
  Address address{.port = ntohs(BIO_ADDR_rawport(peer)),
                  .version = BIO_ADDR_family(peer) == AF_INET6 ? u16{6} : u16{4}};
  BIO_ADDR_rawaddress(peer, address.ip.data(), nullptr);
  return address;
}

long control(BIO*, int command, long, void*) {
  if (command != BIO_CTRL_DGRAM_GET_EFFECTIVE_CAPS) return 0;
  return BIO_DGRAM_CAP_HANDLES_DST_ADDR | BIO_DGRAM_CAP_PROVIDES_SRC_ADDR;
}

}  // namespace

// Without flags, the listener has each client prove its address with a Retry.
Port::Port(const Address& address, const SigningKey& key)
    : socket_(address), listener_(SSL_new_listener(server_context(key).get(), 0)) {
  require(listener_ != nullptr);
  BIO* bio = BIO_new(method());
  require(bio != nullptr);
  BIO_set_data(bio, this);
  BIO_set_init(bio, 1);
  SSL_set_bio(listener_.get(), bio, bio);
  require(SSL_set_blocking_mode(listener_.get(), 0) == 1 && SSL_listen(listener_.get()) == 1);
}

void Port::receive() {
  arrived_ = socket_.receive();
  // Each call takes a few dozen at most.
  for (size_t calls = arrived_.size(); calls > 0 && !arrived_.empty(); --calls) flush();
}

Ssl Port::accept() {
  if (SSL_get_accept_connection_queue_len(listener_.get()) == 0) return nullptr;
  Ssl connection(SSL_accept_connection(listener_.get(), SSL_ACCEPT_CONNECTION_NO_BLOCK));
  return connection && drive_by_hand(connection.get()) ? std::move(connection) : nullptr;
}

const BIO_METHOD* Port::method() {
  static const BIO_METHOD* const shared = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "UdpSocket");
    require(made != nullptr);
    BIO_meth_set_recvmmsg(made, pull);
    BIO_meth_set_sendmmsg(made, push);
    BIO_meth_set_ctrl(made, control);
    return made;
  }();
  return shared;
}

int Port::pull(BIO* bio, BIO_MSG* messages, size_t stride, size_t count, u64, size_t* done) {
  auto& arrived = static_cast<Port*>(BIO_get_data(bio))->arrived_;
  for (*done = 0; *done < count && !arrived.empty(); arrived = arrived.subspan(1)) {
    const ByteView bytes = arrived.front().bytes;
    const Address& peer = arrived.front().peer;
    BIO_MSG& message = message_at(messages, stride, *done);
    if (bytes.empty() || bytes.size() > message.data_len) continue;
    std::ranges::copy(bytes, static_cast<u8*>(message.data));
    message.data_len = bytes.size();
    const bool v6 = peer.version == 6;
    BIO_ADDR_rawmake(message.peer, v6 ? AF_INET6 : AF_INET, peer.ip.data(), v6 ? 16 : 4, htons(peer.port));
    ++*done;
  }
  if (*done > 0) return 1;
  ERR_raise(ERR_LIB_BIO, BIO_R_NON_FATAL);
  return 0;
}

// What the kernel will not take counts as lost on the way, and QUIC sends it again.
int Port::push(BIO* bio, BIO_MSG* messages, size_t stride, size_t count, u64, size_t* done) {
  Port& port = *static_cast<Port*>(BIO_get_data(bio));
  port.leaving_.clear();
  for (size_t i = 0; i < count; ++i) {
    const BIO_MSG& message = message_at(messages, stride, i);
    if (message.peer == nullptr) continue;
    port.leaving_.push_back({.bytes = {static_cast<const u8*>(message.data), message.data_len},
                             .peer = address_of(message.peer)});
  }
  port.sender_.send(port.leaving_);
  *done = count;
  return 1;
}

}  // namespace sunbook::quic
