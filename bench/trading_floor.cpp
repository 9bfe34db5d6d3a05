#include "trading_floor.hpp"

#include <fmt/format.h>

#include "runtime/clock.hpp"

namespace sunbook::bench {
namespace {

constexpr u64 flood_window = 80'000;  // messages that are not final
constexpr u64 flood_step = 20'000;

}  // namespace

void TradingFloor::Trader::on_executed(RecordSeq /*number*/, const Record& record) {
  if (record.kind == RecordKind::fill && record.id == floor.probe_) floor.probe_filled_ = true;
  if (session->epoch() > floor.answering_ && !session->in_window()) {
    floor.answering_ = session->epoch();
    floor.openings_[floor.answering_].answered = clock_now();
  }
}

void TradingFloor::Trader::on_notice(const Notice& notice) {
  if (notice.firm != 0)
    floor.openings_.try_emplace(notice.epoch, session->epoch(), notice.at, notice.held != 0);
}

void TradingFloor::Trader::on_final(RecordSeq /*number*/, const Record& record) {
  floor.tally.count(record);
  if (!std::exchange(news, true)) floor.with_news_.push_back(this);
}

TradingFloor::TradingFloor(Devnet& devnet, const Workload& workload)
    : workload_(workload), book_(devnet.venue().find_book(test_book).value()), connection_(devnet.venue()) {
  DevnetWallet wallet(devnet.layout(), devnet.venue());
  std::vector<std::string> names;
  names.reserve(workload.sessions + 1);
  // One more than the workload has, for orders that only rest.
  for (u32 i = 0; i <= workload.sessions; ++i) names.push_back(fmt::format("trader-{}", i));
  for (const auto& account :
       wallet.traders(wallet.accounts(names), test_funding(devnet.venue()), "bench", {.disconnect_ms = 0})) {
    Trader& trader = traders_.emplace_back(*this);
    trader.session = &connection_.attach(account.session, trader);
  }
  settle();
}

void TradingFloor::submit(SessionId session, std::span<const Message> messages, Time due) {
  Trader& trader = traders_[session.value - 1];
  for (Message message : messages) {
    if (message.book != BookId{}) message.book = book_;
    if (!connection_.submit(trader.session->id(), message)) throw Failure("the venue fell too far behind");
  }
  trader.packets.emplace_back(due, messages.size());
  trader.unfinal += messages.size();
  submitted_ += messages.size();
  unfinal_ += messages.size();
}

void TradingFloor::submit_next(Time due) {
  const size_t setup = workload_.setup.packets.size();
  if (next_ == setup + workload_.timed.packets.size()) {
    for (u32 session = 1; session <= workload_.sessions; ++session)
      submit({session}, std::array{Message::cancel_all()}, due);
    next_ = 0;
  }
  const Flow& flow = next_ < setup ? workload_.setup : workload_.timed;
  const Flow::Packet& packet = flow.packets[next_ < setup ? next_ : next_ - setup];
  submit(packet.session, flow.of(packet), due);
  ++next_;
}

void TradingFloor::poll(Duration most, Latency* finality) {
  connection_.poll(most);
  const Time now = clock_now();
  if (unfinal_ == 0 || !with_news_.empty()) last_progress_ = now;
  if (now > last_progress_ + seconds(30)) throw Failure("the venue does not answer");
  // On a chain a packet can become final after its last record has.
  for (auto trader = traders_.begin(); connection_.is_on_chain() && trader != traders_.end(); ++trader) {
    if (trader->unfinal > trader->session->unfinal_messages() && !std::exchange(trader->news, true))
      with_news_.push_back(&*trader);
  }
  for (Trader* trader : with_news_) {
    trader->news = false;
    for (; trader->unfinal > trader->session->unfinal_messages(); trader->packets.pop_front()) {
      const auto [due, count] = trader->packets.front();
      if (trader->unfinal - count < trader->session->unfinal_messages()) break;
      if (finality != nullptr) finality->add(now - due);
      trader->unfinal -= count;
      unfinal_ -= count;
    }
  }
  with_news_.clear();
}

void TradingFloor::settle() {
  const Time deadline = clock_now() + seconds(30);
  while (!std::ranges::all_of(traders_, [](const Trader& trader) { return trader.session->settled(); })) {
    if (clock_now() > deadline) throw Failure("the venue does not answer");
    poll(millis(1));
  }
}

void TradingFloor::idle(Duration span) {
  for (const Time end = clock_now() + span; clock_now() < end;) poll(millis(1));
}

void TradingFloor::rest_far_away(u32 orders) {
  const SessionId session{workload_.sessions + 1};
  for (u32 id = 1; id <= orders; poll(millis(1))) {
    for (; id <= orders && unfinal_ < flood_step; ++id) {
      const Side side = id % 2 == 0 ? Side::buy : Side::sell;
      const u32 price = side == Side::buy ? 1 + id % 10'000 : ~u32{0} - id % 10'000;
      submit(session, std::array{Message::new_order(book_, {id}, OrderFlags::of(side), {price}, {1})}, {});
    }
  }
  settle();
}

void TradingFloor::set_up() {
  // A chain's rounds cost each waiting session an inquiry, so there few and large ones are quicker.
  const u64 window = connection_.is_on_chain() ? flood_window : flood_step / 10;
  while (next_ < workload_.setup.packets.size()) {
    while (next_ < workload_.setup.packets.size() && unfinal_ < window) submit_next({});
    poll(millis(1));
  }
  settle();
}

void TradingFloor::flood(Duration span, const std::function<void()>& meanwhile) {
  for (const Time end = clock_now() + span; clock_now() < end; poll(millis(1))) {
    if (unfinal_ + flood_step > flood_window) continue;
    for (const u64 goal = unfinal_ + flood_step; unfinal_ < goal;) submit_next({});
    if (meanwhile) meanwhile();
  }
  settle();
}

void TradingFloor::pace(u64 messages_per_second, Duration span, Latency& finality) {
  const Time start = clock_now();
  const u64 first = submitted_;
  const auto due = [&] { return start + seconds(submitted_ - first) / messages_per_second; };
  while (due() < start + span) {
    for (const Time now = clock_now(); due() <= now;) submit_next(due());
    poll(due() - clock_now(), &finality);
  }
  while (unfinal_ > 0) poll(millis(1), &finality);
}

void TradingFloor::trade_once() {
  --probe_.value;
  probe_filled_ = false;
  // The book has both sides, so these take whatever is best.
  submit({1},
         std::array{Message::new_order(book_, probe_,
                                       OrderFlags::of(Side::buy, TimeInForce::ioc, false, SelfTrade::allow),
                                       {~u32{0}}, {1}),
                    Message::new_order(book_, probe_,
                                       OrderFlags::of(Side::sell, TimeInForce::ioc, false, SelfTrade::allow),
                                       {1}, {1})},
         {});
  while (!probe_filled_) poll(millis(1));
}

}  // namespace sunbook::bench
