#include "gateway/market_streams.hpp"

#include <fmt/format.h>

#include "gateway/spot_views.hpp"

namespace sunbook {
namespace {

constexpr size_t most_streams = 200;
// In the order of `Kind`.
constexpr std::array<std::string_view, 5> suffixes{"@depth@100ms", "@depth", "@trade", "@aggTrade",
                                                   "@bookTicker"};

ApiError too_many_streams() {
  return {2, fmt::format("Invalid request: a connection may have {} streams", most_streams)};
}

}  // namespace

MarketStreams::MarketStreams(Services& services) : services_(services) {
  services.loop.every(millis(100), [this] { publish_depths(Kind::quick_depth); });
  services.loop.every(seconds(1), [this] { publish_depths(Kind::depth); });
}

std::map<MarketStreams::Topic, std::string> MarketStreams::topics_of(
    std::span<const std::string> streams) const {
  if (streams.size() > most_streams) throw too_many_streams();
  std::map<Topic, std::string> topics;
  for (const std::string& stream : streams) {
    std::string_view name = stream;
    if (name.ends_with("@depth@1000ms")) name.remove_suffix(std::string_view("@1000ms").size());
    const auto suffix =
        std::ranges::find_if(suffixes, [&](std::string_view one) { return name.ends_with(one); });
    const Instrument* book =
        suffix == suffixes.end()
            ? nullptr
            : services_.mirror.catalog().find(name.substr(0, name.size() - suffix->size()));
    if (book == nullptr)
      throw ApiError(2, fmt::format("Invalid request: there is no stream '{}'", stream.substr(0, 64)));
    topics[{book->id, static_cast<Kind>(suffix - suffixes.begin())}] = stream;
  }
  return topics;
}

void MarketStreams::open(std::span<const std::string> streams, bool combined,
                         const std::function<WebSocketPtr()>& accept) {
  const auto topics = topics_of(streams);
  const auto client = clients_.insert(clients_.end(), {.socket = accept(), .combined = combined});
  WebSocket& socket = *client->socket;
  socket.on_open = [this, client, topics] { subscribe(*client, topics); };
  socket.on_message = [this, client](std::string_view message) {
    if (!services_.guard.admit(*client->socket, message)) return;
    const Json request = parse_json(message);
    const Json id = request.is_object() ? request.value("id", Json()) : Json();
    try {
      services_.guard.charge(client->socket->link().peer());
      client->socket->send_text(to_text({{"result", obey(*client, request)}, {"id", id}}));
    } catch (const ApiError& error) {
      client->socket->send_text(to_text({{"error", error_view(error)}, {"id", id}}));
    }
  };
  socket.on_closed = [this, client](const std::string&) {
    while (!client->streams.empty()) unsubscribe(*client, client->streams.begin()->first);
    clients_.erase(client);
  };
}

Json MarketStreams::obey(Client& client, const Json& request) {
  if (!request.is_object()) throw ApiError(3, "Invalid JSON: a request is an object");
  const Json method = request.value("method", Json());
  if (method == "LIST_SUBSCRIPTIONS")
    return std::vector(std::from_range, client.streams | std::views::values);
  const Json names = request.value("params", Json());
  if ((method != "SUBSCRIBE" && method != "UNSUBSCRIBE") || !names.is_array() ||
      !std::ranges::all_of(names, &Json::is_string))
    throw ApiError(2,
                   "Invalid request: the methods are SUBSCRIBE and UNSUBSCRIBE, with a list of streams, and "
                   "LIST_SUBSCRIPTIONS");
  const auto topics = topics_of(names.get<std::vector<std::string>>());
  if (method == "SUBSCRIBE") {
    subscribe(client, topics);
  } else {
    for (const Topic& topic : topics | std::views::keys) unsubscribe(client, topic);
  }
  return nullptr;
}

void MarketStreams::subscribe(Client& client, const std::map<Topic, std::string>& topics) {
  auto all = client.streams;
  all.insert_range(topics);
  if (all.size() > most_streams) throw too_many_streams();
  client.streams = std::move(all);
  for (const Topic& topic : topics | std::views::keys)
    audiences_.try_emplace(topic, Audience{.sent_id = services_.mirror.update_id(topic.first)})
        .first->second.clients.insert(&client);
}

void MarketStreams::unsubscribe(Client& client, Topic topic) {
  if (client.streams.erase(topic) == 0) return;
  audiences_.at(topic).clients.erase(&client);
  if (audiences_.at(topic).clients.empty()) audiences_.erase(topic);
}

void MarketStreams::publish(Topic topic, const std::string& text) {
  for (const Client* client : audiences_.at(topic).clients)
    client->socket->send_text(client->combined ? fmt::format(R"({{"stream":{},"data":{}}})",
                                                             to_text(client->streams.at(topic)), text)
                                               : text);
}

void MarketStreams::add(const Chronicle& chronicle) {
  if (chronicle.is_start) {
    for (const Client& client : clients_)
      client.socket->close("The gateway has skipped part of the log; connect again.");
  }
  if (audiences_.empty() || chronicle.is_start) return;
  for (const Print& print : chronicle.prints) publish_trade(print);
  for (const Reversal& bust : chronicle.busts) publish_bust(bust);
  std::set<BookId> moved;
  for (const FeedEvent& event : chronicle.feed) {
    if (event.kind > FeedKind::executed) continue;
    moved.insert(event.book);
    for (const Kind kind : {Kind::quick_depth, Kind::depth}) {
      if (const auto audience = audiences_.find({event.book, kind}); audience != audiences_.end())
        audience->second.changed.emplace(event.side(), event.price);
    }
  }
  for (const BookId book : moved) publish_best(book);
}

void MarketStreams::publish_trade(const Print& print) {
  const Instrument& book = services_.mirror.catalog()[print.book];
  for (const Kind kind : {Kind::trade, Kind::aggregate}) {
    if (!audiences_.contains({print.book, kind})) continue;
    JsonText event = kind == Kind::trade ? print_view(book, print).add("t", print.number).add("e", "trade")
                                         : aggregate_view(book, print).add("e", "aggTrade");
    publish({print.book, kind}, event.add("E", in_ms(print.time_us)).add("s", book.symbol).text());
  }
}

void MarketStreams::publish_bust(const Reversal& bust) {
  const Instrument& book = services_.mirror.catalog()[bust.hold.book];
  for (const Kind kind : {Kind::trade, Kind::aggregate}) {
    if (bust.trade != 0 && audiences_.contains({book.id, kind}))
      publish(
          {book.id, kind},
          to_text({{"e", "tradeBust"}, {"E", in_ms(bust.time_us)}, {"s", book.symbol}, {"t", bust.trade}}));
  }
}

void MarketStreams::publish_best(BookId book) {
  const auto audience = audiences_.find({book, Kind::best});
  if (audience == audiences_.end()) return;
  const Mirror& mirror = services_.mirror;
  const auto best = best_prices(mirror.catalog()[book], mirror.books());
  if (std::exchange(audience->second.best, best) == best) return;
  publish(audience->first, to_text({{"u", mirror.update_id(book)},
                                    {"s", mirror.catalog()[book].symbol},
                                    {"b", best[0]},
                                    {"B", best[1]},
                                    {"a", best[2]},
                                    {"A", best[3]}}));
}

void MarketStreams::publish_depths(Kind kind) {
  const Mirror& mirror = services_.mirror;
  for (auto& [topic, audience] : audiences_) {
    if (topic.second != kind || audience.changed.empty()) continue;
    const Instrument& book = mirror.catalog()[topic.first];
    const u64 last = mirror.update_id(book.id);
    Json event{{"e", "depthUpdate"}, {"E", in_ms(mirror.time_us())},
               {"s", book.symbol},   {"U", std::exchange(audience.sent_id, last) + 1},
               {"u", last},          {"b", Json::array()},
               {"a", Json::array()}};
    for (const auto& [side, price] : std::exchange(audience.changed, {}))
      event[side == Side::buy ? "b" : "a"].push_back(
          Json::array({book.price(price), book.quantity(mirror.books()[book.id].lots_at(side, price))}));
    publish(topic, to_text(event));
  }
}

}  // namespace sunbook
