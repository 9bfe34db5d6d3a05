#include "gateway/feed_server.hpp"

namespace sunbook {
namespace {

constexpr size_t events_kept = size_t{1} << 18U;

}  // namespace

void FeedServer::open(const WebSocketPtr& socket, u64 stream, u64 from) {
  socket->on_open = [this, &open = *socket, stream, from] {
    const bool goes_on = can_resume(stream, from);
    const size_t events = goes_on ? next_ - from : mirror_.books().order_count();
    open.link().allow(Link::usual_allowance + 2 * events * sizeof(FeedEvent));
    goes_on ? pack_from(from, [&](std::string_view packet) { open.send_bytes(packet); })
            : send_snapshot(open);
    sockets_.insert(&open);
  };
  socket->on_closed = [this, gone = socket.get()](const std::string&) { sockets_.erase(gone); };
}

void FeedServer::send_snapshot(WebSocket& socket) const {
  FeedPacket packet{.part = FeedPart::snapshot, .stream = stream_, .number = next_};
  mirror_.books().describe([&](const FeedEvent& event) {
    packet.events.push_back(event);
    if (packet.events.size() < most_feed_events) return;
    socket.send_bytes(text_of(encode(packet)));
    packet.events.clear();
  });
  packet.part = FeedPart::snapshot_end;
  socket.send_bytes(text_of(encode(packet)));
}

void FeedServer::pack_from(u64 number, const std::function<void(std::string_view)>& send) const {
  do {
    const auto first = latest_.end() - static_cast<std::ptrdiff_t>(next_ - number);
    const u64 count = std::min(next_ - number, most_feed_events);
    send(text_of(encode(FeedPacket{.stream = stream_,
                                   .number = number,
                                   .events = {first, first + static_cast<std::ptrdiff_t>(count)}})));
    number += count;
  } while (number < next_);
}

void FeedServer::add(const Chronicle& chronicle) {
  if (chronicle.is_start) {
    // It fits a JavaScript number, and is never 0.
    stream_ = (random_u64() >> 12U) | 1U;
    latest_.clear();
    for (WebSocket* socket : sockets_)
      socket->close("The gateway has skipped part of the log; connect again.");
    return;
  }
  if (chronicle.feed.empty()) return;
  latest_.append_range(chronicle.feed);
  const u64 first = std::exchange(next_, next_ + chronicle.feed.size());
  if (!sockets_.empty()) {
    pack_from(first, [&](std::string_view packet) {
      for (WebSocket* socket : sockets_) socket->send_bytes(packet);
    });
  }
  while (latest_.size() > events_kept) latest_.pop_front();
}

}  // namespace sunbook
