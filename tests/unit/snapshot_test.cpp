#include <gtest/gtest.h>

#include "chain.hpp"
#include "core/random.hpp"
#include "protocol/packet.hpp"
#include "replica/replica.hpp"

namespace sunbook::test {
namespace {

constexpr u32 traders = 3;
constexpr Limits snapshot_limits{
    .orders = 64, .accounts = 4, .sessions = 4, .assets = 2, .books = 1, .history_records = 256};

// A replica of each kind follows one log, in which no client acknowledges a record.
class Snapshots : public testing::Test {
 protected:
  Snapshots() {
    ConsensusBlock first{.failovers = {Failover{.tenure = {1}}}};
    for (u32 id = 1; id <= traders; ++id) {
      const CreateAccount account{.name = *Name::from(std::to_string(id)), .owner = key_of({id}).public_key};
      first.transactions.push_back(make_transaction(venue, key_of(admin), admin, id, account));
    }
    apply(commit_after(venue, Tip::first(venue), {}, first));
    log(DateRoll{date_of(stamp)});
    by_admin(CreateAsset{*Symbol::from("BASE")});
    by_admin(CreateAsset{*Symbol::from("QUOTE")});
    for (u32 id = 1; id <= traders; ++id) {
      log(AdmitAccount{.account = {id}, .owner = key_of({id}).public_key});
      for (const AssetId asset : {AssetId{1}, AssetId{2}})
        by_admin(Credit{.account = {id}, .asset = asset, .amount = {1'000'000}});
      const Transaction opening =
          make_transaction(venue, key_of({id}), {id}, 1, OpenSession{.key = exchange_public_key({1})});
      log(opening);
      commit();
      sessions.push_back({fast().receipts().find(venue.digest(opening.body)).value().created});
    }
    by_admin(CreateBook{{.base = {1}, .quote = {2}, .taker_fee_ppm = 5000, .fee_account = {1}}});
    trade(20);
  }

  Replica& fast() { return replicas[0]; }

  void log(const Control& control) {
    add_entry(entries,
              {.stamp = stamp = stamp + millis(1), .kind = EntryKind::control, .payload = encode(control)});
  }

  void by_admin(const Action& action) { log(make_transaction(venue, key_of(admin), admin, ++nonce, action)); }

  void trade(u32 orders) {
    for (; orders > 0; --orders) {
      const u32 who = random.below(traders);
      const Message order =
          Message::new_order({1}, {++last_order}, OrderFlags::of(random.percent(50) ? Side::buy : Side::sell),
                             {random.between(98, 102)}, {random.between(1, 9)});
      add_entry(entries, {.stamp = stamp = stamp + millis(1),
                          .payload = make_request({.session = sessions[who], .number = ++packets[who]},
                                                  {&order, 1}, {})});
    }
    commit();
  }

  void commit() {
    GroupTip end = fast().tip().of(first_group);
    Chain blocks;
    add_block(venue, end, blocks, std::exchange(entries, {}));
    apply(commit_after(venue, fast().tip(), blocks));
  }

  void apply(const Commit& next) {
    for (Replica& replica : replicas) replica.apply(next);
  }

  Bytes snapshot_of(Replica& replica, const Bytes& signers = {1, 2, 4}) {
    const Checkpoint checkpoint = replica.checkpoint();
    Bytes bytes = encode(CertifiedCheckpoint{
        .checkpoint = checkpoint, .signatures = signatures_of(venue, signers, id_of(venue, checkpoint))});
    bytes.append_range(replica.snapshot_body());
    return bytes;
  }

  // From now on they follow the log too.
  void restore_each_kind_from_each() {
    for (const size_t source : {0U, 1U}) {
      for (const EngineKind kind : {EngineKind::fast, EngineKind::reference}) {
        const Bytes snapshot = snapshot_of(replicas[source]);
        EXPECT_LE(snapshot.size(), most_snapshot_bytes(venue.genesis()));
        const ReplicaOptions options{.engine = {.hash_seed = random.next()}, .kind = kind};
        ASSERT_EQ(verdict(replicas.emplace_back(venue, options).restore(snapshot)), "valid");
      }
    }
  }

