#include "workload.hpp"

#include "bare_book.hpp"
#include "book/walk.hpp"

namespace sunbook::bench {
namespace {

constexpr u32 session_count = 200;
constexpr u32 middle = 10'000'000;

struct CountRecords {
  void operator()(const Event& event) const { ++by_session[event.session.value]; }
  std::vector<u32>& by_session;
};

// Plays each message on a book as it makes it, so that it knows the prices and which orders are live.
class Generator {
 public:
  Generator(u64 seed, u32 resting, size_t packing)
      : random_(seed),
        resting_(resting),
        packing_(packing),
        book_(resting * 2 + 1000, session_count, seed, CountRecords{records_}) {}

  // Half passive, and as many cancels; most of those hit one of the session's latest orders.
  void quote() {
    const u32 draw = random_.below(100);
    if (draw < 50) return passive(20);
    if (draw < 95) return cancel(random_.percent(80) ? 8 : ~u32{0});
    if (draw < 97) return reduce();
    if (draw < 99) return improve();
    // Large enough to take away what the cancels leave, which keeps the book at its size.
    return cross(random_.between(1, crowded() ? 16 : 8));
  }

  void taker() {
    if (random_.percent(30)) return random_.percent(3) ? cross(random_.between(10, 40)) : cross(1);
    if (random_.percent(crowded() ? 50 : 10)) return cancel(random_.percent(80) ? 8 : ~u32{0});
    return random_.percent(10) ? improve() : passive(200);
  }

  void deep() { random_.percent(50) ? scatter() : cancel(~u32{0}); }

  void passive(u32 usual_distance) {
    const Side side = any_side();
    // Roughly exponential, without floating point.
    const auto halvings = static_cast<u32>(std::countr_zero(random_.next() | u64{1} << 16U));
    const u32 distance = (halvings * usual_distance + random_.below(usual_distance)) * 2 / 3;
    place(side, side == Side::buy ? best(side) - distance : best(side) + distance);
  }

