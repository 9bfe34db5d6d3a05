// A whole node is played a tape of what its peers once sent it, in which the input replaces a stretch.
#include "consensus/simplex/messages.hpp"
#include "recording.hpp"
#include "sim/keys.hpp"
#include "targets.hpp"

namespace sunbook::test {
namespace {

constexpr u8 gets_signed = 1;  // by its sender, if that is one of the liars

// A quorum of liars could make anything final, so only one voter is among them.
constexpr NodeId lying_voter{3};
constexpr u32 longest_wait = 150'000'000;

// The input begins with this, and goes on with parts that each hold a wait and a datagram.
struct Splice {
  u8 tape{};
  u16 first{};
  u8 count{};
};

Bytes datagram_of(const PeerHeader& header, const PeerMessage& message) {
  Bytes datagram = encode(header);
  append(datagram, message);
  append(datagram, Tag{});
  return datagram;
}

std::optional<PeerMessage> message_in(ByteView datagram) {
  if (datagram.size() < peer_header_size + sizeof(Tag)) return std::nullopt;
  return decode<PeerMessage>(datagram.first(datagram.size() - sizeof(Tag)).subspan(peer_header_size));
}

void sign_again(Bytes& datagram) {
  const Venue& venue = *recording().venue;
  const auto header = Reader(datagram).read<PeerHeader>();
  auto message = message_in(datagram);
  if (!message || (header.from != lying_voter && !venue.can_sequence(header.from))) return;
  const SigningKey key = sim::keys_of(header.from).signing;
  Bytes vote_bytes;
  std::visit(Overloaded{
                 [&](SignedHeader& head) { head.signature = venue.sign(key, head.header); },
                 [&](SignedReport& one) { one.signature = venue.sign(key, one.report); },
                 [&](SignedReady& one) { one.signature = venue.sign(key, one.ready); },
                 [&](Handoff& handoff) {
                   for (auto& [voter, signature] : handoff.signatures)
                     signature = venue.sign(key, handoff.record);
                 },
                 [&](Status& status) {
                   if (auto& root = status.root) root->signature = venue.sign(key, root->id);
                 },
                 [&](Equivocation& evidence) {
                   for (SignedHeader* head : {&evidence.first, &evidence.second})
                     head->signature = venue.sign(sim::keys_of({0}).signing, head->header);
                 },
                 [&](ConsensusMessage& outer) {
                   auto inner = decode<simplex::Message>(outer.bytes);
                   auto* vote = inner ? std::get_if<simplex::SignedVote>(&*inner) : nullptr;
                   if (vote == nullptr) return;
                   vote->signature = venue.sign(key, vote->vote);
                   outer.bytes = vote_bytes = encode(*inner);
                 },
                 [](auto&) {},
             },
             *message);
  datagram = datagram_of(header, *message);
}

class Player {
 public:
  explicit Player(const NodeTape& tape)
      : ground_(0, tape.start),
        host_(ground_, sim::cheap_signatures(), tape.config, sim::keys_of(tape.config.self)) {
    ground_.network.weather.delay = {};
    start_repeatably(ground_, host_, tape.seed);
  }

  // Any peer's tag and number are made right, since the link has a target of its own.
  void play(Arrival arrival) {
    pass({std::min(arrival.wait, longest_wait)});
    Bytes& bytes = arrival.datagram;
    auto header = Reader(bytes).read<PeerHeader>();
    if (bytes.size() >= peer_header_size + sizeof(Tag) && header.channel != Channel::hello &&
        header.from.value < host_.config.nodes.size()) {
      header.number = ++number_;
      encode_at(bytes.data(), header);
      const size_t tagged = bytes.size() - sizeof(Tag);
      const PeerLink& link = host_.node->log().link();
      if (link.knows(header.from) && link.handshake(header.from).keys())
        encode_at(&bytes[tagged],
                  siphash(link.handshake(header.from).keys()->from, ByteView(bytes).first(tagged)));
    }
    ground_.network.send({.to = host_.config.listen.peer, .bytes = std::move(bytes)});
  }

  // Whatever it hears, the node runs on, and holds nothing final that the venue did not decide.
  void pass(Duration span) {
    ground_.scheduler.run_for(span);
    if (!host_.node) throw Failure(host_.failure);
    const auto decided = recording().decisions.find(tip().height);
    invariant(decided == recording().decisions.end() || decided->second == tip().decision);
  }

  [[nodiscard]] const Tip& tip() const { return host_.node->log().tip(); }

