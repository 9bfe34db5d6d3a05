#pragma once

#include "client/feed_book.hpp"
#include "core/bytes.hpp"
#include "runtime/web_socket.hpp"

namespace sunbook {

// Keeps the books from a gateway's feed. After a break it connects again by itself, and gets what it missed,
// or else a new snapshot. For one thread; the callbacks are called from `poll`.
class FeedClient {
 public:
  explicit FeedClient(Url gateway) : gateway_(std::move(gateway)) {}

  // Handles what has arrived, waiting up to `most` for something to.
  void poll(Duration most);
  // Drops the connection, as a network might.
  void reconnect();

  [[nodiscard]] const FeedBooks& books() const { return books_; }
  // The books follow the gateway's now. Otherwise they are as they were at the break.
  [[nodiscard]] bool live() const { return live_; }
  // Why the last connection ended.
  [[nodiscard]] const std::string& trouble() const { return trouble_; }

  // Each live event once and in order, after the books have taken it.
  std::function<void(u64 number, const FeedEvent& event)> on_event;
  // The books have been replaced, and the events before this are not given.
  std::function<void()> on_snapshot;

 private:
  void connect();
  bool take(ByteView message);

  Url gateway_;
  Loop loop_;
  WebSocketPtr socket_;
  Time connect_at_;
  FeedBooks books_;
  FeedBooks next_books_;  // while a snapshot comes
  u64 stream_ = 0;
  u64 next_ = 0;
  bool live_ = false;
  std::string trouble_;
};

}  // namespace sunbook
