#include "sim/traitor.hpp"

#include "sim/wire.hpp"

namespace sunbook::sim {
namespace {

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

      salt_(world.random.next()),
      membership_{.venue = venue_, .self = host.id(), .keys = host.keys, .addresses = host.config.nodes},
      socket_(host.machine, host.config.listen.peer,
              [&world](Packet packet) { world.network.send(std::move(packet)); }),
      outlet_(membership_, Channel::stream, socket_,
              u64{1} << 32U) {  // past any number that the node has used
  for (const NodeId node : venue_.all_nodes()) {
    if (membership_.is_far(node)) continue;
    if (venue_.has_role(node, Role::voter)) voters_.push_back(node);
    if (venue_.can_sequence(node)) sequencers_.push_back(node);
  }
  host.on_send = [this](const Packet& packet) {
    const auto message = peer_message(host_, packet);
    if (!message) return true;
    const NodeId to{static_cast<u8>(packet.to.port % 1000)};
    if (const auto* consensus = std::get_if<ConsensusMessage>(&*message)) {
      epoch_ = consensus->epoch;
      outgoing_vote(to, overhear(*message).value());
    } else {
      outgoing(to, *message);
    }
    return false;
  };
  host.on_receive = [this](const Packet& packet) {
    const auto message = peer_message(host_, packet);
    if (const auto speech = message.and_then(overhear)) {
      epoch_ = std::get<ConsensusMessage>(*message).epoch;
      incoming_vote(*speech);
    }
  };
}

void Traitor::send(NodeId to, const PeerMessage& message) {
  if (!host_.node->log().link().knows(to)) return;
  const auto& keys = host_.node->log().link().handshake(to).keys();
  if (!keys) return;
  outlet_.set_key(to, keys->to);
  outlet_.send(to, message);
  outlet_.flush();
}

Speech Traitor::sign(Say say, const Speech& proposal) const {
  const ConsensusBlock& block = proposal.block.value();
  const CheckpointId& named =
      block.minutes && block.minutes->root ? block.minutes->root->id : host_.node->log().tip().named;
  const Voice voice{.epoch = block.epoch,
                    .say = say,
                    .round = proposal.round,
                    .height = block.height,
                    .block = id_of(venue_, block),
                    .root = named.state_root};
  return cast(venue_, host_.keys, voice, proposal.is_sumeragi);
}

std::unique_ptr<Traitor> corrupt(World& world, Host& host, Treason treason) {
  host.honest = false;
  if (!is_a_voters(treason)) return make_lying_sequencer(world, host, treason);
  if (treason != Treason::twins) return make_lying_voter(world, host, treason);
  Host& twin = world.add_twin(host);
  twin.honest = false;
  twin.start();
  deal_twins(world, host.machine, twin.machine, {});
  return nullptr;
}

}  // namespace sunbook::sim
