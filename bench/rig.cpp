#include "rig.hpp"

#include <ranges>
#include "runtime/clock.hpp"
#include "script/sandbox.hpp"

namespace sunbook::bench {
namespace {

constexpr Secret admin_secret{1};
constexpr Secret sequencer_secret{2};
constexpr Secret voter_secret{3};
constexpr size_t messages_per_acknowledgement = 256;

Genesis genesis_for(u32 orders, u32 sessions) {
  Genesis genesis = Sandbox::genesis(orders, std::bit_ceil(sessions + 2));
  genesis.admin_key = ed25519().key_from(admin_secret).public_key;
  genesis.nodes = {NodeKeys::from(sequencer_secret).identity({}, Role::sequencer),
                   NodeKeys::from(voter_secret).identity({}, Role::voter)};
  return genesis;
}

class Discard final : public EventSink {
 public:
  void consume(std::span<const Event> /*events*/, bool /*more*/) override {}
};

}  // namespace

void Rig::Clients::send(std::span<const Datagram> datagrams) {
  for (const Datagram& datagram : datagrams) {
    const auto header = load<ResponseHeader>(datagram.bytes.data());
    if (header.kind != ResponseKind::records) continue;
    if (first_sent == never) first_sent = clock_now();
    const u8 count = header.count;
    records += count;
    const ByteView body = datagram.bytes.subspan(sizeof(ResponseHeader), count * sizeof(Record));
    if (keep != nullptr) keep->append_range(body);
    if (by_session != nullptr) (*by_session)[header.session].append_range(body);
  }
}

void Rig::Peers::send(NodeId to, const PeerMessage& message) {
  if (const auto* head = std::get_if<SignedHeader>(&message)) last_block = *head;
  if (const auto* frame = std::get_if<Frame>(&message); frame != nullptr && log != nullptr && to == self_)
    log->append_range(frame->bytes);
  if (on && to != self_) link_.send(to, message);
}

Rig::Rig(u32 orders, u32 sessions, u64 seed, u32 lanes, Team& team)
    : venue_(genesis_for(orders, sessions)),
      membership_{.venue = venue_, .keys = NodeKeys::from(sequencer_secret), .addresses = {{}, {}}},
      clients_(lanes),
      peers_(membership_),
      traders_(2) {
  Discard discard;
  Engine start(venue_, {}, discard);
  Sandbox sandbox(start, {.lot_size = {10'000},
                          .tick_value = 10,
                          .maker_fee_ppm = 100,
                          .taker_fee_ppm = 400,
                          .limits = {.collar_ppm = ~u32{0}}});
  for (u32 i = 0; i < sessions; ++i) {
    const Secret secret = hash({encode(i)});
    const PublicKey key = exchange_public_key(secret);
    sandbox.add_trader(key, Duration{1});
    const Secret shared = shared_secret(secret, venue_.genesis().nodes[0].exchange_key).value();
    traders_.push_back({.key = derive_session_keys(shared, key, {}, {}).request});
  }
  Tip tip{.groups = {{.term = {.tenure = {1}}}}};
  // There are no voters, so the stake's upkeep, which copies it a few times an hour, is left out.
  tip.plan.electorate = std::make_shared<stake::Electorate>(stake::Electorate{.due = never});
  const History history(venue_.limits());
  const Directory directory(venue_);
  const Sequencer::Options options{
      .timing = {.gate = seconds(600)},
      .engine = {.expected_orders = orders, .hash_seed = seed, .lanes = {.count = lanes}}};
  for (Clients& clients : clients_) sinks_.push_back(&clients);
  sequencer_ = std::make_unique<Sequencer>(
      membership_,
      Sequencer::Start{.tip = tip, .state = start.state(), .directory = directory, .history = history},
      options, Sequencer::Ports{.clients = sinks_, .peers = peers_, .team = team});
  sequencer_->lead();
  finality_.decision.block.ranges.emplace_back();
}

Wire Rig::prepare(const Flow& flow) {
  Wire wire;
  wire.bytes.reserve((flow.packets.size() + flow.messages.size() / 100 + traders_.size()) * request_size(0) +
                     (flow.messages.size() * 101 / 100 + traders_.size()) * sizeof(Message));
  const auto add = [&](SessionId session, std::span<const Message> messages) {
    Trader& trader = traders_[session.value];
    const size_t start = wire.bytes.size();
    invariant(start + request_size(messages.size()) <= wire.bytes.capacity());
    wire.bytes.append_range(make_request({.session = session, .number = trader.next}, messages, trader.key));
    wire.datagrams.push_back({.bytes = ByteView(wire.bytes).subspan(start),
                              .peer = Address::loopback(1),
                              .lane = sequencer_->state().lanes.lane_of({session.value})});
    ++trader.next;
  };
  for (const Flow::Packet& packet : flow.packets) {
    const SessionId session{packet.session.value + 1};  // number 1 is the fee account's
    add(session, flow.of(packet));
    Trader& trader = traders_[session.value];
    trader.unacknowledged += packet.count;
    if (trader.unacknowledged >= messages_per_acknowledgement) {
      // One round behind, as a client is that waits for its records to be final.
      add(session, std::array{Message::heartbeat({std::exchange(trader.seen, packet.seen)})});
      trader.unacknowledged = 0;
    }
  }
  return wire;
}

void Rig::sort_into_reads(Wire& wire, size_t packets_a_read) {
  for (const auto read : wire.datagrams | std::views::chunk(packets_a_read))
    std::ranges::stable_sort(read, {}, &Datagram::lane);
}

void Rig::play(const Flow& flow) {
  Wire wire = prepare(flow);
  const size_t size = receive_batch * clients_.size();
  sort_into_reads(wire, size);
  for (const auto read : wire.datagrams | std::views::chunk(size)) {
    const Time now = clock_now();
    sequencer_->receive(read, now);
    tick(now);
  }
}

void Rig::submit(const Action& action) {
  const u64 nonce = sequencer_->state().group.admin_nonce + 1;
  sequencer_->submit(make_transaction(venue_, ed25519().key_from(admin_secret), admin, nonce, action),
                     clock_now());
}

void Rig::tick(Time now) {
  sequencer_->tick(now);
  SignedHeader& final_block = finality_.decision.block.ranges.front().last;
  if (std::exchange(final_block, peers_.last_block).header.height != peers_.last_block.header.height)
    sequencer_->follow(finality_);
}

}  // namespace sunbook::bench