 private:
  sim::Ground ground_;
  sim::Host host_;
  u64 number_ = 0;
};

bool fuzz_node(ByteView input) {
  Reader reader(input);
  const auto splice = reader.read<Splice>();
  if (reader.rest().empty()) return false;
  const NodeTape& tape = recording().tapes[splice.tape % recording().tapes.size()];
  const std::span<const Arrival> arrivals = tape.arrivals;
  const size_t first = splice.first % arrivals.size();

  Player player(tape);
  for (const Arrival& arrival : arrivals.first(first)) player.play(arrival);
  for (const Part& part : split_parts(reader.rest())) {
    Reader fields(part.bytes);
    Arrival arrival{.wait = fields.read<u32>(), .datagram = Bytes(std::from_range, fields.rest())};
    if (part.has(gets_signed)) sign_again(arrival.datagram);
    player.play(std::move(arrival));
  }
  for (const Arrival& arrival : arrivals.subspan(std::min(first + splice.count, arrivals.size())))
    player.play(arrival);
  player.pass(millis(150));
  return player.tip().height > Height{};
}

Bytes seed_of(const Splice& splice, std::span<const Arrival> arrivals) {
  std::vector<Part> parts;
  for (const Arrival& arrival : arrivals) {
    parts.push_back({gets_signed, encode(arrival.wait)});
    parts.back().bytes.append_range(arrival.datagram);
  }
  Bytes seed = encode(splice);
  seed.append_range(join_parts(parts));
  return seed;
}

// What the recorded nodes had no cause to send.
std::vector<Arrival> rare_arrivals() {
  const SignedHeader head{.header = {.group = first_group, .tenure = {1}, .height = {9}}};
  SignedHeader other = head;
  other.header.size = 1;
  const Bytes need =
      encode(simplex::Message{simplex::Need{.view = 5, .block = recording().decisions.at({5})}});
  const Bytes recall = encode(simplex::Message{simplex::Recall{1}});
  const Bytes commit = encode(Commit{.decision = {.block = {.height = {2}}}});
  const Move move = Tip{}.schedule(*recording().venue).next_move(sim::start_time);
  std::vector<Arrival> arrivals;
  for (const PeerMessage& message : std::vector<PeerMessage>{
           Repair{.from = {.tenure = {1}, .block = {1}}, .until = {.tenure = {1}, .block = {30}}},
           Fetch{.request = 1, .item = CommitsFrom{{1}}, .slices = 2},
           Fetch{.request = 1, .item = CommitsFrom{{1}}, .offset = 100, .slices = 2},
           Fetch{.request = 2, .item = LatestSnapshot{{1}}, .slices = 2},
           Fetch{.request = 3, .item = BlocksUpTo{.first = {1}, .last = {3}}, .slices = 2},
           Status{.height = {90}, .first = {1}, .snapshot = {80}, .root = RootVote{.id = {.height = {2}}}},
           ConsensusMessage{.bytes = need}, ConsensusMessage{.bytes = recall}, Equivocation{head, other},
           Fetch{.request = 4, .item = WindowFrom{.epoch = {1}, .height = {1}}, .slices = 2},
           Status{.window =
                      WindowStatus{.epoch = {1}, .height = {2}, .claim = Claim{.epoch = {1}, .tenure = {1}}}},
           Feed{.first = {2}, .last = {2}, .size = static_cast<u32>(commit.size()), .bytes = commit},
           SignedReady{.node = lying_voter, .ready = {.move = move}},
           Handoff{.record = {.seals = {{}}}, .signatures = {{.voter = lying_voter}}}, Armed{{1}}}) {
    arrivals.push_back(
        {.wait = 1000, .datagram = datagram_of({.channel = Channel::control, .from = lying_voter}, message)});
  }
  return arrivals;
}

// A tape that no longer fitted its node would take no input far. The first sequencer's cannot fit to the end,
// since it lacks the clients' packets.
void check_fit(const NodeTape& tape) {
  Player player(tape);
  for (const Arrival& arrival : tape.arrivals) player.play(arrival);
  player.pass(millis(150));
  invariant(player.tip().height >= tape.reached || tape.config.identity.role == Role::sequencer);
}

// Every stretch of every tape, in pieces that are small enough for mutations to find their fields.
std::vector<Bytes> node_seeds() {
  std::vector<Bytes> seeds;
  for (size_t tape = 0; tape < recording().tapes.size(); ++tape) {
    check_fit(recording().tapes[tape]);
    const std::span<const Arrival> arrivals = recording().tapes[tape].arrivals;
    for (Splice splice{.tape = static_cast<u8>(tape)}; splice.first < static_cast<u16>(arrivals.size());
         splice.first += splice.count) {
      const auto rest = arrivals.subspan(splice.first);
      splice.count = 0;
      for (size_t size = 0; splice.count < rest.size() && size < 2500; ++splice.count)
        size += rest[splice.count].datagram.size();
      seeds.push_back(seed_of(splice, rest.first(splice.count)));
    }
    seeds.push_back(
        seed_of({.tape = static_cast<u8>(tape), .first = static_cast<u16>(arrivals.size() * 2 / 3)},
                rare_arrivals()));
  }
  return seeds;
}

}  // namespace

const FuzzTarget node_target{"node", fuzz_node, node_seeds};

}  // namespace sunbook::test
