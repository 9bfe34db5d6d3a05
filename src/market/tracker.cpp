#include "market/tracker.hpp"

#include "replica/replica.hpp"

namespace sunbook {

Tracker::Tracker(const Venue& venue, GroupId group, const Start& start, Sink sink)
    : venue_(venue),
      group_(group),
      sink_(std::move(sink)),
      height_(start.height),
      last_order_(start.last_order),
      last_trades_(start.last_trades),
      phases_since_us_(start.phases_since_us),
      busted_trades_(start.busted_trades) {
  for (const OrderInfo& order : start.open_orders) orders_[key_of(order.place)] = {.info = order};
}

u64 Tracker::utc_of(Time time) const { return (time - (tai_minus_utc + leap_)).value / micros(1).value; }

bool Tracker::begin(const Replica& replica) {
  const Tip& tip = replica.tip();
  if (tip.height < height_) return false;
  leap_ = tip.schedule(venue_).leap_at(tip.time());
  if (!std::exchange(resumed_, true) || tip.height > height_) resume(replica);
  return true;
}

void Tracker::resume(const Replica& replica) {
  state_ = &replica.of(group_).state();
  time_us_ = utc_of(replica.tip().time());
  stamp_ = replica.tip().time();
  chronicle_.is_start = true;
  chronicle_.follows_gap = replica.tip().height > height_;
  if (chronicle_.follows_gap) phases_since_us_.clear();
  accounts_told_ = 0;
  showcase_.clear();
  see_listings(true);
  resume_orders(*state_);
  if (state_->escrow) resume_holds();
  end(replica);
}

// Without a gap, every order that the engine has is known already, and is just as it was.
void Tracker::resume_orders(const EngineState& state) {
  auto known = std::exchange(orders_, {});
  const auto take = [&](const OrderRow& row) {
    const OrderPlace place{.session = row.session, .id = row.id};
    Live& order = orders_[key_of(place)];
    const auto earlier = known.find(key_of(place));
    const bool same = earlier != known.end() && earlier->second.info.book == row.book &&
                      earlier->second.info.flags == row.flags;
    const OrderInfo before = order.info = same ? known.extract(earlier).mapped().info
                                               : OrderInfo{.number = ++last_order_,
                                                           .account = state.session(row.session).account,
                                                           .place = place,
                                                           .book = row.book,
                                                           .flags = row.flags,
                                                           .created_us = time_us_};
    OrderInfo& info = order.info;
    info.price = row.price;
    info.open = row.open;
    info.total = row.open + row.filled;
    // The prices of fills in a gap are not known.
    info.turnover += u64{row.price.value} * (row.filled - std::min(row.filled, info.filled)).value;
    info.filled = row.filled;
    order.resting = true;
    if (info != before) tell(same ? OrderStep::amended : OrderStep::entered, order);
    showcase_.rested(info, utc_of(row.stamp) < phases_since_us_[row.book]);
  };
  for_each_row(state, [&](const Row& any) {
    if (const auto* order = std::get_if<OrderRow>(&any)) take(*order);
    if (const auto* balance = std::get_if<BalanceRow>(&any)) touch(balance->account, balance->asset);
    if (const auto* session = std::get_if<SessionRow>(&any); session != nullptr && session->open != 0)
      chronicle_.sessions.push_back(*session);
  });
  for (auto& [key, gone] : known) {
    gone.info.open = {};
    gone.info.updated_us = time_us_;
    chronicle_.executions.push_back({.step = OrderStep::ended, .order = gone.info});
  }
}

void Tracker::end(const Replica& replica) {
  const EngineState& state = replica.of(group_).state();
  std::vector<u64> touched(std::from_range, touched_);
  touched_ = {};
  std::ranges::sort(touched);
  for (const u64 key : touched) {
    const AccountId account{static_cast<u32>(key >> 16U)};
    const AssetId asset{static_cast<u16>(key)};
    const Balance& balance = state.balance(account, asset);
    chronicle_.balances.push_back(
        {.account = account, .asset = asset, .available = balance.available, .reserved = balance.reserved});
  }
  const auto accounts = replica.directory().accounts();
  chronicle_.accounts.assign_range(accounts.subspan(std::exchange(accounts_told_, accounts.size())));
  chronicle_.height = height_ = replica.tip().height;
  chronicle_.epoch = replica.tip().epoch;
  chronicle_.time_us = utc_of(replica.tip().of(group_).time);
  chronicle_.last_order = last_order_;
  sink_(std::exchange(chronicle_, {}));
}

void Tracker::touch(AccountId account, AssetId asset) {
  const auto key_for = [&](AssetId one) { return u64{account.value} << 16U | one.value; };
  touched_.insert(key_for(asset));
  if (state_->escrow) unsettled_[key_for(asset)] = unsettled_[key_for(chain::bond_asset)] = stamp_;
}

void Tracker::see(const Entry& entry, std::span<const Event> events, const std::optional<Outcome>& outcome,
                  const EngineState& state) {
  state_ = &state;
  events_ = events;
  stamp_ = entry.stamp;
  time_us_ = std::max(time_us_, utc_of(entry.stamp));
  if (entry.kind == EntryKind::control || entry.kind == EntryKind::directive)
    return see_control(entry, outcome);
  // A packet out of turn has no events, and any other has some for each message.
  if (events.empty()) return;
  const Request request = Request::parse(entry.payload).value();
  if (entry.kind != EntryKind::packet) {
    // A window's first order for an empty book starts its auction.
    for (size_t i = 0; i < request.count(); ++i) {
      if (const BookId book = request.message(i).book; state.has_book(book))
        showcase_.set_phase(book_row(state, book), time_us_);
    }
  }
  const size_t first_print = chronicle_.prints.size();
  for (size_t i = 0; i < request.count(); ++i) see_message(request.header().session, request.message(i));
  invariant(events_.empty());
  if (!state.escrow) return;
  note_holds(first_print);
  touch(state.session(request.header().session).account, chain::bond_asset);  // even a reject has its fee
}

void Tracker::see_control(const Entry& entry, const std::optional<Outcome>& outcome) {
  const bool busts =
      std::ranges::contains(events_, RecordKind::bust, [](const Event& one) { return one.record.kind; });
  while (!events_.empty()) take_record();
  if (entry.kind == EntryKind::directive) {
    end_holds(busts);
    touch_payees();
  }
  bool lists = false;
  const auto move_funds = [&](const auto& order, TransferCause cause) {
    chronicle_.transfers.push_back({.time_us = time_us_,
                                    .account = order.account,
                                    .asset = order.asset,
                                    .amount = order.amount,
                                    .cause = cause});
    touch(order.account, order.asset);
  };
  if (outcome && outcome->reason == Reason::ok) {
    const Action action = entry.kind == EntryKind::directive
                              ? std::get<Action>(decode<chain::Directive>(entry.payload).value())
                              : control_of<Transaction>(entry).value().body.action;
    if (const auto* credit = std::get_if<Credit>(&action)) move_funds(*credit, TransferCause::credit);
    if (const auto* debit = std::get_if<Debit>(&action)) move_funds(*debit, TransferCause::debit);
    lists = std::visit(
        []<class Kind>(const Kind&) {
          return std::is_same_v<Kind, CreateAsset> || std::is_same_v<Kind, CreateBook> ||
                 std::is_same_v<Kind, LimitBook>;
        },
        action);
  }
  see_listings(lists);
}

void Tracker::see_listings(bool changed) {
  if (changed) chronicle_.listings = {.assets = state_->assets};
  for (u16 id = 1; state_->has_book({id}); ++id) {
    const BookRow row = book_row(*state_, {id});
    showcase_.set_phase(row, time_us_);
    if (changed) chronicle_.listings->books.push_back(row);
  }
}

}  // namespace sunbook
