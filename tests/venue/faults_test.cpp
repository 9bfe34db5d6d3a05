// Seeded runs of a whole venue under network faults, power cuts and failing disks.
#include <gtest/gtest.h>

#include "reference/engine.hpp"
#include "venue/world.hpp"

namespace sunbook::test {
namespace {

Message random_message(Random& random) {
  const u32 id = random.below(40);
  const u32 price = random.between(95, 105);
  const u32 lots = random.between(1, 9);
  switch (random.below(8)) {
    case 0: return Message::cancel({id});
    case 1: return Message::replace({id}, {price}, {lots});
    case 2: return Message::reduce({id}, {lots});
    case 3:
    case 4: return buy(id, price, lots, random.percent(30) ? TimeInForce::ioc : TimeInForce::gtc);
    case 5: return random.percent(10) ? Message::cancel_all() : Message::cancel({id});
    default: return sell(id, price, lots);
  }
}

void disturb(World& world, Host& host) {
  Random& random = world.random;
  if (!host.node) {
    EXPECT_TRUE(host.failure.empty() || host.failure == "the disk failed") << host.failure;
    if (random.below(60) == 0) world.start(host);
  } else if (host.paused) {
    host.paused = random.below(300) != 0;
  } else if (const u32 draw = random.below(3000); draw == 0) {
    world.crash(host);
  } else if (draw == 1) {
    host.disk.steps_left = random.below(6);
  } else if (draw == 2) {
    host.paused = true;
  }
}

void trade_through_faults(World& world) {
  world.faults = {.loss_percent = world.random.below(15),
                  .duplicate_percent = world.random.below(10),
                  .corrupt_percent = world.random.below(3),
                  .jitter = micros(world.random.below(3000))};
  for (int step = 0; step < 6000; ++step) {
    disturb(world, world.sequencer);
    disturb(world, world.voter);
    for (Trader& trader : world.traders) {
      const u32 burst =
          world.random.percent(10) ? world.random.between(1, world.random.percent(5) ? 80 : 3) : 0;
      for (u32 i = 0; i < burst; ++i) trader.submit(random_message(world.random));
    }
    world.step();
  }
  for (Host* host : {&world.sequencer, &world.voter}) {
    host->paused = false;
    host->disk.steps_left = ~u64{0};
    if (!host->node) world.start(*host);
  }
  world.settle();
}

// The stored log holds each client's messages once and in order, and each client was told what the reference
// engine makes of that log.
void check_against_the_log(World& world) {
  reference::Engine engine(world.venue);
  std::map<SessionId, std::map<RecordSeq, Record>> records;
  std::map<SessionId, std::vector<Message>> messages;
  for (const Commit& commit : world.stored_log(world.voter)) {
    for (const Block& block : commit.blocks) {
      ByteView rest = block.entries;
      while (const auto entry = take_entry(rest)) {
        for (const auto& [session, record] : engine.apply(*entry).events) {
          auto& own = records[session];
          if (record.kind <= RecordKind::closed) own.emplace(RecordSeq{own.size() + 1}, record);
        }
        if (entry->kind != EntryKind::packet) continue;
        const Request request = Request::parse(entry->payload).value();
        for (size_t i = 0; i < request.count(); ++i) {
          if (request.message(i).kind != MessageKind::heartbeat)
            messages[request.header().session].push_back(request.message(i));
        }
      }
    }
  }
  for (const Trader& trader : world.traders) {
    EXPECT_GT(trader.sent.size(), 500U);
    EXPECT_TRUE(messages[trader.setup.id] == trader.sent);
    EXPECT_TRUE(records[trader.setup.id] == trader.final);
  }
}

AuditReport audit_of(World& world, Host& host, Height last) {
  Archive archive(host.disk, world.venue.id(), {});
  return audit(world.venue, {}, archive, last);
}

TEST(Faults, NothingFinalIsLostOrAppliedTwice) {
  const char* asked = std::getenv("SUNBOOK_SEEDS");
  const u64 seeds = asked != nullptr ? std::stoull(asked) : 12;
  u64 voided = 0;
  u64 tenures = 0;
  u64 snapshots = 0;
  for (u64 seed = 1; seed <= seeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    World world(seed);
    for (int i = 0; i < 3; ++i) world.add_trader();
    trade_through_faults(world);
    check_against_the_log(world);

    const StatePart::Root root = world.sequencer.node->state().root();
    const AuditReport report = audit_of(world, world.voter, root.height);
    EXPECT_EQ(report.state_root, root.hash);
    EXPECT_EQ(audit_of(world, world.sequencer, root.height).state_root, root.hash);
    for (const Trader& trader : world.traders) voided += trader.voided;
    tenures += report.tip.term.tenure.value;
    snapshots += report.snapshots;
  }
  // Or the faults were too mild to show anything.
  EXPECT_GT(voided, 0U);
  EXPECT_GT(tenures, 2 * seeds);
  EXPECT_GT(snapshots, 0U);
}

}  // namespace
}  // namespace sunbook::test
