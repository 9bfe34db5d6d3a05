// The log and its snapshots, as they pass between nodes.
#include "consensus/simplex/messages.hpp"
#include "targets.hpp"
#include "world.hpp"

namespace sunbook::test {
namespace {

constexpr std::array engines{EngineKind::fast, EngineKind::reference};

bool fuzz_entries(ByteView input) {
  Fork fork;
  EngineState& state = fork.engine.state();
  StateRoot root;
  fold_changes(state, root);
  const Bytes before = rows_of(state);
  // Whichever phase takes more of them.
  const GroupTip& tip = world().replica.tip().of(first_group);
  GroupTip in_window = tip;
  in_window.phase = Phase::window;
  const BlockPtr block = std::ranges::max({block_after(tip, input), block_after(in_window, input)}, {},
                                          [](const BlockPtr& one) { return one->entries.size(); });
  for (ByteView rest = block->entries; !rest.empty();) {
    fork.engine.apply(take_entry(rest).value());
    check_money(state);
  }
  check_state(state, root);
  return rows_of(state) != before;
}

std::vector<Bytes> entries_seeds() {
  Bytes window;
  Time stamp = fuzz_time;
  add_entry(window,
            {.stamp = stamp, .kind = EntryKind::control, .payload = encode(Control{WindowStep::collect})});
  for (const Bytes& request : world().requests) {
    const EntryKind kind = &request == &world().requests.back() ? EntryKind::halted : EntryKind::queued;
    add_entry(window, {.stamp = stamp = stamp + millis(1), .kind = kind, .payload = request});
  }
  return {world().entries, window};
}

// What a sequencer and a quorum who lie could make of a commit: any content, under good signatures.
Commit signed_again(const Commit& commit) {
  const Venue& venue = world().venue;
  GroupTip tip = world().replica.tip().of(first_group);
  Chain blocks;
  for (const BlockPtr& block : commit.blocks)
    tip.advance(venue, blocks.emplace_back(block_after(tip, block->entries))->header);
  ConsensusBlock content = commit.decision.block;
  for (Transaction& transaction : content.transactions)
    transaction.signature = venue.sign(key_of(admin), transaction.body);
  return commit_after(venue, world().replica.tip(), std::move(blocks), std::move(content));
}

bool apply_if_valid(const Commit& commit) {
  const Venue venue = small_venue(world().venue.limits());  // its own, since a commit may enrol a node
  const bool audited = audit_commit(venue, world().replica.tip(), commit).has_value();
  if (!check_commit(venue, world().replica.tip(), commit)) {
    invariant(!audited);
    return false;
  }
  std::vector<Bytes> checkpoints;
  for (const EngineKind kind : engines) {
    Replica replica(venue, {.kind = kind});
    invariant(replica.restore(world().snapshot).has_value());
    replica.apply(commit);
    invariant(!check_commit(venue, replica.tip(), commit));
    check_money(replica.of(first_group).state());
    invariant(Replica(venue, {}).restore(certified_snapshot(venue, replica)).has_value());
    checkpoints.push_back(encode(replica.checkpoint()));
  }
  invariant(checkpoints.front() == checkpoints.back());
  return true;
}

bool fuzz_commit(ByteView input) {
  const auto commit = decode<Commit>(input);
  if (!commit) return false;
  invariant(std::ranges::equal(encode(*commit), input));
  return apply_if_valid(*commit) || apply_if_valid(signed_again(*commit));
}

std::vector<Bytes> commit_seeds() {
  const Failover failover{.group = first_group,
                          .tenure = world().replica.tip().of(first_group).term.tenure + 1};
  const Transaction configure =
      make_transaction(world().venue, key_of(admin), admin, 3,
                       ConfigureEpoch{.epoch = {3'000'000}, .leap_second = 1, .members = {{3}}});
  const Enrolment voter{.node = keys_of({5}).identity(*Name::from("new"), Role::voter),
                        .addresses = {.peer = Address::loopback(1)}};
  const Transaction enrol = make_transaction(world().venue, key_of(admin), admin, 4, EnrolNode{voter});
  return {
      encode(world().commit),
      encode(commit_after(world().venue, world().replica.tip(), {}, {.transactions = {configure, enrol}})),
      encode(commit_after(world().venue, world().replica.tip(), world().commit.blocks,
                          {.failovers = {failover}}))};
}

bool fuzz_certificate(ByteView input) {
  const Venue& venue = world().venue;
  const Roster roster = Tip{}.roster(venue);
  Decision decision{.block = world().commit.decision.block, .certificate = Bytes(std::from_range, input)};
  const auto proof = decode<simplex::Finality>(input);
  if (check_certificate(venue, roster, decision)) {
    invariant(proof && roster.is_quorum(proof->signatures));
    decision.block.transactions.clear();
    invariant(!check_certificate(venue, roster, decision));
  }
  return proof.has_value();
}

std::vector<Bytes> certificate_seeds() {
  Decision decision = world().commit.decision;
  certify(world().venue, decision, {Hash{1}, Hash{2}});
  invariant(check_certificate(world().venue, Tip{}.roster(world().venue), decision).has_value());
  return {world().commit.decision.certificate, decision.certificate};
}

// Under a good certificate the rows are read, and given to an engine, before their root can be checked.
bool fuzz_snapshot(ByteView input) {
  const Venue& venue = world().venue;
  const auto [checkpoint, signatures] = Reader(input).read<CertifiedCheckpoint>();
  std::vector<bool> taken;
  for (const EngineKind kind : engines) {
    Replica replica(venue, {.kind = kind});
    taken.push_back(replica.restore(input).has_value());
    if (!taken.back()) continue;
    invariant(encode(replica.checkpoint()) == encode(checkpoint));
    check_money(replica.of(first_group).state());
    invariant(Replica(venue, {}).restore(certified_snapshot(venue, replica)).has_value());
  }
  invariant(taken.front() == taken.back());
  return Tip{}.roster(venue).certifies(venue, id_of(venue, checkpoint), signatures);
}

std::vector<Bytes> snapshot_seeds() {
  std::vector<Bytes> seeds{world().snapshot};
  for (const EngineKind kind : engines) {
    Replica later(world().venue, {.kind = kind});
    invariant(later.restore(world().snapshot).has_value());
    later.apply(world().commit);
    seeds.push_back(certified_snapshot(world().venue, later));
  }
  return seeds;
}

}  // namespace

const FuzzTarget entries_target{"entries", fuzz_entries, entries_seeds};
const FuzzTarget commit_target{"commit", fuzz_commit, commit_seeds};
const FuzzTarget certificate_target{"certificate", fuzz_certificate, certificate_seeds};
const FuzzTarget snapshot_target{"snapshot", fuzz_snapshot, snapshot_seeds};

}  // namespace sunbook::test