  void expect_all_alike() {
    for (Replica& replica : replicas) {
      EXPECT_EQ(encode(replica.checkpoint()), encode(fast().checkpoint()));
      for (const SessionId session : sessions)
        EXPECT_EQ(replica.of(first_group).history().span(session),
                  fast().of(first_group).history().span(session));
    }
  }

  std::string_view restore(ByteView snapshot) { return verdict(Replica(venue, {}).restore(snapshot)); }

  Venue venue = venue_with_voters(4, snapshot_limits);
  std::deque<Replica> replicas = [this] {
    std::deque<Replica> both;
    for (const EngineKind kind : {EngineKind::fast, EngineKind::reference})
      both.emplace_back(venue, ReplicaOptions{.kind = kind});
    return both;
  }();
  Random random{1};
  Time stamp = start_time;
  Bytes entries;
  std::vector<SessionId> sessions;
  std::array<PacketSeq, traders> packets{};
  u64 nonce = 0;
  u32 last_order = 0;
};

TEST_F(Snapshots, EitherEngineRestoresEithersAndGoesOnAlike) {
  ASSERT_GT(fast().of(first_group).state().order_count(), 0U);
  ASSERT_GT(fast().of(first_group).tape({1}).count, 0U);
  restore_each_kind_from_each();
  trade(50);
  expect_all_alike();

  by_admin(HaltBook{{1}});
  by_admin(ResumeBook{.book = {1}, .collect_ms = 30});
  trade(20);
  ASSERT_TRUE(fast().of(first_group).state().book({1}).collecting());
  restore_each_kind_from_each();
  trade(20);
  log(Uncross{{1}});
  trade(20);
  EXPECT_FALSE(fast().of(first_group).state().book({1}).collecting());
  expect_all_alike();
}

TEST_F(Snapshots, ARestoredHistoryEvictsAsTheOriginalDoes) {
  for (int round = 0; round < 20 && fast().of(first_group).history().evicted() == 0; ++round) trade(200);
  for (int round = 0; round < 4 && !HasFailure(); ++round) {
    const u64 evicted = fast().of(first_group).history().evicted();
    ASSERT_GT(evicted, 0U);
    restore_each_kind_from_each();
    for (int step = 0; step < 10; ++step) {
      trade(20);
      expect_all_alike();
    }
    EXPECT_GT(fast().of(first_group).history().evicted(), evicted);
  }
}

TEST_F(Snapshots, NeedAQuorumsSignatures) {
  for (const Bytes& signers : {Bytes{}, {1, 2}, {1, 2, 2}, {0, 1, 2}})
    EXPECT_EQ(restore(snapshot_of(fast(), signers)), "the snapshot's checkpoint is not signed by a quorum");
}

// That is the tip, the signatures, the rows, the history and the receipts.
TEST_F(Snapshots, AChangeToAnyByteIsRefused) {
  Bytes snapshot = snapshot_of(fast());
  for (u8& byte : snapshot) {
    byte ^= 1U;
    EXPECT_NE(restore(snapshot), "valid") << "byte " << &byte - snapshot.data() << " of " << snapshot.size();
    byte ^= 1U;
  }
  EXPECT_EQ(restore(snapshot), "valid");
}

TEST_F(Snapshots, AnyOtherLengthOrALaterBodyIsRefused) {
  Bytes snapshot = snapshot_of(fast());
  for (size_t cut = 1; cut <= snapshot.size(); cut += 7)
    EXPECT_NE(restore(ByteView(snapshot).first(snapshot.size() - cut)), "valid") << cut;
  snapshot.push_back(0);
  EXPECT_EQ(restore(snapshot), "the snapshot is malformed");

  snapshot.resize(snapshot.size() - 1 - fast().snapshot_body().size());
  trade(1);
  snapshot.append_range(fast().snapshot_body());
  EXPECT_EQ(restore(snapshot), "the snapshot does not reproduce its checkpoint");
}

}  // namespace
}  // namespace sunbook::test