  void scatter() {
    const Side side = any_side();
    const u32 distance = random_.between(1, 500'000);
    place(side, side == Side::buy ? middle - distance : middle + distance);
  }

  template <class Step>
  void fill(Flow& flow, size_t messages, Step step) {
    flow_ = &flow;
    flow.messages.reserve(flow.messages.size() + messages);
    for (size_t i = 0; i < messages; ++i) {
      if (i % packing_ == 0) session_ = {random_.between(1, session_count)};
      step();
      most_resting_ = std::max(most_resting_, book_.market().orders().size());
    }
  }

  [[nodiscard]] u32 most_resting() const { return most_resting_; }

 private:
  struct Trader {
    u32 last_id = 0;
    std::vector<OrderId> orders;  // oldest first, roughly; some have filled
  };

  Side any_side() { return random_.percent(50) ? Side::buy : Side::sell; }
  [[nodiscard]] bool crowded() const { return book_.market().orders().size() > resting_; }
  [[nodiscard]] const Ladder& ladder(Side side) const { return book_.market().book(Sandbox::book)[side]; }

  [[nodiscard]] u32 best(Side side) const {
    if (ladder(side).best != 0) return ladder(side).best_price().value;
    const u32 other = ladder(opposite(side)).best != 0 ? ladder(opposite(side)).best_price().value : middle;
    return side == Side::buy ? other - 5 : other + 5;
  }

  void emit(const Message& message) {
    flow_->add(session_, message, packing_, records_[session_.value]);
    book_.run(session_, {&message, 1});
  }

  void place(Side side, u32 price, TimeInForce tif = TimeInForce::gtc, u32 lots = 0) {
    Trader& trader = traders_[session_.value];
    const OrderId id{++trader.last_id};
    if (tif == TimeInForce::gtc) trader.orders.push_back(id);
    emit(Message::new_order(Sandbox::book, id, OrderFlags::of(side, tif, false, SelfTrade::allow), {price},
                            {lots != 0 ? lots : random_.between(1, 100)}));
  }

  void improve() {
    const Side side = any_side();
    const u32 bid = best(Side::buy);
    const u32 ask = best(Side::sell);
    place(side, ask - bid > 1 ? random_.between(bid + 1, ask - 1) : best(side));
  }

  // Takes that many makers, the last of them in part.
  void cross(u32 makers) {
    const Side side = any_side();
    Cursor cursor(book_.market(), ladder(opposite(side)), any_price(opposite(side)));
    u32 price = best(opposite(side));
    u32 lots = 0;
    for (Handle handle = cursor.next(); handle != 0 && makers > 0; handle = cursor.next()) {
      const Order& maker = book_.market().orders()[handle];
      price = maker.price.value;
      lots += --makers > 0 || random_.percent(50) ? maker.open.value : random_.between(1, maker.open.value);
    }
    place(side, price, TimeInForce::ioc, lots);
  }

  // The place of a live order among the session's `latest`, if it has one.
  std::optional<size_t> pick(u32 latest) {
    std::vector<OrderId>& orders = traders_[session_.value].orders;
    while (!orders.empty()) {
      const size_t place = orders.size() - 1 - random_.below(std::min<size_t>(latest, orders.size()));
      if (book_.market().orders().find(order_key(session_, orders[place])) != 0) return place;
      forget(place);
    }
    return std::nullopt;
  }

  // Fills the hole from just behind the latest orders, which stay at the end.
  void forget(size_t place) {
    std::vector<OrderId>& orders = traders_[session_.value].orders;
    if (place + 16 < orders.size())
      orders[std::exchange(place, orders.size() - 16)] = orders[orders.size() - 16];
    orders.erase(orders.begin() + static_cast<std::ptrdiff_t>(place));
  }

  void cancel(u32 latest) {
    const auto place = pick(latest);
    if (!place) return passive(20);
    emit(Message::cancel(traders_[session_.value].orders[*place]));
    forget(*place);
  }

  void reduce() {
    const auto place = pick(~u32{0});
    return place ? emit(Message::reduce(traders_[session_.value].orders[*place], {1})) : passive(20);
  }

  Random random_;
  u32 resting_;
  size_t packing_;
  std::vector<u32> records_ = std::vector<u32>(session_count + 1);
  BareBook<CountRecords> book_;
  std::vector<Trader> traders_{session_count + 1};
  SessionId session_;
  Flow* flow_ = nullptr;
  u32 most_resting_ = 0;
};

Workload from_script(const LoadedScript& script) {
  Workload workload{.name = "real", .sessions = static_cast<u32>(script.accounts.size()), .most_resting = 1};
  std::vector<u32> records(workload.sessions + 1);
  BareBook book(static_cast<u32>(script.rows.size() + 1), workload.sessions, 0, CountRecords{records});
  for (auto [account, message] : script.rows) {
    message.book = Sandbox::book;
    workload.timed.add({account + 1}, message, max_messages, records[account + 1]);
    book.run({account + 1}, {&message, 1});
    workload.most_resting = std::max(workload.most_resting, book.market().orders().size() + 1);
  }
  workload.runs = std::clamp<u32>(static_cast<u32>(5'000'000 / (script.rows.size() + 1)), 3, 41);
  return workload;
}

}  // namespace

void Flow::add(SessionId session, const Message& message, size_t packing, u32 seen) {
  if (packets.empty() || packets.back().session != session || packets.back().count == packing) {
    packets.push_back(
        {.session = session, .first = static_cast<u32>(messages.size()), .count = 0, .seen = seen});
  }
  ++packets.back().count;
  messages.push_back(message);
}

Workload make_workload(const std::string& name, const Settings& settings) {
  if (name == "real") return from_script(settings.script.value());
  Workload workload{.name = name, .sessions = session_count, .runs = name == "deep" ? 1U : 5U};
  const u32 resting = settings.scaled(name == "deep" ? 10'000'000 : (name == "quote" ? 100'000 : 10'000));
  Generator generator(settings.seed, resting, name == "taker" ? 1 : max_messages);
  if (name == "deep") {
    generator.fill(workload.setup, resting, [&] { generator.scatter(); });
    generator.fill(workload.timed, settings.scaled(4'000'000), [&] { generator.deep(); });
  } else {
    const bool quoting = name == "quote";
    const auto step = [&] { quoting ? generator.quote() : generator.taker(); };
    generator.fill(workload.setup, resting, [&] { generator.passive(quoting ? 20 : 200); });
    generator.fill(workload.setup, size_t{resting} * 20,
                   step);  // until the book is as scattered as it will stay
    generator.fill(workload.timed, settings.scaled(quoting ? 5'000'000 : 2'000'000), step);
  }
  workload.most_resting = generator.most_resting() + 1;
  return workload;
}

std::vector<std::string> workload_names(const Settings& settings) {
  if (settings.only != "all") return {settings.only};
  std::vector<std::string> names{"quote", "taker", "deep"};
  if (settings.script) names.emplace_back("real");
  return names;
}

}  // namespace sunbook::bench
