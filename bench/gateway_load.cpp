#include "gateway_load.hpp"

#include <fmt/chrono.h>

#include <charconv>
#include <deque>
#include <numeric>

#include "core/random.hpp"
#include "gateway/mirror.hpp"
#include "runtime/clock.hpp"
#include "runtime/link.hpp"

namespace sunbook::bench {
namespace {

// Sends an order for each answer, until its time is up.
class Client : public Link::Reader {
 public:
  struct Task {
    LinkPtr link;
    const ApiCredentials& key;
    bool buys;
    u32 in_flight;
    Ids ids;
    Time end;
    Served& served;
  };

  explicit Client(Task task) : task_(std::move(task)) {}
  virtual void begin() { top_up(); }
  [[nodiscard]] bool done() const { return sent_at_.empty() && clock_now() >= task_.end; }

 protected:
  virtual std::string order(std::string_view name) = 0;
  // Returns the size of the first message, or 0 if it is not whole.
  virtual size_t take(std::string_view bytes) = 0;

  void top_up() {
    for (const Time now = clock_now(); now < task_.end && sent_at_.size() < task_.in_flight;) {
      task_.link->send(order(fmt::format(
          "{:016x}{:016x}", task_.ids == Ids::random ? random_.next() : ++count_, random_.next())));
      sent_at_.push_back(now);
    }
  }

  void answered() {
    ++task_.served.orders;
    task_.served.latency.add(clock_now() - sent_at_.front());
    sent_at_.pop_front();
  }

  Task task_;

 private:
  void on_bytes(std::string_view bytes) override {
    std::string_view left = received_.append(bytes);
    while (const size_t size = take(left)) left.remove_prefix(size);
    received_.erase(0, received_.size() - left.size());
    top_up();
  }
  void on_close(const std::string& why) override { throw Failure("the gateway closed a connection: " + why); }

  Random random_{random_u64()};
  u64 count_ = 0;
  std::deque<Time> sent_at_;
  std::string received_;
};

class RestClient final : public Client {
 public:
  using Client::Client;

 private:
  std::string order(std::string_view name) override {
    const std::string body = signed_query(
        task_.key, fmt::format("symbol=TESTUSD&side={}&type=LIMIT&timeInForce=GTC&quantity=1&price=1000&"
                               "newClientOrderId={}&newOrderRespType=FULL",
                               task_.buys ? "BUY" : "SELL", name));
    return fmt::format(
        "POST /api/v3/order HTTP/1.1\r\nHost: localhost\r\nX-MBX-APIKEY: {}\r\n"
        "Content-Type: application/x-www-form-urlencoded\r\nContent-Length: {}\r\n\r\n{}",
        task_.key.key, body.size(), body);
  }

  size_t take(std::string_view bytes) override {
    constexpr std::string_view length_field = "Content-Length: ";
    const size_t header = bytes.find("\r\n\r\n");
    if (header == std::string_view::npos) return 0;
    size_t size = 0;
    std::from_chars(bytes.begin() + bytes.find(length_field) + length_field.size(), bytes.end(), size);
    size += header + 4;
    if (size > bytes.size()) return 0;
    if (!bytes.starts_with("HTTP/1.1 200")) throw Failure(std::string(bytes.substr(0, size)));
    answered();
    return size;
  }
};

class FixClient final : public Client {
 public:
  using Client::Client;
  void begin() override {
    task_.link->send(framed("A", fmt::format("98=0|108=30|141=Y|554={}|8013=N|", task_.key.secret)));
    top_up();
  }

 private:
  static std::string now() {
    return fmt::format("{:%Y%m%d-%T}",
                       std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now()));
  }

  std::string framed(std::string_view type, std::string_view fields) {
    const std::string body =
        fmt::format("35={}|34={}|49={}|52={}|56=SUNBOOK|{}", type, ++number_, task_.key.key, now(), fields);
    std::string text = fmt::format("8=FIX.4.4|9={}|{}", body.size(), body);
    std::ranges::replace(text, '|', '\1');
    return text + fmt::format("10={:03}\1", std::accumulate(text.begin(), text.end(), 0) % 256);
  }

  std::string order(std::string_view name) override {
    return framed("D", fmt::format("11={}|38=1|40=2|44=1000|54={}|55={}|59=1|60={}|", name,
                                   task_.buys ? 1 : 2, test_book, now()));
  }

  size_t take(std::string_view bytes) override {
    const size_t trailer = bytes.find("\00110=");
    if (trailer == std::string_view::npos || trailer + 8 > bytes.size()) return 0;
    const std::string_view message = bytes.substr(0, trailer + 8);
    if (message.contains("\00158=")) throw Failure(std::string(message));
    if (message.contains("\001150=0")) answered();
    return message.size();
  }

  u64 number_ = 0;
};

template <class Kind>
Served drive(const Devnet& devnet, const Address& address, u32 connections, u32 in_flight, Ids ids,
             Duration span) {
  Served served;
  Loop loop;
  std::vector<std::shared_ptr<Client>> clients;
  const Time end = clock_now() + span;
  while (clients.size() < connections) {
    const bool buys = clients.size() % 2 == 0;
    const LinkPtr link = connect_link(loop, Url::parse(address.text()).value());
    clients.push_back(std::make_shared<Kind>(Client::Task{.link = link,
                                                          .key = devnet.api_keys().at(buys ? "alice" : "bob"),
                                                          .buys = buys,
                                                          .in_flight = in_flight,
                                                          .ids = ids,
                                                          .end = end,
                                                          .served = served}));
    link->expire_at(never);
    link->read_with(clients.back());
    clients.back()->begin();
  }
  while (!std::ranges::all_of(clients, &Client::done)) {
    if (clock_now() > end + seconds(60)) throw Failure("the gateway left an order unanswered");
    loop.run_turn(millis(10));
  }
  return served;
}

}  // namespace

std::string signed_query(const ApiCredentials& key, std::string_view query) {
  const std::string text = fmt::format("{}&timestamp={}", query, unix_micros() / 1000);
  return fmt::format("{}&signature={}", text, to_hex(api_signature(key.secret, text)));
}

Served load_rest(const Devnet& devnet, u32 connections, u32 pipeline, Duration span) {
  return drive<RestClient>(devnet, devnet.layout().gateway().value().http, connections, pipeline, Ids::random,
                           span);
}

Served load_fix(const Devnet& devnet, u32 in_flight, Ids ids, Duration span) {
  return drive<FixClient>(devnet, devnet.layout().gateway().value().fix, 2, in_flight / 2, ids, span);
}

}  // namespace sunbook::bench
