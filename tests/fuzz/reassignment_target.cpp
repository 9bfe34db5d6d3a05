// The bodies of /v1/reassignment, as a voter of a stranded epoch gets them.
#include "handoff/duties.hpp"
#include "sim/memory_disk.hpp"
#include "targets.hpp"
#include "world.hpp"

namespace sunbook::test {
namespace {

constexpr u8 authorized = 1;  // an order gets the admin's signature, and a detour a quorum's
constexpr u8 is_a_detour = 2;

Tip sealed_tip() {
  Tip tip = world().replica.tip();
  tip.plan.go = {
      .move = tip.schedule(world().venue).next_move(tip.time()), .anchor = {1}, .round = tip.round};
  GroupTip& group = tip.of(first_group);
  group.seal_time = tip.seal_time();
  group.advance(world().venue, forced_seal(group).header);
  return tip;
}

Time stranded_time() { return sealed_tip().time() + seconds(100); }

class Stranded final : private Ledger, private PeerSender {
 private:
  [[nodiscard]] bool has_room() const override { return true; }
  void commit(CommitPtr /*commit*/, const Tip& /*tip*/, Time /*now*/) override { invariant(false); }
  void send(NodeId /*to*/, const PeerMessage& /*message*/) override {}
  void flush() override {}

  Membership membership_ = member(world().venue, {1});
  Drops drops_;
  PeerContext context_{.membership = membership_, .venue = world().venue, .sender = *this, .drops = drops_};
  Track log_{context_, sealed_tip(), *this, {}};
  sim::MemoryDisk disk_;

 public:
  Duties duties{
      context_, log_, disk_, {.journal = {.file_size = 16'384, .page_size = 512}, .segment_size = 4096}};
};

bool fuzz_reassignment(ByteView input) {
  const Venue& venue = world().venue;
  Stranded voter;
  std::map<Epoch, Reassignment> promised;
  bool obeyed = false;
  for (const Part& part : split_parts(input)) {
    if (auto detour = part.has(is_a_detour) ? decode<Detour>(part.bytes) : std::nullopt) {
      for (auto& [record, signatures] : detour->passage.reassignments) {
        if (part.has(authorized)) signatures = quorum_for(venue, record);
      }
      std::ignore = voter.duties.reassign(*detour);
      const WindowStart& start = voter.duties.window()->start();
      invariant(check_reassignments(venue, sealed_tip(), start.reassignments).has_value());
    } else if (auto order = decode<SignedFenceOrder>(part.bytes)) {
      if (part.has(authorized)) order->signature = venue.sign(key_of(admin), order->order);
      if (!check_authority(venue, *order, stranded_time())) continue;
      std::ignore = voter.duties.draft(order->order.record.next.home);
      const auto answer = voter.duties.obey(order->order, stranded_time());
      if (!answer) continue;
      obeyed = true;
      invariant(venue.verify(venue.genesis().admin_key, order->order, order->signature));
      // It signs one reassignment of an epoch at most.
      if (const auto& record = answer->reassignment)
        invariant(promised.try_emplace(record->abandoned, *record).first->second == *record);
    }
    voter.duties.tick(0, stranded_time());
  }
  return obeyed;
}

std::vector<Bytes> reassignment_seeds() {
  const Venue& venue = world().venue;
  const HandoffRecord handoff = sealed_tip().handoff_record(venue, {});
  Passage passage{.handoff = {.record = handoff, .signatures = quorum_for(venue, handoff)}};
  const GroupTip window = sealed_tip().window(venue).groups.front();
  const Chain carried{
      std::make_shared<const Block>(window.next_header({}, window.time + millis(1), Phase::window))};
  Decision proof{
      .block = {.epoch = window.epoch, .ranges = {{.first = {1}, .last = {.header = carried[0]->header}}}}};
  certify(venue, proof);
  Reassignment record = sealed_tip().reassignment(venue, window.epoch, {});
  record.heads = proven_heads(venue, passage, {proof}).value();

  std::vector<Part> parts;
  const auto add_order = [&](FenceStep step) {
    const FenceOrder order{
        .step = step, .time = stranded_time(), .passage = passage, .record = record, .proofs = {proof}};
    parts.push_back(
        {0, encode(SignedFenceOrder{.order = order, .signature = venue.sign(key_of(admin), order)})});
  };
  for (const FenceStep step :
       {FenceStep::fence, FenceStep::ask, FenceStep::fence, FenceStep::sign, FenceStep::sign})
    add_order(step);
  passage.reassignments = {{.record = record, .signatures = quorum_for(venue, record)}};
  const Detour detour{.passage = passage, .carried = carried};
  parts.push_back({is_a_detour, encode(detour)});
  add_order(FenceStep::fence);

  Stranded voter;
  invariant(
      voter.duties.obey(decode<SignedFenceOrder>(parts[0].bytes).value().order, stranded_time()).has_value());
  invariant(voter.duties.obey(decode<SignedFenceOrder>(parts[3].bytes).value().order, stranded_time())
                .value()
                .reassignment == record);
  invariant(voter.duties.reassign(detour) && voter.duties.window()->epoch() == record.next.epoch);

  std::vector<Bytes> seeds{join_parts(parts)};
  for (Part& part : parts) part.mode |= authorized;
  seeds.push_back(join_parts(parts));
  return seeds;
}

}  // namespace

const FuzzTarget reassignment_target{"reassignment", fuzz_reassignment, reassignment_seeds};

}  // namespace sunbook::test
