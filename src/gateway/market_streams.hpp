#pragma once

#include "gateway/api.hpp"
#include "runtime/web_socket.hpp"

namespace sunbook {

// The public streams: /ws and /stream.
class MarketStreams {
 public:
  explicit MarketStreams(Services& services);

  // Throws ApiError before `accept` for a stream that does not exist. A combined socket's events name their
  // stream.
  void open(std::span<const std::string> streams, bool combined, const std::function<WebSocketPtr()>& accept);
  // After the mirror has it.
  void add(const Chronicle& chronicle);

 private:
  enum class Kind : u8 { quick_depth, depth, trade, aggregate, best };
  using Topic = std::pair<BookId, Kind>;

  struct Client {
    WebSocketPtr socket;
    bool combined = false;
    std::map<Topic, std::string> streams;  // as it named them
  };

  struct Audience {
    std::set<Client*> clients;
    // Of a depth stream: the last update that went out, and the levels that have changed since.
    u64 sent_id = 0;
    std::set<std::pair<Side, Ticks>> changed;
    std::array<std::string, 4> best;
  };

  [[nodiscard]] std::map<Topic, std::string> topics_of(std::span<const std::string> streams) const;
  void subscribe(Client& client, const std::map<Topic, std::string>& topics);
  void unsubscribe(Client& client, Topic topic);
  Json obey(Client& client, const Json& request);
  void publish(Topic topic, const std::string& text);
  void publish_trade(const Print& print);
  void publish_bust(const Reversal& bust);
  void publish_best(BookId book);
  void publish_depths(Kind kind);

  Services& services_;
  std::list<Client> clients_;
  std::map<Topic, Audience> audiences_;
};

}  // namespace sunbook
