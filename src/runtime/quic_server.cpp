#include <sys/eventfd.h>

#include <algorithm>
#include <atomic>
#include <list>

#include "runtime/clock.hpp"
#include "runtime/quic_exchange.hpp"
#include "runtime/quic_port.hpp"

namespace sunbook {
namespace {

// OpenSSL keeps a record of each stream until its connection ends.
constexpr size_t most_requests_of_connection = 4096;
constexpr const char* crowded = "the server has too many connections";

class QuicConnection {
 public:
  QuicConnection(quic::Ssl ssl, quic::Service& service, Time now)
      : ssl_(std::move(ssl)), service_(service), used_(now) {}

  void advance(Time now) {
    if (closed()) return;
    if (!exchanges_.empty()) used_ = now;
    exchanges_.remove_if([now](quic::Exchange& exchange) { return !exchange.advance(now); });
    while (exchanges_.size() < service_.limits.streams && requests_ < most_requests_of_connection) {
      quic::Ssl stream(SSL_accept_stream(ssl_.get(), SSL_ACCEPT_STREAM_NO_BLOCK));
      if (!stream) break;
      if (SSL_get_stream_type(stream.get()) != SSL_STREAM_TYPE_BIDI)
        return close("a request needs a bidirectional stream");
      ++requests_;
      if (!exchanges_.emplace_back(std::move(stream), service_, now).advance(now)) exchanges_.pop_back();
    }
    if (!exchanges_.empty()) return;
    if (requests_ == most_requests_of_connection) close("the connection has had its share of requests");
    if (now >= deadline()) close("no request came in time");
  }

  void close(const char* reason) { quic::close(ssl_.get(), reason); }

  [[nodiscard]] bool closed() const {
    SSL_CONN_CLOSE_INFO why{};
    return SSL_get_conn_close_info(ssl_.get(), &why, sizeof why) == 1;
  }

  [[nodiscard]] Time idle_since() const { return exchanges_.empty() && !closed() ? used_ : never; }

  [[nodiscard]] Time deadline() const {
    if (exchanges_.empty()) return used_ + service_.limits.patience;
    return std::ranges::min_element(exchanges_, {}, &quic::Exchange::deadline)->deadline();
  }

 private:
  quic::Ssl ssl_;
  quic::Service& service_;
  Time used_;
  size_t requests_ = 0;
  std::list<quic::Exchange> exchanges_;
};

}  // namespace

class QuicServer::Listener {
 public:
  Listener(const Address& address, const SigningKey& key, const QuicLimits& limits)
      : port_(address, key),
        service_{.limits = limits,
                 .bell = std::make_shared<Descriptor>(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC),
                                                      "cannot make an event descriptor")} {}

  [[nodiscard]] Address address() const { return port_.socket().address(); }

  void run(Handler handler) {
    service_.handler = std::move(handler);
    while (!stopping_) {
      sleep();
      turn();
    }
    for (QuicConnection& connection : connections_) connection.close("the server is stopping");
    sweep();
  }

  void stop() {
    stopping_ = true;
    eventfd_write(service_.bell->get(), 1);
  }

 private:
  void sleep() const {
    const Time now = clock_now();
    // OpenSSL's timer may still be that of a connection which is gone.
    Time due = connections_.empty() ? never : port_.next_event(now);
    for (const QuicConnection& connection : connections_) due = std::min(due, connection.deadline());
    wait_readable({port_.socket().fd(), service_.bell->get()}, due - now);
  }

  void turn() {
    eventfd_t rings = 0;
    eventfd_read(service_.bell->get(), &rings);
    port_.receive();
    const Time now = clock_now();
    while (quic::Ssl ssl = port_.accept()) admit(std::move(ssl), now);
    for (QuicConnection& connection : connections_) connection.advance(now);
    sweep();
  }

  void admit(quic::Ssl ssl, Time now) {
    if (make_room(now)) {
      port_.welcome(ssl.get());
    } else {
      quic::close(ssl.get(), crowded);
    }
    connections_.emplace_back(std::move(ssl), service_, now);
  }

  // Idle connections must not lock anyone out, but in a rush each needs time to make its request.
  bool make_room(Time now) {
    const auto open = std::ranges::count(connections_, false, &QuicConnection::closed);
    if (std::cmp_less(open, service_.limits.connections)) return true;
    const auto idlest = std::ranges::min_element(connections_, {}, &QuicConnection::idle_since);
    const Duration grace{service_.limits.patience.value / 10};
    if (idlest == connections_.end() || now - idlest->idle_since() <= grace) return false;
    idlest->close(crowded);
    return true;
  }

  // A closed connection is freed as soon as its peer has been told, so that it holds no place.
  void sweep() {
    port_.flush();
    connections_.remove_if([](const QuicConnection& connection) { return connection.closed(); });
    ERR_clear_error();
  }

  quic::Port port_;
  quic::Service service_;
  std::list<QuicConnection> connections_;
  std::atomic<bool> stopping_ = false;
};

QuicServer::QuicServer(const Address& address, const SigningKey& key, const QuicLimits& limits)
    : listener_(std::make_unique<Listener>(address, key, limits)) {}

QuicServer::~QuicServer() = default;

Address QuicServer::address() const { return listener_->address(); }

void QuicServer::run(Handler handler) { listener_->run(std::move(handler)); }

void QuicServer::stop() { listener_->stop(); }

}  // namespace sunbook
