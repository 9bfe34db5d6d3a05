#include "traffic.hpp"

namespace sunbook::test {

Traffic::Traffic(Twins& twins, const Profile& profile, u64 seed, Reach& reach)
    : twins_(twins), profile_(profile), random_(seed), reach_(reach) {
  for (u32 account = 1; account <= profile_.accounts; ++account) twins_.admit({account});
  while (assets_ < 3) create_asset();
  while (books_.size() < profile_.books) create_book();
  for (u32 account = 1; account <= profile_.accounts; ++account) {
    for (u16 asset = 1; asset <= 3; ++asset) act(admin, Credit{{account}, {asset}, any_amount()});
    open_session({account});
  }
}

void Traffic::step() {
  twins_.wait({random_.below(one_of({micros(1), millis(1), millis(50)}).value)});
  if (mistake()) {
    log_garbage();
  } else if (sessions_.size() < 2 && random_.percent(50)) {
    open_session(any_account());
  } else if (random_.percent(profile_.controls)) {
    random_.percent(profile_.windows) ? log_window() : log_control();
  } else {
    observe(twins_.apply(EntryKind::packet, any_packet()));
  }
}

Applied Traffic::observe(Applied applied) {
  if (applied.outcome) reach_.outcomes.insert(applied.outcome->reason);
  reach_.most_events = std::max(reach_.most_events, applied.events.size());
  for (const Event& event : applied.events) follow(event);
  return applied;
}

void Traffic::follow(const Event& event) {
  const Record& record = event.record;
  reach_.kinds.insert(record.kind);
  if (record.kind == RecordKind::reject) reach_.rejects.insert(record.reason());
  if (record.kind == RecordKind::fill) reach_.fills.insert(record.cause());
  if (record.kind == RecordKind::out) reach_.outs.insert(record.cause());
  if (record.kind == RecordKind::closed) sessions_.erase(event.session);
  if (record.kind == RecordKind::uncross) {
    reach_.largest_auction = std::max(reach_.largest_auction, record.number());
    books_.at(record.book.value - 1U).collecting = false;
  }
  if (record.kind > RecordKind::out) return;

  // Near enough: a replaced order that trades may be forgotten early, or kept too long.
  const auto order = std::ranges::find_if(
      orders_, [&](const LiveOrder& live) { return live.session == event.session && live.id == record.id; });
  if (record.kind == RecordKind::ack) {
    const Side side = record.price <= view_of(record.book).centre ? Side::buy : Side::sell;
    LiveOrder& live = order == orders_.end() ? orders_.emplace_back() : *order;
    live = {event.session, record.id, record.book, side, record.price, record.qty};
  } else if (order != orders_.end()) {
    order->open -= std::min(order->open, record.qty);
    if (order->open.zero()) orders_.erase(order);
  }
}

Reason Traffic::act(AccountId signer, const Action& action) {
  if (mistake()) signer = any_account();
  const auto outcome = observe(twins_.log(twins_.sign(signer, action))).outcome;
  if (!outcome) return Reason::bad_envelope;
  if (outcome->reason != Reason::ok) return outcome->reason;
  if (std::holds_alternative<CreateAsset>(action)) ++assets_;
  if (std::holds_alternative<CreateBook>(action)) books_.push_back({.centre = any_centre()});
  if (std::holds_alternative<OpenSession>(action)) {
    sessions_[{outcome->created}] = signer;
    reach_.reused_slot |= outcome->created > profile_.limits.sessions;
  }
  return Reason::ok;
}

void Traffic::log_control() {
  const bool purge = random_.percent(profile_.purges);
  const SessionId session = any_session();
  const AccountId account = sessions_.contains(session) && !mistake() ? sessions_[session] : any_account();
  switch (random_.below(20)) {
    case 0:
    case 1: open_session(any_account()); break;
    case 2:
      if (purge) act(account, CloseSession{random_.percent(25) ? SessionId{} : session});
      break;
    case 3:
      if (purge) observe(twins_.log(Disconnect{session}));
      break;
    case 4:
      if (purge) act(admin, Freeze{account});
      if (random_.percent(70)) act(admin, Unfreeze{account});
      break;
    case 5: act(admin, Unfreeze{any_account()}); break;
    case 6: act(admin, Credit{any_account(), any_asset(), any_amount()}); break;
    case 7: act(admin, Debit{any_account(), any_asset(), any_amount()}); break;
    case 8: act(admin, LimitBook{any_book(), any_limits()}); break;
    case 9: create_asset(); break;
    case 10: create_book(); break;
    case 11:
      if (purge && random_.percent(50)) twins_.wait(seconds(random_.below(200'000)));
      observe(twins_.log(DateRoll{date_of(twins_.now()) + random_.below(3) - 1}));
      break;
    case 12:
      twins_.admit({random_.below(profile_.limits.accounts + 2)});
      twins_.log(Gate{static_cast<u8>(random_.below(3))});
      break;
    default: move_auction_on();
  }
}

// Usually the next step from trading to a halt to an auction and back, and sometimes any of them.
void Traffic::move_auction_on() {
  const BookId book = any_book();
  const BookView view = view_of(book);
  const u32 next = view.halted ? 1 : (view.collecting ? 2 : 0);
  const u32 move = random_.percent(20) ? random_.below(3) : next;
  if (move == 2) {
    observe(twins_.log(Uncross{book}));
    return;
  }
  if (move == 0 && random_.percent(60)) act(admin, HaltBook{book});
  if (move == 1 || random_.percent(60)) {
    const u32 collect_ms = mistake() ? 86'400'001 : one_of({0U, 1U, 100U});
    act(admin, ResumeBook{book, collect_ms, random_.percent(30) ? Ticks{} : view.centre});
  }
  review_books();
}

// As a handoff logs it, but for mistakes.
void Traffic::log_window() {
  if (random_.percent(10)) observe(twins_.log(DateRoll{date_of(twins_.now()) + 1}));
  if (!mistake()) observe(twins_.log(WindowStep::collect));
  review_books();
  const auto collecting = [&] { return std::ranges::count(books_, true, &BookView::collecting); };
  const auto at_first = collecting();
  EntryKind kind = EntryKind::queued;
  for (u32 packets = random_.below(12); packets > 0; --packets) {
    if (random_.percent(8)) {
      observe(twins_.log(WindowStep::halt));
      kind = EntryKind::halted;
    }
    for (const Event& event : observe(twins_.apply(kind, any_packet())).events) {
      if (event.record.kind == RecordKind::reject) reach_.window_rejects.insert(event.record.reason());
      reach_.window_with_halted_book |= kind == EntryKind::queued &&
                                        event.record.kind == RecordKind::reject &&
                                        event.record.reason() == Reason::book_halted;
    }
  }
  review_books();
  reach_.window_without_reference |= collecting() > at_first;
  observe(twins_.log(WindowStep::open));
  for (u16 id = 1; std::cmp_less_equal(id, books_.size()); ++id) {
    if (!mistake()) observe(twins_.log(Uncross{{id}}));
  }
}

void Traffic::review_books() {
  for (const BookRow& row : only<BookRow>(twins_.rows())) {
    BookView& known = books_.at(row.id.value - 1U);
    known.halted = row.halted != 0;
    known.collecting = !row.reference.zero();
    if (known.collecting) known.centre = row.reference;
  }
}

void Traffic::open_session(AccountId account) {
  OpenSession open{.key = mistake() ? PublicKey{} : session_key, .disconnect_ms = one_of({0U, 3000U})};
  if (random_.percent(profile_.slow)) open.messages_per_second = one_of({1U, 7U, 30U});
  if (mistake()) open.messages_per_second = profile_.limits.messages_per_second + random_.below(2);
  act(mistake() ? admin : account, open);
}

void Traffic::create_asset() {
  const char letter = static_cast<char>('A' + random_.below(8));
  CreateAsset create{.symbol = {{letter}}, .decimals = mistake() ? u8{31} : one_of<u8>({0, 8, 30})};
  if (mistake()) create.symbol.chars.at(random_.below(3)) = one_of({'/', '\n', '\0', 'x'});
  act(admin, create);
}

void Traffic::create_book() { act(admin, CreateBook{any_spec()}); }

Bytes Traffic::any_packet() {
  const SessionId session = any_session();
  std::vector<Message> messages(random_.between(1, one_of({1U, 3U, 10U})));
  for (Message& message : messages) message = any_message(session);
  return twins_.packet(session, messages);
}

// A sound entry with one thing wrong, or noise.
void Traffic::log_garbage() {
  Transaction transaction = twins_.sign(admin, Credit{any_account(), any_asset(), any_amount()});
  TransactionBody& body = transaction.body;
  switch (random_.below(10)) {
    case 0: body.nonce += one_of({u64{1}, ~u64{0}}); break;
    case 1: body.version = 2; break;
    case 2: body.group = one_of({GroupId{1}, whole_venue}); break;
    case 3: body.action = CreateAccount{.name = *Name::from("stray")}; break;
    case 4: body.signer = any_account(); break;
    case 5: body.action = one_of<Action>({ConfigureEpoch{.epoch = {1}}, EnrolNode{}}); break;
    default: break;
  }
  transaction.signature = twins_.venue().sign(twins_.key(admin), body);

  EntryKind kind = one_of({EntryKind::packet, EntryKind::queued, EntryKind::control, EntryKind::control});
  Bytes bytes = kind != EntryKind::control ? any_packet() : encode(Control{transaction});
  const auto any_byte = [&] { return static_cast<u8>(random_.next()); };
  switch (random_.below(6)) {
    case 0: bytes.resize(random_.below(bytes.size() + 20)); break;
    case 1: bytes.at(random_.below(bytes.size())) = any_byte(); break;
    case 2: bytes.at(random_.below(sizeof(RequestHeader))) ^= 1U; break;
    case 3: kind = static_cast<EntryKind>(random_.below(6)); break;
    case 4: std::ranges::generate(bytes, any_byte); break;
    default: break;
  }
  observe(twins_.apply(kind, bytes));
}

}  // namespace sunbook::test
