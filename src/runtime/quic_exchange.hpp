#pragma once

#include <optional>

#include "runtime/quic.hpp"
#include "runtime/quic_inside.hpp"
#include "runtime/system.hpp"

namespace sunbook::quic {

// What the exchanges of one server share.
struct Service {
  QuicLimits limits;
  std::shared_ptr<Descriptor> bell;  // wakes the server, which a reply may outlive
  QuicServer::Handler handler;
  size_t requests = 0;
  size_t bytes = 0;
};

// The server's side of one stream: a request and its response.
class Exchange {
 public:
  Exchange(Ssl stream, Service& service, Time now);
  ~Exchange();
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;

  // Does what can be done now. False once it is over.
  bool advance(Time now);
  [[nodiscard]] Time deadline() const { return deadline_; }

 private:
  struct Mailbox;

  [[nodiscard]] bool answered() const { return !response_.empty(); }
  [[nodiscard]] bool fits(size_t bytes) const;
  void hold(size_t bytes);
  void take(ByteView piece, Time now);
  void hand_over(Time now);
  std::optional<HttpResponse> collect();
  void answer(const HttpResponse& response, Time now);
  bool send();

  Ssl stream_;
  Service& service_;
  Time deadline_;
  bool admitted_;
  size_t held_ = 0;  // its part of the service's bytes
  Flow in_ = Flow::open;
  Flow out_ = Flow::open;
  Bytes request_;
  std::shared_ptr<Mailbox> mailbox_;  // while the handler has the request
  Bytes response_;
  ByteView unsent_;
};

}  // namespace sunbook::quic
