#include "devnet/bots.hpp"

#include <nlohmann/json.hpp>

#include "devnet/devnet.hpp"
#include "runtime/clock.hpp"

namespace sunbook {
namespace {

constexpr std::array bot_names{"bot-maker-1", "bot-maker-2", "bot-maker-3", "bot-taker-1", "bot-taker-2"};
constexpr u32 maker_count = 3;
constexpr size_t quotes_per_maker = 40;
constexpr size_t most_unfinal_orders = 64;
constexpr u32 first_price = 1'000'000;  // 100,000 USDT
constexpr Duration action_interval = millis(4);

}  // namespace

Bots::Bots(const DevnetLayout& layout, NodeClient& venue)
    : connection_(venue), book_(venue.find_book(demo_book).value()) {
  const auto last_trade = venue.get("/v1/books/" + std::to_string(book_.value)).at("last_trade").get<u32>();
  fair_price_ = last_trade == 0 ? first_price : last_trade;
  while (bots_.size() < bot_names.size()) bots_.emplace_back(figures_);
  renew(layout, venue);
}

void Bots::renew(const DevnetLayout& layout, NodeClient& venue) {
  std::vector<Bot*> idle;
  std::vector<std::string> names;
  for (const auto& [bot, name] : std::views::zip(bots_, bot_names)) {
    if (bot.session != nullptr && bot.session->ended().empty()) continue;
    idle.push_back(&bot);
    names.emplace_back(name);
  }
  if (idle.empty()) return;

  DevnetWallet wallet(layout, venue);
  const std::array<DevnetWallet::Funding, 2> funding{
      {{.asset = venue.find_asset("BTC").value().id, .amount = {u128{1} << 50U}},
       {.asset = venue.find_asset("USDT").value().id, .amount = {u128{1} << 60U}}}};
  const auto traders = wallet.traders(wallet.accounts(names), funding, "bots", {});
  for (const auto& [bot, trader] : std::views::zip(idle, traders)) {
    if (bot->session != nullptr) connection_.detach(bot->session->id());
    bot->unfinal.clear();
    bot->quotes.clear();
    bot->session = &connection_.attach(trader.session, *bot);
    connection_.submit(trader.session.id, Message::cancel_all());  // what an earlier run left
  }
}

void Bots::trade_until(Time end) {
  for (Time now = clock_now(); now < end; now = clock_now()) {
    if (now >= next_action_) {
      act();
      next_action_ = now + action_interval;
    }
    connection_.poll(std::min(end, next_action_) - now);
  }
}

void Bots::act() {
  if (random_.percent(10)) fair_price_ = std::max(1000U, fair_price_ + random_.below(3) - 1);
  const bool taking = random_.percent(8);
  Bot& bot = bots_[taking ? random_.between(maker_count, static_cast<u32>(bots_.size() - 1))
                          : random_.below(maker_count)];
  if (!bot.session->attached() || bot.unfinal.size() > most_unfinal_orders) return;
  if (taking) {
    take(bot);
  } else {
    quote(bot);
  }
}

void Bots::quote(Bot& maker) {
  // The oldest, and any that the price has run over.
  for (auto quote = maker.quotes.begin(); quote != maker.quotes.end();) {
    const auto [side, price] = quote->second;
    const bool stale = side == Side::buy ? price.value >= fair_price_ : price.value <= fair_price_;
    if (!stale && maker.quotes.size() < quotes_per_maker) {
      ++quote;
      continue;
    }
    figures_.messages += connection_.submit(maker.session->id(), Message::cancel(quote->first)) ? 1U : 0U;
    quote = maker.quotes.erase(quote);
  }
  const Side side = random_.percent(50) ? Side::buy : Side::sell;
  const u32 distance = 1 + random_.below(random_.between(4, 30));
  const u32 price = side == Side::buy ? fair_price_ - distance : fair_price_ + distance;
  place(maker, OrderFlags::of(side, TimeInForce::gtc, true), price, random_.between(50, 400 * distance));
  maker.quotes[maker.last_id] = {side, {price}};
}

void Bots::take(Bot& taker) {
  const Side side = random_.percent(50) ? Side::buy : Side::sell;
  place(taker, OrderFlags::of(side, TimeInForce::ioc),
        side == Side::buy ? fair_price_ + 10 : fair_price_ - 10, random_.between(1, 2000));
}

void Bots::place(Bot& bot, OrderFlags flags, u32 price, u32 lots) {
  ++bot.last_id.value;
  if (!connection_.submit(bot.session->id(), Message::new_order(book_, bot.last_id, flags, {price}, {lots})))
    return;
  bot.unfinal[bot.last_id] = {.at = clock_now()};
  ++figures_.messages;
}

void Bots::Bot::on_executed(RecordSeq /*number*/, const Record& record) {
  const auto sent = unfinal.find(record.id);
  if (sent != unfinal.end() && !std::exchange(sent->second.answered, true))
    figures.executed.add(clock_now() - sent->second.at);
}

void Bots::Bot::on_final(RecordSeq /*number*/, const Record& record) {
  if (const auto sent = unfinal.extract(record.id)) figures.final.add(clock_now() - sent.mapped().at);
  if (record.kind == RecordKind::fill && record.cause() == Cause::taker) ++figures.trades;
}

}  // namespace sunbook
