// What passes between a client and a venue.
#include "client/session.hpp"
#include "sequencer/sequencer.hpp"
#include "targets.hpp"
#include "world.hpp"

namespace sunbook::test {
namespace {

constexpr u8 authentic = 1;  // gets the right tag or signature, so that a mutation reaches the code behind it
constexpr u8 in_turn = 2;    // gets the right packet number or nonce
constexpr u8 late = 4;
constexpr u8 with_an_order = 8;

void retag(Bytes& datagram, size_t tagged, const TagKey& key) {
  encode_at(&datagram[tagged], siphash(key, ByteView(datagram).first(tagged)));
}

const SessionKeys& keys_for(ByteView datagram) {
  return world().keys[load<SessionId>(datagram.data()).value % world().keys.size()];
}

class Clients final : public DatagramSink {
 public:
  void send(std::span<const Datagram> datagrams) override {
    for (const Datagram& datagram : datagrams) {
      invariant(datagram.bytes.size() <= max_datagram);
      invariant(Response::open(datagram.bytes, keys_for(datagram.bytes).response).has_value());
    }
  }
};

class LoggedEntries final : public PeerSender {
 public:
  void send(NodeId to, const PeerMessage& message) override {
    if (const auto* frame = std::get_if<Frame>(&message); frame != nullptr && to == NodeId{1})
      entries.insert(entries.end(), frame->bytes.begin(), frame->bytes.end());
  }
  void flush() override {}

  Bytes entries;
};

void mend_request(Part& part, const EngineState& state) {
  if (part.bytes.size() < request_size(0)) return;
  if (part.has(in_turn)) {
    auto header = load<RequestHeader>(part.bytes.data());
    header.number = state.session(header.session).next_packet;
    header.count = static_cast<u8>((part.bytes.size() - request_size(0)) / sizeof(Message));
    part.bytes.resize(request_size(header.count));
    encode_at(part.bytes.data(), header);
  }
  if (part.has(authentic))
    retag(part.bytes, part.bytes.size() - 2 * sizeof(Tag), keys_for(part.bytes).request);
}

bool fuzz_packets(ByteView input) {
  const Replica& start = world().replica;
  static const Membership membership = member(world().venue, {0});
  Clients clients;
  LoggedEntries log;
  // An input of odd size runs on two lanes, and so has packets at the wrong port.
  const std::vector<DatagramSink*> lanes(1 + input.size() % 2, &clients);
  Sequencer sequencer(membership,
                      {.tip = start.tip(),
                       .state = start.of(first_group).state(),
                       .directory = start.directory(),
                       .history = start.of(first_group).history()},
                      {.engine = {.lanes = {.count = static_cast<u32>(lanes.size())}}, .prefault = false},
                      {.clients = lanes, .peers = log});
  sequencer.lead();
  for (Part& part : split_parts(input)) {
    mend_request(part, sequencer.state());
    const Bytes before = rows_of(sequencer.state());
    const u64 logged = sequencer.counters().packets;
    const Datagram datagram{
        .bytes = part.bytes, .peer = Address::loopback(1), .waited = seconds(part.has(late) ? 1 : 0)};
    sequencer.receive({&datagram, 1}, fuzz_time);
    if (sequencer.counters().packets == logged) {
      invariant(rows_of(sequencer.state()) == before);
    } else {
      const Request request = Request::parse(part.bytes).value();
      invariant(request.tag() == siphash(keys_for(part.bytes).request, request.tagged()) && !part.has(late));
      check_money(sequencer.state());
    }
  }
  sequencer.tick(fuzz_time);
  Fork replay;
  for (ByteView rest = log.entries; !rest.empty();) replay.engine.apply(take_entry(rest).value());
  invariant(rows_of(replay.engine.state()) == rows_of(sequencer.state()));
  return sequencer.counters().packets > 0;
}

std::vector<Bytes> packet_seeds() {
  const Bytes poll = make_request({.session = {1}, .number = {7}}, std::array{Message::poll({1}, {1})},
                                  world().keys[1].request);
  std::vector<Bytes> seeds;
  for (const u8 mode : std::array<u8, 3>{0, authentic, authentic | in_turn}) {
    std::vector<Part> parts{{mode, poll}};
    for (const Bytes& request : world().requests) parts.push_back({mode, request});
    parts.push_back(parts.back());
    seeds.push_back(join_parts(parts));
  }
  return seeds;
}

// Holds a session to the promises of the Listener interface.
class Application final : public Listener, public DatagramSink {
 public:
  void on_executed(RecordSeq number, const Record& record) override {
    ++calls;
    invariant(number == next_final_ + executed_.size());
    executed_.push_back(record);
  }

  void on_final(RecordSeq number, const Record& record) override {
    ++calls;
    invariant(number == next_final_ && !executed_.empty() && executed_.front() == record);
    executed_.pop_front();
    ++next_final_;
  }

  void on_voided(RecordSeq first) override {
    ++calls;
    invariant(first - next_final_ < executed_.size());
    executed_.resize(first - next_final_);
  }

  void on_lost(RecordSeq first, RecordSeq next) override {
    ++calls;
    invariant(first == next_final_ && next > first);
    executed_.clear();
    next_final_ = next;
  }

  void send(std::span<const Datagram> datagrams) override {
    for (const Datagram& datagram : datagrams) invariant(Request::parse(datagram.bytes).has_value());
  }

