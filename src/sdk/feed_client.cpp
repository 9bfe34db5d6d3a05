#include "sdk/feed_client.hpp"

#include <fmt/format.h>

#include "core/codec.hpp"
#include "runtime/clock.hpp"

namespace sunbook {
namespace {

constexpr Duration pause = millis(250);

}  // namespace

void FeedClient::poll(Duration most) {
  if (!socket_ && clock_now() >= connect_at_) connect();
  loop_.run_turn(socket_ ? most : std::min(most, connect_at_ - clock_now()));
}

void FeedClient::reconnect() {
  live_ = false;
  if (!socket_) return;
  socket_->link().abort("the client dropped it");
}

void FeedClient::connect() {
  next_books_ = {};
  socket_ = connect_web_socket(loop_, gateway_, fmt::format("/feed/v1?stream={}&from={}", stream_, next_),
                               size_t{1} << 20U);
  socket_->on_message = [this, broken = false](std::string_view message) mutable {
    if (broken || take(bytes_of(message))) return;
    broken = true;
    live_ = false;
    stream_ = 0;  // which asks for a snapshot
    socket_->link().abort("the feed is out of step");
  };
  socket_->on_closed = [this](const std::string& why) {
    trouble_ = why;
    live_ = false;
    socket_.reset();
    connect_at_ = clock_now() + pause;
  };
}

bool FeedClient::take(ByteView message) {
  const auto packet = decode<FeedPacket>(message);
  if (!packet || packet->version != feed_version) return false;
  if (packet->part == FeedPart::live) {
    if (packet->stream != stream_ || packet->number != next_) return false;
    live_ = true;
    return std::ranges::all_of(packet->events, [&](const FeedEvent& event) {
      if (!books_.apply(event)) return false;
      if (on_event) on_event(next_, event);
      ++next_;
      return true;
    });
  }
  if (!std::ranges::all_of(packet->events, [&](const FeedEvent& event) { return next_books_.apply(event); }))
    return false;
  if (packet->part != FeedPart::snapshot_end) return true;
  books_ = std::exchange(next_books_, {});
  stream_ = packet->stream;
  next_ = packet->number;
  live_ = true;
  if (on_snapshot) on_snapshot();
  return true;
}

}  // namespace sunbook
