#include "replication/gatekeeper.hpp"

namespace sunbook {
namespace {

constexpr Duration burst = millis(200);

struct Rule {
  bool allowed;
  Duration cost;  // zero where the receiver bounds the work itself
};

}  // namespace

bool Gatekeeper::admit(NodeId from, const PeerMessage& message, Time now) {
  const Venue& venue = context_.venue;
  const NodeId self = context_.membership.self;
  const HomeId home = venue.node(self).home;
  const bool from_voter = venue.has_role(from, Role::voter);
  const bool to_voter = venue.has_role(self, Role::voter);
  const Rule stream{.allowed = venue.can_sequence(from)};
  const Rule plea{venue.can_sequence(self) && (from_voter || stream.allowed), micros(250)};
  const Rule rule = std::visit(
      Overloaded{
          [&](const Frame&) { return stream; },
          [&](const ThinFrame&) { return stream; },
          [&](const SignedHeader&) { return stream; },
          [&](const Copies& copies) { return Rule{venue.is_data_node_of(home, from), copies.cost()}; },
          [&](const NoCopies&) { return Rule{plea.allowed && venue.node(from).home == home, plea.cost}; },
          [&](const Repair&) { return plea; },
          [&](const Decision&) { return Rule{.allowed = from_voter && !to_voter}; },
          [&](const Status& status) { return Rule{from_voter || !status.root, millis(1)}; },
          [&](const Transaction& one) {
            return Rule{one.body.group == whole_venue
                            ? to_voter
                            : venue.can_sequence(self) && one.body.group == venue.node(self).group,
                        micros(100)};
          },
          [&](const ConsensusMessage&) { return Rule{from_voter && to_voter, micros(10)}; },
          [&](const SignedReport&) { return Rule{from_voter && to_voter, micros(100)}; },
          [&](const Equivocation&) { return Rule{from_voter && to_voter, millis(10)}; },
          [&](const SignedReady&) { return Rule{to_voter, millis(10)}; },
          [&](const Handoff&) { return Rule{true, millis(2)}; },
          [&](const chain::Item& item) {
            return Rule{venue.genesis().chain && (to_voter || venue.can_sequence(self)),
                        micros(100) + Duration{4 * item.body.action.size()}};
          },
          [&](const TagFault&) { return Rule{from_voter && venue.can_sequence(self), micros(20)}; },
          [&](const Filing& filing) {
            return Rule{to_voter, std::holds_alternative<Indictment>(filing) ? millis(20) : micros(500)};
          },
          [&](const Armed&) { return Rule{.allowed = from_voter}; },
          [](const auto&) { return Rule{.allowed = true}; },
      },
      message);
  Peer& peer = peers_[from.value];
  if (rule.allowed && now >= peer.muted_until && peer.throttles[message.index()].admit(now, rule.cost, burst))
    return true;
  context_.drops.count(rule.allowed ? Drop::flood : Drop::wrong_role);
  return false;
}

}  // namespace sunbook
