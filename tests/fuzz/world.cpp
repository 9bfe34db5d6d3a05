#include "world.hpp"

namespace sunbook::test {
namespace {

constexpr Limits small_limits{.orders = 16,
                              .orders_per_account = 12,
                              .accounts = 4,
                              .sessions = 4,
                              .sessions_per_account = 2,
                              .assets = 3,
                              .books = 2,
                              .history_records = 1024};
constexpr BookId book{1};

Message order(u32 id, Side side, u32 price, u32 qty, TimeInForce tif = {}) {
  return Message::new_order(book, {id}, OrderFlags::of(side, tif), {price}, {qty});
}

// Gives what it writes the next nonce, packet number and stamp.
class Author {
 public:
  explicit Author(const World& world) : world_(world) {}

  Transaction sign(AccountId signer, const Action& action) {
    Transaction transaction =
        make_transaction(world_.venue, key_of(signer), signer, ++nonces_[signer.value], action);
    control(transaction);
    return transaction;
  }

  Bytes send(u32 session, const std::vector<Message>& messages) {
    Bytes request = make_request({.session = {session}, .number = ++packets_[session]}, messages,
                                 world_.keys[session].request);
    add(EntryKind::packet, request);
    return request;
  }

  void control(const Control& control) { add(EntryKind::control, encode(control)); }

  Bytes entries;

 private:
  void add(EntryKind kind, ByteView payload) {
    add_entry(entries, {.stamp = stamp_ = stamp_ + millis(1), .kind = kind, .payload = payload});
  }

  const World& world_;
  std::array<u64, 3> nonces_{};
  std::array<PacketSeq, 3> packets_{};
  Time stamp_ = start_time;
};

Transaction create_account(const Venue& venue, u32 id) {
  return make_transaction(
      venue, key_of(admin), admin, id,
      CreateAccount{.name = *Name::from(std::to_string(id)), .owner = key_of({id}).public_key});
}

void open_the_market(World& world, Author& author) {
  author.control(DateRoll{date_of(start_time)});
  author.sign(admin, CreateAsset{*Symbol::from("BASE")});
  author.sign(admin, CreateAsset{*Symbol::from("QUOTE")});
  for (u32 id = 1; id <= 2; ++id) {
    author.control(AdmitAccount{.account = {id}, .owner = key_of({id}).public_key});
    for (u16 asset = 1; asset <= 2; ++asset) author.sign(admin, Credit{{id}, {asset}, {1'000'000}});
    const Secret secret = session_secret({id});
    const PublicKey key = exchange_public_key(secret);
    author.sign({id}, OpenSession{.key = key});
    world.keys[id] =
        derive_session_keys(*shared_secret(secret, world.venue.genesis().nodes[0].exchange_key), key, {}, {});
  }
  author.sign(admin, CreateBook{{.base = {1},
                                 .quote = {2},
                                 .tick_value = 3,
                                 .maker_fee_ppm = 1000,
                                 .taker_fee_ppm = 2500,
                                 .fee_account = {1}}});
  author.send(1, {order(1, Side::sell, 101, 10), order(2, Side::sell, 103, 10, TimeInForce::day)});
  author.send(2, {order(1, Side::buy, 99, 10), order(2, Side::buy, 101, 3)});
}

void write_next_steps(World& world, Author& author) {
  world.requests = {
      author.send(2, {order(3, Side::buy, 103, 9, TimeInForce::ioc), Message::reduce({1}, {2})}),
      author.send(1, {Message::replace({2}, {99}, {12}), order(3, Side::buy, 90, 1), Message::cancel({3})}),
      author.send(2, {order(4, Side::buy, 99, 1, TimeInForce::fok), Message::heartbeat({2}),
                      order(5, Side::buy, 80, 4)}),
      author.send(1, {Message::cancel_all(), order(6, Side::sell, 120, 5, TimeInForce::day)})};
  world.transactions = {author.sign(admin, HaltBook{book}),
                        author.sign(admin, LimitBook{book, {.max_qty = {500}}}),
                        author.sign(admin, ResumeBook{.book = book}),
                        author.sign(admin, CreateAsset{*Symbol::from("THIRD")}),
                        author.sign(admin, CreateBook{{.base = {3}, .quote = {2}, .fee_account = {2}}}),
                        author.sign(admin, Credit{{1}, {3}, {70}}),
                        author.sign(admin, Debit{{2}, {2}, {50}}),
                        author.sign({1}, OpenSession{.key = exchange_public_key(Secret{9})})};
  author.send(2, {order(7, Side::buy, 125, 2, TimeInForce::auction)});
  author.control(Uncross{book});
  author.control(Disconnect{{2}});
  world.transactions.push_back(author.sign(admin, Freeze{{2}}));
  world.transactions.push_back(author.sign(admin, Unfreeze{{2}}));
  world.transactions.push_back(author.sign({1}, CloseSession{{1}}));
  world.entries = author.entries;
}

}  // namespace

World::World() : venue(small_venue(small_limits)), replica(venue, {}) {
  const Tip& tip = replica.tip();
  replica.apply(commit_after(venue, tip, {},
                             {.transactions = {create_account(venue, 1), create_account(venue, 2)},
                              .failovers = {Failover{.group = first_group, .tenure = {1}}}}));
  Author author(*this);
  open_the_market(*this, author);
  replica.apply(
      commit_after(venue, tip, {block_after(tip.of(first_group), std::exchange(author.entries, {}))}));
  replica.apply(commit_after(venue, tip, {}, {.failovers = {Failover{.group = first_group, .tenure = {2}}}}));
  invariant(replica.of(first_group).state().order_count() == 3);
  snapshot = certified_snapshot(venue, replica);
  write_next_steps(*this, author);
  commit = commit_after(venue, tip, {block_after(tip.of(first_group), entries)},
                        {.transactions = {create_account(venue, 3)}});
}

const World& world() {
  static const World the_world;
  return the_world;
}

Fork::Fork(const EngineState& state) : engine(world().venue, {}, *this) {
  for_each_row(state, [&](const Row& row) { invariant(restore_row(engine.state(), row).has_value()); });
}

Bytes rows_of(const EngineState& state) {
  Bytes rows;
  for_each_row(state, [&](const Row& row) { append(rows, row); });
  return rows;
}

void check_money(const EngineState& state) {
  for (const AssetRow& asset : state.assets) {
    // Counted down, so that a balance which wrapped below zero cannot cancel out.
    Amount left = asset.supply;
    for (u32 account = 1; account <= state.account_count; ++account) {
      const Balance& balance = state.balance({account}, asset.id);
      for (const Amount amount : {balance.available, balance.reserved}) {
        invariant(amount <= left);
        left -= amount;
      }
    }
    invariant(left.zero());
  }
}

void check_state(EngineState& state, StateRoot& followed_root) {
  check_money(state);
  const Fork restarted(state);
  invariant(rows_of(restarted.engine.state()) == rows_of(state));
  RowSet rows;
  for_each_row(state, [&](const Row& row) { rows.add(row); });
  fold_changes(state, followed_root);
  invariant(followed_root.root() == rows.root());
}

}  // namespace sunbook::test
