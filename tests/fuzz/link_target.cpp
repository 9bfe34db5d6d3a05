// The datagrams between two nodes: hellos, tags, numbers and fragments.
#include "peer/peer_link.hpp"
#include "targets.hpp"
#include "world.hpp"

namespace sunbook::test {
namespace {

constexpr u8 retagged = 1;  // gets the right tag
constexpr u8 with_the_next = 2;

constexpr NodeId near{1};
constexpr NodeId far{2};

// A handshake keeps this to itself.
TagKey hello_key() {
  const Venue& venue = world().venue;
  const Secret shared = *shared_secret(keys_of(far).exchange, venue.genesis().nodes[near.value].exchange_key);
  const Bytes ends = encode(std::array<u64, 4>{far.value, 0, near.value, 0});
  return load<TagKey>(derive("sunbook v1 peer link", {venue.id(), shared, ends}).data());
}

class End final : private DatagramSink, private PeerLink::Handler {
 public:
  End(NodeId self, u8 process)
      : membership_(with_addresses(self)), link_(membership_, Secret{process}, {}, *this, drops_) {}

  void receive(const std::vector<Bytes>& batch) {
    std::vector<Datagram> datagrams;
    datagrams.reserve(batch.size());
    for (const Bytes& bytes : batch) datagrams.push_back({.bytes = bytes});
    link_.receive(datagrams, *this, now_);
    link_.tick(now_ = now_ + millis(30));
    link_.outlet().flush();
  }

  PeerLink& link() { return link_; }

  std::vector<Bytes> sent;  // to the other end
  u64 messages = 0;

 private:
  static Membership with_addresses(NodeId self) {
    Membership membership = member(world().venue, self);
    membership.addresses[(self == near ? far : near).value].peer = Address::loopback(1);
    return membership;
  }

  void send(std::span<const Datagram> datagrams) override {
    for (const Datagram& datagram : datagrams) {
      invariant(datagram.bytes.size() <= max_datagram);
      if (datagram.peer.known()) sent.emplace_back(std::from_range, datagram.bytes);
    }
  }

  void on_message(NodeId from, const PeerMessage& message, Time /*now*/) override {
    invariant(from == far || membership_.self == far);
    invariant(!std::holds_alternative<Fragment>(message) && encode(message).size() <= max_peer_message);
    ++messages;
  }
  void on_key(NodeId peer, const TagKey& /*key*/) override { invariant(peer == far || peer == near); }

  Membership membership_;
  Drops drops_;
  PeerLink link_;
  Time now_ = fuzz_time;
};

void retag(Bytes& datagram, const PeerLink& link) {
  static const TagKey for_hellos = hello_key();
  if (datagram.size() <= sizeof(Tag)) return;
  const auto& keys = link.handshake(far).keys();
  const bool hello = datagram.front() == std::to_underlying(Channel::hello);
  const size_t tagged = datagram.size() - sizeof(Tag);
  encode_at(&datagram[tagged],
            siphash(hello || !keys ? for_hellos : keys->from, ByteView(datagram).first(tagged)));
}

bool fuzz_link(ByteView input) {
  End end(near, 1);
  std::vector<Bytes> batch;
  for (Part& part : split_parts(input)) {
    if (part.has(retagged)) retag(part.bytes, end.link());
    batch.push_back(std::move(part.bytes));
    if (part.has(with_the_next)) continue;
    end.receive(batch);
    // Nothing is delivered twice, unless a hello has begun the numbering anew.
    const u64 delivered = end.messages;
    if (batch.size() == 1) end.receive(batch);
    invariant(end.messages == delivered);
    batch.clear();
  }
  return end.messages > 0;
}

// The far node starts, talks, starts again and talks again.
std::vector<Bytes> link_seeds() {
  const Bytes long_message(max_slice + 200, 7);
  End end(near, 1);
  std::vector<Part> parts;
  for (u8 process = 2; process <= 3; ++process) {
    End peer(far, process);
    const auto exchange = [&] {
      peer.receive(std::exchange(end.sent, {}));
      for (const Bytes& datagram : peer.sent) parts.push_back({0, datagram});
      end.receive(std::exchange(peer.sent, {}));
    };
    for (int round = 0; round < 4; ++round) exchange();
    PeerOutlet& outlet = peer.link().outlet();
    outlet.send(near, Status{.claim = Claim{}, .root = RootVote{}});
    outlet.send_quietly(near, Frame{.bytes = world().requests.front()});
    outlet.send(near, Fetch{.item = BlocksUpTo{}});
    outlet.send(near, world().commit.decision);
    outlet.send(near, Feed{.bytes = world().requests.front()});
    outlet.send(near, SignedReady{});
    outlet.send(near, Handoff{.record = {.seals = {{}}, .next = {.members = {{}}}}, .signatures = {{}}});
    outlet.send(near, Armed{});
    if (process == 2) outlet.send(near, ConsensusMessage{.bytes = long_message});
    exchange();
  }
  invariant(end.messages == 17);

  std::vector<Bytes> seeds{join_parts(parts)};
  for (Part& part : parts) part.mode = retagged;
  seeds.push_back(join_parts(parts));
  for (size_t i = parts.size() - 4; i + 1 < parts.size(); ++i) parts[i].mode |= with_the_next;
  seeds.push_back(join_parts(parts));
  return seeds;
}

}  // namespace

const FuzzTarget link_target{"link", fuzz_link, link_seeds};

}  // namespace sunbook::test
