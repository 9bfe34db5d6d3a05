// The log, as it passes between nodes.
#include "replication/follower.hpp"
#include "replication/voter.hpp"
#include "targets.hpp"
#include "world.hpp"

namespace sunbook::test {
namespace {

bool fuzz_entries(ByteView input) {
  Fork fork;
  EngineState& state = fork.engine.state();
  StateRoot root;
  fold_changes(state, root);
  const Bytes before = rows_of(state);
  for (ByteView rest = ordered_prefix(input, world().replica.tip().time).first; !rest.empty();) {
    fork.engine.apply(take_entry(rest).value());
    check_money(state);
  }
  check_state(state, root);
  return rows_of(state) != before;
}

// What a sequencer and a voter who lie could make of a commit: any content, under good signatures.
void sign_again(Commit& commit) {
  const Venue& venue = world().venue;
  Tip tip = world().replica.tip();
  for (Block& block : commit.blocks) {
    block.entries.resize(std::min(block.entries.size(), max_block_size));
    block.entries.resize(ordered_prefix(block.entries, tip.time).first.size());
    block = block_after(venue, tip, block.entries);
    tip.advance(venue, block.head.header);
  }
  for (Transaction& transaction : commit.decision.block.transactions)
    transaction.signature = venue.sign(key_of(admin), transaction.body);
  commit.decision.block.ranges = ranges_of(venue, commit.blocks);
  certify(venue, commit.decision);
}

bool apply_if_valid(const Commit& commit) {
  const Venue& venue = world().venue;
  if (!check_commit(venue, world().replica.tip(), commit)) return false;
  Replica replica(venue, small_replica);
  invariant(replica.restore(world().snapshot).has_value());
  replica.apply(commit);
  invariant(!check_commit(venue, replica.tip(), commit));
  check_money(replica.engine().state());
  invariant(Replica(venue, small_replica).restore(replica.snapshot()).has_value());
  return true;
}

bool fuzz_commit(ByteView input) {
  auto commit = decode<Commit>(input);
  if (!commit) return false;
  invariant(std::ranges::equal(encode(*commit), input));
  if (apply_if_valid(*commit)) return true;
  sign_again(*commit);
  return apply_if_valid(*commit);
}

class Peers final : public PeerSender {
 public:
  void send(NodeId to, const PeerMessage& message) override {
    invariant(to.value < 2 && fits_a_datagram(message));
  }
  void flush() override {}
};

// Whatever a keeper hears, it may only ever extend its log by valid commits.
bool deliver(ByteView input, Keeper& keeper) {
  Tip tip = keeper.tip();
  Time now = fuzz_time;
  for (const Part& part : split_parts(input)) {
    const auto message = decode<PeerMessage>(part.bytes);
    if (!message || !fits_a_datagram(*message)) continue;
    invariant(encode(*message) == part.bytes);
    try {
      // Each kind comes from the node that may send it, unless the top bit of the mode swaps the two.
      const bool from_voter =
          std::holds_alternative<Decision>(*message) || std::holds_alternative<Piece>(*message);
      keeper.receive({static_cast<u8>(from_voter != part.has(128))}, *message);
    } catch (const Failure&) {
      // Only news that this node's log is behind for good may stop it.
      invariant(std::holds_alternative<Fetch>(*message) || std::holds_alternative<Piece>(*message));
      break;
    }
    keeper.tick(now = now + millis(part.mode));
    while (const auto commit = keeper.next_commit(now)) {
      invariant(check_commit(world().venue, tip, *commit).has_value());
      tip.advance(world().venue, *commit);
      keeper.stored(*commit);
    }
    invariant(encode(tip) == encode(keeper.tip()));
  }
  return tip.height > world().replica.tip().height;
}

bool fuzz_peer_messages(ByteView input) {
  static const Membership voter_node{.venue = world().venue, .self = {1}, .keys = node_keys({1})};
  static const Membership sequencer_node{.venue = world().venue, .self = {0}, .keys = node_keys({0})};
  Peers peers;
  Voter voter(voter_node, world().replica.tip(), {}, peers);
  Follower follower(sequencer_node, world().replica.tip(), {}, peers, 1);
  const bool voted = deliver(input, voter);
  return deliver(input, follower) || voted;
}

std::vector<Bytes> peer_seeds() {
  const Commit& commit = world().commit;
  const Height height = commit.decision.block.height;
  const SignedHeader& head = commit.blocks.front().head;
  const Bytes encoded = encode(commit);
  const auto part = [](const PeerMessage& message) { return Part{1, encode(message)}; };
  const auto sliced = [&](ByteView bytes, auto wrap, const std::vector<PeerMessage>& then) {
    std::vector<Part> parts{part(Fetch{.height = height})};
    for (u32 at = 0; at < bytes.size(); at += 1000)
      parts.push_back(part(wrap(at, bytes.subspan(at, std::min<size_t>(1000, bytes.size() - at)))));
    for (const PeerMessage& message : then) parts.push_back(part(message));
    return join_parts(parts);
  };
  const auto frame = [&](u32 at, ByteView bytes) {
    return Frame{{head.header.tenure, head.header.height, at}, bytes};
  };
  const auto piece = [&](u32 at, ByteView bytes) {
    return Piece{height, static_cast<u32>(encoded.size()), at, bytes};
  };
  return {sliced(world().entries, frame, {head, commit.decision, commit.decision.block.transactions.front()}),
          sliced(world().entries, frame, {Repair{}, Claim{.tenure = {2}, .run = 5}}),
          sliced(encoded, piece, {})};
}

}  // namespace

const FuzzTarget entries_target{"entries", fuzz_entries, [] { return std::vector<Bytes>{world().entries}; }};
const FuzzTarget commit_target{"commit", fuzz_commit,
                               [] { return std::vector<Bytes>{encode(world().commit)}; }};
const FuzzTarget peer_target{"peer", fuzz_peer_messages, peer_seeds};

}  // namespace sunbook::test
