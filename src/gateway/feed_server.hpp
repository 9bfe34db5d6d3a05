#pragma once

#include <deque>
#include <set>

#include "gateway/mirror.hpp"
#include "runtime/web_socket.hpp"

namespace sunbook {

// Serves the order-by-order feed, and keeps its latest events for a client that comes back.
class FeedServer {
 public:
  explicit FeedServer(const Mirror& mirror) : mirror_(mirror) {}

  // Whether a client that has the events before that number needs no snapshot.
  [[nodiscard]] bool can_resume(u64 stream, u64 from) const {
    return stream == stream_ && from <= next_ && next_ - from <= latest_.size();
  }
  void open(const WebSocketPtr& socket, u64 stream, u64 from);
  // After the mirror has it.
  void add(const Chronicle& chronicle);

 private:
  void send_snapshot(WebSocket& socket) const;
  // Always one packet at least.
  void pack_from(u64 number, const std::function<void(std::string_view)>& send) const;

  const Mirror& mirror_;
  u64 stream_ = 0;
  u64 next_ = 0;
  std::deque<FeedEvent> latest_;
  std::set<WebSocket*> sockets_;
};

}  // namespace sunbook
