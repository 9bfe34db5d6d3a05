#pragma once

#include "runtime/link.hpp"

namespace sunbook {

// Either end of a WebSocket. It lives for as long as its link is open. A peer that answers no ping for a
// minute is dropped.
class WebSocket : public Interface {
 public:
  // Neither blocks, and each does nothing before the handshake or after the close.
  virtual void send_text(std::string_view text) = 0;
  virtual void send_bytes(std::string_view bytes) = 0;
  // The peer is told why.
  virtual void close(std::string_view why) = 0;
  [[nodiscard]] virtual Link& link() const = 0;

  // Each may be empty. They are dropped after `on_closed`.
  std::function<void()> on_open;
  std::function<void(std::string_view message)> on_message;
  std::function<void(const std::string& why)> on_closed;
};

using WebSocketPtr = std::shared_ptr<WebSocket>;

// Takes over a link. `received` is what has been read from it, from the upgrade request on.
WebSocketPtr accept_web_socket(Loop& loop, LinkPtr link, std::string_view received, size_t largest_message);
WebSocketPtr connect_web_socket(Loop& loop, const Url& url, const std::string& target,
                                size_t largest_message);

}  // namespace sunbook