  u64 calls = 0;

 private:
  RecordSeq next_final_{1};
  std::deque<Record> executed_;
};

bool fuzz_responses(ByteView input) {
  const SessionKeys& keys = world().keys[1];
  Application application;
  Outbox outbox(application);
  const Endpoint sequencer{.exchange_key = world().venue.node({0}).exchange_key};
  Session session(
      {.id = {1}, .secret = session_secret({1}), .endpoints = {sequencer}, .first_record = RecordSeq{1}},
      outbox, application);
  Time now = fuzz_time;
  session.tick(now);
  for (Part& part : split_parts(input)) {
    if (part.has(authentic) && part.bytes.size() >= sizeof(Tag))
      retag(part.bytes, part.bytes.size() - sizeof(Tag), keys.response);
    const auto progress = [&] { return std::tuple(application.calls, session.attached(), session.ended()); };
    const auto before = progress();
    session.receive(part.bytes, now);
    invariant(Response::open(part.bytes, keys.response).has_value() || progress() == before);
    if (part.has(with_an_order)) session.submit(Message::cancel({1}));
    if (part.has(late)) now = now + millis(300);
    session.tick(now);
    outbox.flush();
  }
  return application.calls > 0;
}

std::vector<Bytes> response_seeds() {
  const auto response = [](ResponseKind kind, u32 tenure, u64 record, u64 packet, u8 count = 0) {
    Bytes bytes = encode(ResponseHeader{.session = {1},
                                        .kind = kind,
                                        .count = count,
                                        .tenure = {tenure},
                                        .poll = static_cast<u32>(fuzz_time.value),
                                        .record = {record},
                                        .packet = {packet}});
    for (u32 i = 0; i < count; ++i) append(bytes, Record{.id = {i}, .qty = {tenure}});
    append(bytes, siphash(world().keys[1].response, bytes));
    return Part{authentic | with_an_order, bytes};
  };
  using enum ResponseKind;
  // The session moves at once, and the old epoch's last answers come late.
  Part moved = response(notice, 1, 0, 2);
  moved.bytes.resize(sizeof(ResponseHeader));
  append(moved.bytes, Notice{.epoch = {1}, .at = fuzz_time, .firm = 1, .endpoints = {{.node = {1}}}});
  auto header = load<ResponseHeader>(moved.bytes.data());
  header.count = static_cast<u8>((moved.bytes.size() - sizeof header) / sizeof(Record) + 1);
  moved.bytes.resize(sizeof header + header.count * sizeof(Record) + sizeof(Tag));
  encode_at(moved.bytes.data(), header);
  return {
      join_parts({response(final_mark, 1, 1, 1), response(status, 1, 1, 1), moved,
                  response(records, 1, 1, 2, 3), response(final_mark, 1, 4, 2)}),
      join_parts({response(final_mark, 1, 1, 1), response(status, 1, 1, 1), response(records, 1, 1, 2, 3),
                  response(final_mark, 1, 2, 2), response(busy, 1, 0, 2), response(records, 2, 2, 2, 2),
                  response(status, 2, 4, 2), response(wrong_number, 2, 0, 2), response(history_gone, 2, 9, 3),
                  response(records, 2, 9, 3, 1), response(final_mark, 2, 10, 3), response(closed, 2, 0, 3)})};
}

void mend_transaction(const Part& part, Transaction& transaction, const EngineState& state) {
  TransactionBody& body = transaction.body;
  if (part.has(in_turn)) {
    body.nonce =
        1 + (state.has_account(body.signer) ? state.account(body.signer).row.nonce : state.group.admin_nonce);
  }
  if (part.has(authentic)) transaction.signature = world().venue.sign(key_of(body.signer), body);
}

bool fuzz_transactions(ByteView input) {
  Fork fork;
  EngineState& state = fork.engine.state();
  StateRoot root;
  fold_changes(state, root);
  bool applied = false;
  for (const Part& part : split_parts(input)) {
    auto transaction = decode<Transaction>(part.bytes);
    if (!transaction) continue;
    invariant(encode(*transaction) == part.bytes);
    mend_transaction(part, *transaction, state);
    const Bytes before = rows_of(state);
    if (fork.engine.apply(fuzz_time, *transaction)) {
      applied = true;
      invariant(world().venue.verify(key_of(transaction->body.signer).public_key, transaction->body,
                                     transaction->signature));
      invariant(!fork.engine.apply(fuzz_time, *transaction));  // its nonce is used up
      check_money(state);
    } else {
      invariant(rows_of(state) == before);
    }
  }
  check_state(state, root);
  return applied;
}

std::vector<Bytes> transaction_seeds() {
  std::vector<Bytes> seeds;
  std::vector<Part> raw;
  for (const Transaction& transaction : world().transactions) {
    seeds.push_back(join_parts({{authentic | in_turn, encode(transaction)}}));
    raw.push_back({0, encode(transaction)});
  }
  seeds.push_back(join_parts(raw));
  for (Part& part : raw) part.mode = authentic | in_turn;
  seeds.push_back(join_parts(raw));
  return seeds;
}

}  // namespace

const FuzzTarget packet_target{"packet", fuzz_packets, packet_seeds};
const FuzzTarget response_target{"response", fuzz_responses, response_seeds};
const FuzzTarget transaction_target{"transaction", fuzz_transactions, transaction_seeds};

}  // namespace sunbook::test
