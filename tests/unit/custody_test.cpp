// The chain's side of the bridge.
#include <gtest/gtest.h>
#include "support/chain_rig.hpp"
#include "support/venue.hpp"

namespace sunbook::test {

namespace {

using chain::bond_asset;

class Custody : public testing::Test, protected ChainRig {
 protected:
  void next_second() {
    now = now + seconds(1);
    settle();
  }
  // Returns with the state at the cut.
  void cut() {
    for (const u64 before = state().bridge.cuts; state().bridge.cuts == before;) next_second();
  }
  const chain::Post& publish() {
    const u64 number = state().bridge.cuts;
    while (state().post(number) == nullptr) next_second();
    return *state().post(number);
  }
  Reason outcome(const chain::Signer& signer, const chain::Action& action) {
    const chain::ItemReceipt* receipt = act(signer, action);
    return receipt != nullptr ? receipt->outcome.reason : Reason::not_allowed;
  }
  // At a cut. Each has been checked against the post's root.
  std::vector<chain::Stake> stakes(u32 account) {
    chain::PostCutter& cutter = fast.chain()->cutter();
    std::vector<chain::Stake> all;
    for (const auto& [stake, path] : cutter.prove(state(), {account})) {
      EXPECT_EQ(keccak_climb(leaf_of(stake), path), cutter.result(state()).escape_root);
      all.push_back(stake);
    }
    return all;
  }
  static Bytes snapshot_of(Replica& replica) {
    const Checkpoint checkpoint = replica.checkpoint();
    Bytes bytes = encode(
        CertifiedCheckpoint{checkpoint, signatures_of(venue(), {5, 6, 7, 8}, id_of(venue(), checkpoint))});
    bytes.append_range(replica.snapshot_body());
    return bytes;
  }

