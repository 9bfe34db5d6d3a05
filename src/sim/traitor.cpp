#include "sim/traitor.hpp"

#include "sim/wire.hpp"

namespace sunbook::sim {
namespace {

// From some block on, it signs a second chain for some of the voters.
class EquivocatingSequencer final : public Traitor {
 public:
  using Traitor::Traitor;

 private:
  void outgoing(NodeId to, const PeerMessage& message) override {
    const auto* head = std::get_if<SignedHeader>(&message);
    if (head == nullptr || !on_far_side(to, head->header.tenure.value)) {
      send(to, message);
      return;
    }
    BlockHeader header = head->header;
    if (const auto fork = forks_.find(header.previous); fork != forks_.end()) {
      header.previous = fork->second;
    } else if (header.height.value % 16 == 0) {
      header.time = header.time + Duration{1};
    }
    if (encode(header) != encode(head->header)) forks_[venue_.digest(head->header)] = venue_.digest(header);
    send(to, SignedHeader{.header = header, .signature = venue_.sign(host_.keys.signing, header)});
  }

  std::map<Hash, Hash> forks_;
};

// Its heartbeats and frames go on, but in its first tenure no block has a good signature, or none is closed.
class MuteSequencer final : public Traitor {
 public:
  using Traitor::Traitor;

 private:
  void outgoing(NodeId to, const PeerMessage& message) override {
    const auto* head = std::get_if<SignedHeader>(&message);
    if (head == nullptr || head->header.tenure > Tenure{1}) {
      send(to, message);
    } else if (on_far_side({}, 0)) {
      send(to, SignedHeader{.header = head->header});
    }
  }
};

// Two honest copies, between which the other machines are dealt anew from time to time.
void deal_twins(World& world, Machine first, Machine second, std::vector<std::pair<Machine, Machine>> cuts) {
  for (const auto& [from, to] : std::exchange(cuts, {})) world.network.mend(from, to);
  for (Machine other = 0; other < world.network.machines(); ++other) {
    const Machine unseen = world.random.percent(50) ? first : second;
    cuts.insert(cuts.end(), {{unseen, other}, {other, unseen}});
  }
  for (const auto& [from, to] : cuts) world.network.cut(from, to);
  world.scheduler.after({world.random.below(world.shape.timing.silence.value * 10)},
                        [&world, first, second, cuts] { deal_twins(world, first, second, cuts); });
}

}  // namespace

Traitor::Traitor(World& world, Host& host)
    : world_(world),
      host_(host),
      venue_(world.venue),
      voters_(venue_.genesis().nodes_with(Role::voter)),
      salt_(world.random.next()),
      membership_(host.node->shared().membership),
      socket_(host.machine, host.config.listen.peer,
              [&world](Packet packet) { world.network.send(std::move(packet)); }),
      outlet_(membership_, Channel::stream, socket_,
              u64{1} << 32U) {  // past any number that the node has used
  host.on_send = [this](const Packet& packet) {
    const auto message = peer_message(host_, packet);
    if (!message) return true;
    const NodeId to{
        static_cast<u8>(std::ranges::find(membership_.addresses, packet.to) - membership_.addresses.begin())};
    if (const auto* consensus = std::get_if<ConsensusMessage>(&*message)) {
      outgoing_vote(to, decode<simplex::Message>(consensus->bytes).value());
    } else {
      outgoing(to, *message);
    }
    return false;
  };
  host.on_receive = [this](const Packet& packet) {
    const auto message = peer_message(host_, packet);
    const auto* consensus = message ? std::get_if<ConsensusMessage>(&*message) : nullptr;
    if (const auto decoded = consensus != nullptr ? decode<simplex::Message>(consensus->bytes) : std::nullopt)
      incoming_vote(*decoded);
  };
}

void Traitor::send(NodeId to, const PeerMessage& message) {
  const auto& keys = host_.node->log().link().handshake(to).keys();
  if (!keys) return;
  outlet_.set_key(to, keys->to);
  outlet_.send(to, message);
  outlet_.flush();
}

simplex::SignedVote Traitor::sign(simplex::VoteKind kind, const ConsensusBlock& block) const {
  simplex::Vote vote{.kind = kind, .view = block.round};
  if (kind != simplex::VoteKind::nullify) {
    vote.height = block.height;
    vote.block = id_of(venue_, block);
  }
  return {.vote = vote, .signature = venue_.sign(host_.keys.signing, vote)};
}

std::unique_ptr<Traitor> corrupt(World& world, Host& host, Treason treason) {
  host.honest = false;
  if (treason == Treason::equivocating_sequencer) return std::make_unique<EquivocatingSequencer>(world, host);
  if (treason == Treason::mute_sequencer) return std::make_unique<MuteSequencer>(world, host);
  if (treason != Treason::twins) return make_lying_voter(world, host, treason);
  Host& twin = world.add_twin(host);
  twin.honest = false;
  twin.start();
  deal_twins(world, host.machine, twin.machine, {});
  return nullptr;
}

}  // namespace sunbook::sim
