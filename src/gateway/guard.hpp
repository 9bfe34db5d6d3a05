#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "gateway/broker.hpp"
#include "gateway/params.hpp"
#include "node/config.hpp"
#include "runtime/web_socket.hpp"

namespace sunbook {

// Rates and signatures. Each check throws ApiError.
class Guard {
 public:
  struct Route {
    u32 number;  // below 32
    bool changes;
  };

  Guard(const GatewayConfig& config, Broker& broker);

  // `weight` is in requests.
  void charge(const std::string& address, u32 weight = 1);
  void charge(Key& key, u32 weight = 1) const;
  // For a message that is yet to be parsed. False, having closed the socket, if the address is over its rate.
  bool admit(WebSocket& socket, std::string_view message);
  // Takes the signature's own parameters. A failure is charged to the address.
  Key& authenticate(std::string_view api_key, Params& params, Route route, const std::string& address);
  // A request may be signed a little ahead of the clock, so until then an earlier process may have taken it.
  [[nodiscard]] bool is_ready() const { return unix_micros() / 1000 > first_ms_; }
  void forget_old();

 private:
  Key& check(std::string_view api_key, Params& params, Route route);

  const GatewayConfig& config_;
  Broker& broker_;
  u64 first_ms_;
  std::map<std::string, Throttle> addresses_;
  // By the second of their timestamps: signatures, and the routes on which each has been used.
  std::map<u64, boost::unordered_flat_map<u64, u32>> seen_;
};

}  // namespace sunbook