  const chain::Signer owner = customer(0);
};

TEST_F(Custody, AnEventNeedsThreeOperatorsWhoAgreeAndItsTurn) {
  const auto paying = [&](u64 number, u128 amount) {
    return chain::Attest{
        {{.number = number,
          .what = chain::Deposit{
              .owner = key_of(owner).public_key, .token = sim::token_of(base), .amount = {amount}}}}};
  };
  const Amount had = state().free({owner.id}, base);
  const auto say = [&](u32 seat, const chain::Attest& attest) {
    act(chain::Signer::bridge_of(seat), attest);
  };
  for (const u32 seat : {0U, 1U, 2U}) say(seat, paying(6, 100));
  for (const u32 seat : {0U, 0U, 1U}) say(seat, paying(5, 1));
  say(2, paying(5, 2));
  act(wallet({3}), paying(5, 1));
  act(voter({3}), paying(5, 1));
  EXPECT_EQ(state().free({owner.id}, base), had);
  say(4, paying(5, 1));
  for (const u32 seat : {1U, 2U, 3U}) say(seat, paying(5, 1));
  EXPECT_EQ(state().free({owner.id}, base), had + Amount{101});
}

TEST_F(Custody, Ruling30AWithdrawalCanBeCancelledOnlyUntilItsCut) {
  const Amount had = state().free({owner.id}, base);
  for (const u128 amount : {30U, 40U}) act(owner, chain::Withdraw{base, {amount}});
  EXPECT_EQ(outcome(owner, chain::CancelWithdraw{1}), Reason::ok);
  cut();
  const chain::StateCommit commit = fast.chain()->latest().value();
  EXPECT_EQ(outcome(owner, chain::CancelWithdraw{2}), Reason::too_late);
  const chain::Post& post = publish();
  EXPECT_EQ(post.commit, venue().digest(commit));
  EXPECT_EQ(post.withdrawal_root,
            leaf_of(chain::Payout{2, owner.id, sim::token_of(base), {40}, exit_of(owner)}));
  EXPECT_EQ(encode(post.totals), encode(std::vector{chain::Total{sim::token_of(base), {40}}}));
  EXPECT_EQ(state().free({owner.id}, base), had - Amount{40});
  EXPECT_TRUE(is_sound());
}

TEST_F(Custody, Ruling31EveryUnitIsInOneLeafAndAnUnsettledFillIsUndone) {
  deposit(sim::operator_key(2).public_key, bond_asset, {900});
  act(wallet({2}), chain::PostBond{.amount = {500}});
  act(owner, chain::Withdraw{base, {40}, {7}});
  send({1}, Message::new_order({1}, {1}, OrderFlags::of(Side::sell), {100}, {9}));
  cut();
  publish();
  const u64 cuts = state().bridge.cuts;
  for (u32 id = 1; state().bridge.cuts == cuts; ++id) {
    now = now + seconds(1);
    send({2}, Message::new_order({1}, {id}, OrderFlags::of(Side::buy), {100}, {1}));
  }
  ASSERT_FALSE(engine().escrow->holds.empty());

  std::map<EvmAddress, Amount> by_token;
  std::map<std::pair<EvmAddress, EvmAddress>, Amount> by_exit;
  for (u32 account = 0; account <= state().accounts.rows().size(); ++account) {
    for (const chain::Stake& stake : stakes(account)) {
      by_token[stake.token] += stake.equity + stake.withdrawn;
      by_exit[{stake.exit, stake.token}] += stake.equity + stake.withdrawn;
    }
  }
  EXPECT_EQ(by_token[sim::token_of(bond_asset)], Amount{2'000'900});
  EXPECT_EQ(by_token[sim::token_of(base)], Amount{2'000'000});
  EXPECT_EQ((by_exit[{exit_of(owner), sim::token_of(base)}]), Amount{1'000'000});
  EXPECT_GE((by_exit[{exit_of(wallet({2})), sim::token_of(bond_asset)}]), Amount{900});
  EXPECT_FALSE((by_exit[{venue().genesis().chain->treasury, sim::token_of(bond_asset)}].zero()))
      << "it gets the fees";
}

TEST_F(Custody, Ruling31TheChainHaltsInAnEscape) {
  send({1}, Message::new_order({1}, {1}, OrderFlags::of(Side::sell), {100}, {9}));
  attest(chain::EscapeEntered{});
  settle();
  EXPECT_EQ(engine().order_count(), 0U);
  EXPECT_EQ(outcome(owner, chain::Withdraw{base, {1}, {7}}), Reason::escaped);
  EXPECT_EQ(outcome(owner, opening(2)), Reason::escaped);
}

TEST_F(Custody, Ruling32EveryPostHasWhatIsStillUnpaid) {
  act(owner, chain::Withdraw{base, {40}, {7}});
  cut();
  const chain::Post first = publish();
  cut();
  EXPECT_EQ(publish().withdrawal_root, first.withdrawal_root);
  attest(chain::WithdrawalPaid{1});
  cut();
  const chain::Post last = publish();
  EXPECT_EQ(last.withdrawals, 0U);
  attest(chain::PostAnchored{last.number, {1}});
  EXPECT_NE(state().withdrawals.find(1), nullptr) << "a false anchor changes nothing";
  attest(chain::PostAnchored{last.number, id_of(*venue().genesis().chain, last)});
  EXPECT_EQ(state().withdrawals.find(1), nullptr);
}

TEST_F(Custody, Ruling33DepositsGoBackToTheirSendersUntilTheOwnerSetsAnExit) {
  const chain::Signer fresh = customer(2);
  deposit(key_of(fresh).public_key, bond_asset, {10}, {1});
  deposit(key_of(fresh).public_key, bond_asset, {20}, {2});
  const Hash refused = venue().digest(item(fresh, encode_action(chain::Withdraw{bond_asset, {1}, {7}})).body);
  act(fresh, chain::Withdraw{bond_asset, {1}, {7}});
  act(fresh, chain::SetExit{});
  EXPECT_EQ(state().receipts.find(refused), nullptr);
  cut();
  const EvmAddress token = sim::token_of(bond_asset);
  EXPECT_EQ(encode(stakes(fresh.id)),
            encode(std::vector<chain::Stake>{{fresh.id, token, {1}, {10}}, {fresh.id, token, {2}, {20}}}));
  EXPECT_EQ(outcome(fresh, chain::SetExit{{9}}), Reason::ok);
  deposit(key_of(fresh).public_key, bond_asset, {5}, {3});
  cut();
  EXPECT_EQ(encode(stakes(fresh.id)), encode(std::vector<chain::Stake>{{fresh.id, token, {9}, {35}}}));
}

TEST_F(Custody, Ruling34ADepositThatNoAccountCanTakeIsPaidBack) {
  for (u8 number = 1; state().withdrawals.rows().empty(); ++number) deposit({number, 1}, base, {77}, {4});
  const u64 stray = chain::first_stray + state().bridge.events;
  deposit(key_of(owner).public_key, {9}, {88}, {5});
  cut();
  EXPECT_EQ(encode(stakes(0)), encode(std::vector<chain::Stake>{{stray, sim::token_of(base), {4}, {77}},
                                                                {stray + 1, sim::token_of({9}), {5}, {88}}}));
  EXPECT_EQ(publish().withdrawals, 2U);
  EXPECT_TRUE(is_sound());
}

TEST_F(Custody, NothingCanBeSentToTheBridgeOrAToken) {
  for (const EvmAddress& contract : {venue().genesis().chain->bridge, sim::token_of(base)}) {
    EXPECT_EQ(outcome(owner, chain::SetExit{contract}), Reason::bad_value);
    EXPECT_EQ(outcome(owner, chain::Withdraw{base, {1}, contract}), Reason::bad_value);
  }
}

TEST_F(Custody, OnlyKeysThatTheContractHeedsCanCountersign) {
  cut();
  const Hash id = id_of(*venue().genesis().chain, publish());
  for (const u32 key : {3U, 9U, 1U, 3U})
    act(chain::Signer::bridge_of(0), chain::Countersign{id, evm_sign(sim::bridge_key(key), id)});
  const auto& signatures = state().petitions.find(id)->signatures;
  ASSERT_EQ(signatures.size(), 2U);
  EXPECT_LT(signatures[0].key, signatures[1].key);
}

TEST_F(Custody, ASnapshotAtACutGivesTheSamePostAndALaterOneIsRefused) {
  for (u8 number = 1; number < 10; ++number) {
    for (const AssetId asset : {bond_asset, base}) deposit({number, 1}, asset, {number});
    act(owner, chain::Withdraw{base, {number}});
  }
  cut();
  ASSERT_GT(fast.chain()->cutter().due(), state().second);
  Replica restored(venue(), {});
  ASSERT_TRUE(restored.restore(snapshot_of(fast)));
  while (fast.chain()->cutter().work(state(), 5)) {
  }
  EXPECT_EQ(encode(restored.chain()->cutter().result(restored.chain()->state())),
            encode(fast.chain()->cutter().result(state())));
  settle();
  EXPECT_FALSE(fast.chain()->can_be_saved(fast.tip()));
  EXPECT_FALSE(Replica(venue(), {}).restore(snapshot_of(fast)));
}

TEST(KeccakTree, SlicesAndChangesGiveTheRootOfTheList) {
  Random random(1);
  std::vector<Hash> leaves;
  KeccakTree tree;
  for (u32 round = 0; round < 300; ++round) {
    for (u64 changes = random.between(1, 4); changes > 0; --changes) {
      const auto index = static_cast<u32>(random.below(round + 1));
      leaves.resize(std::max<size_t>(leaves.size(), index + 1));
      tree.set(index, leaves[index] = random.percent(20) ? Hash{} : hash({encode(random.next())}));
    }
    while (tree.hash_some(3) == 0) {
    }
    ASSERT_EQ(tree.root(), keccak_root(leaves));
    const auto index = static_cast<u32>(random.below(leaves.size()));
    ASSERT_EQ(keccak_climb(leaves[index], tree.path(index)), tree.root());
  }
}

}  // namespace

}  // namespace sunbook::test
