#include <gtest/gtest.h>
#include "committee/mempool.hpp"
#include "handoff/fence.hpp"
#include "support/chain_rig.hpp"

namespace sunbook {

namespace {

using chain::bond_asset;
using Rig = ChainRig;

Message order(u32 id, Side side, u32 price, u32 lots, TimeInForce tif = {}) {
  return Message::new_order({1}, {id}, OrderFlags::of(side, tif), {price}, {lots});
}

Amount available(const Rig& rig, u32 customer, AssetId asset) {
  return rig.engine().balance({Rig::customer(customer).id}, asset).available;
}

Reason screen(const Rig& rig, const chain::Item& item) {
  return check_item(
      Rig::venue(), rig.state().parameters,
      [&](const chain::Signer& signer) { return rig.state().credential(signer); }, item);
}

TEST(Ledger, ABadItemIsRefusedWithItsReasonAndChangesNothing) {
  Rig rig;
  const Bytes action = encode_action(chain::SetExit{{1}});
  const chain::Item good = rig.item(Rig::customer(0), action);
  const auto changed = [&](auto change) {
    chain::ItemBody body = good.body;
    change(body);
    return chain::sign_item(Rig::venue(), Rig::key_of(good.body.signer), body);
  };
  chain::Item forged = good;
  forged.signature[0] ^= 1U;
  const std::vector<std::pair<chain::Item, Reason>> cases{
      {forged, Reason::bad_signature},
      {changed([](auto& body) { --body.nonce; }), Reason::bad_nonce},
      {changed([](auto& body) { body.max_fee = 0; }), Reason::fee_too_low},
      {changed([](auto& body) { body.version = 2; }), Reason::bad_envelope},
      {changed([](auto& body) { body.action.pop_back(); }), Reason::bad_envelope},
      {changed([](auto& body) { body.action.resize(chain::max_item_size); }), Reason::item_too_large},
      {changed([](auto& body) { body.signer.id = 31; }), Reason::unknown_account},
      {changed([](auto& body) { body.signer.id = chain::insurance_fund.value; }), Reason::unknown_account},
      {rig.item({.kind = chain::SignerKind::session, .id = 1}, action), Reason::not_allowed},
  };
  const Amount had = rig.state().free({Rig::customer(0).id});
  for (const auto& [item, reason] : cases) {
    EXPECT_EQ(screen(rig, item), reason) << reason_text(reason);
    rig.include(item);
    EXPECT_EQ(rig.state().free({Rig::customer(0).id}), had) << reason_text(reason);
  }
  ASSERT_NE(rig.include(good), nullptr);
  rig.include(good);
  EXPECT_EQ(rig.state().free({Rig::customer(0).id}), had - Amount{1}) << "a replay pays no second fee";
}

TEST(Ledger, AnEthereumWalletOwnsAnAccount) {
  Rig rig;
  const Secret secret = hash({bytes_of("wallet")});
  const EvmAddress address = evm_address(secret).value();
  rig.deposit(chain::owner_of(address), bond_asset, {50});
  const AccountId account = *rig.state().owners.find(chain::owner_of(address));
  EXPECT_EQ(rig.state().accounts.find(account)->exit, address);
  const chain::ItemBody body{.signer = chain::Signer::of(account),
                             .nonce = 1,
                             .max_fee = 1,
                             .action = encode_action(chain::Withdraw{bond_asset, {20}, address})};
  EXPECT_EQ(screen(rig, sign_item_evm(Rig::venue(), hash({secret}), body)), Reason::bad_signature);
  EXPECT_EQ(rig.include(chain::sign_item_evm(Rig::venue(), secret, body))->outcome, (Outcome{.created = 1}));
  EXPECT_EQ(rig.state().free(account), Amount{29});
  EXPECT_EQ(rig.act(Rig::customer(0), chain::CancelWithdraw{1})->outcome.reason, Reason::unknown_withdrawal);
}

TEST(Ledger, ProceedsWaitForTheirSettle) {
  Rig rig;
  rig.send({1}, order(1, Side::sell, 100, 10));
  rig.send({2}, order(1, Side::buy, 100, 10));
  EXPECT_EQ(available(rig, 0, bond_asset), Amount{100'000});
  EXPECT_EQ(available(rig, 1, Rig::base), Amount{100'000});
  EXPECT_EQ(available(rig, 1, bond_asset), Amount{100'000 - 1005});
  rig.settle();
  EXPECT_EQ(available(rig, 0, bond_asset), Amount{101'000});
  EXPECT_EQ(available(rig, 1, Rig::base), Amount{100'010});
  EXPECT_TRUE(rig.is_sound());
}

TEST(Ledger, AnAuctionEndsThoughTheSequencerNeverSaysSo) {
  Rig rig;
  rig.send({1}, order(9, Side::sell, 100, 1));
  rig.send({2}, order(9, Side::buy, 100, 1));
  rig.log(EntryKind::control, encode(Control{WindowStep::collect}));
  rig.send({1}, order(1, Side::sell, 100, 10));
  rig.send({2}, order(1, Side::buy, 100, 10));
  ASSERT_TRUE(rig.engine().book({1}).collecting());
  rig.settle();
  EXPECT_FALSE(rig.engine().book({1}).collecting());
  EXPECT_EQ(available(rig, 1, Rig::base), Amount{100'011});
  EXPECT_TRUE(rig.is_sound());
}

TEST(Ledger, OneAccountCannotFillTheQueueOfWithdrawals) {
  Rig rig;
  const auto withdraw = [&](u32 index) {
    return rig.act(Rig::customer(index), chain::Withdraw{bond_asset, {1}, {1}})->outcome.reason;
  };
  for (int i = 0; i < 64; ++i, rig.now = rig.now + millis(100), rig.settle())
    ASSERT_EQ(withdraw(0), Reason::ok);
  EXPECT_EQ(withdraw(0), Reason::schedule_full);
  EXPECT_EQ(withdraw(1), Reason::ok);
  rig.attest(chain::WithdrawalPaid{1});
  EXPECT_EQ(withdraw(0), Reason::ok);
}

TEST(Ledger, ABarredVoterHasNoFreeItems) {
  Rig rig;
  ASSERT_EQ(rig.act(Rig::customer(0), rig.approved(chain::Jail{{0}}))->outcome.reason, Reason::ok);
  rig.now = rig.now + seconds(1);
  rig.settle();
  EXPECT_FALSE(rig.state().credential(Rig::voter({0})));
  EXPECT_TRUE(rig.state().credential(Rig::voter({1})));
}

TEST(Ledger, ADepositForANewIdentityDoesNotStopItsRotation) {
  Rig rig;
  const PublicKey fresh = sim::operator_key(100).public_key;
  const Schedule schedule = rig.fast.tip().schedule(Rig::venue());
  const Epoch activation = schedule.next_move(rig.now).epoch + 1;
  const Time due = schedule.start_of(activation);
  ASSERT_EQ(
      rig.act(Rig::customer(0), rig.approved(chain::RotateIdentity{{0}, fresh}, activation))->outcome.reason,
      Reason::ok);
  rig.deposit(fresh, bond_asset, {1});
  rig.now = due;
  rig.settle();
  EXPECT_EQ(rig.state().owners.find(fresh)->value, Rig::wallet({0}).id);
}

TEST(Ledger, ANewBridgeKeyHasItsNoncesAfresh) {
  Rig rig;
  const chain::Signer bridge = chain::Signer::bridge_of(0);
  rig.include(
      chain::sign_item_evm(Rig::venue(), sim::bridge_key(0),
                           {.signer = bridge, .nonce = ~u64{0}, .action = encode_action(chain::Attest{})}));
  ASSERT_EQ(rig.state().credential(bridge)->usage.nonce, ~u64{0});
  const Schedule schedule = rig.fast.tip().schedule(Rig::venue());
  const Epoch activation = schedule.next_move(rig.now).epoch + 1;
  const Time due = schedule.start_of(activation);
  rig.act(Rig::customer(0), rig.approved(chain::RotateBridgeKeys{{0}, {0xa1}, {0xa2}}, activation));
  rig.now = due;
  rig.settle();
  EXPECT_EQ(rig.state().credential(bridge)->usage.nonce, 0U);
}

TEST(Ledger, AProposalThatNoLongerFitsIsToldAsLapsed) {
  Rig rig;
  const Schedule schedule = rig.fast.tip().schedule(Rig::venue());
  const Epoch activation = schedule.next_move(rig.now).epoch + 1;
  const Time due = schedule.start_of(activation);
  const chain::AssetTerms asset{.symbol = *Symbol::from("NEW"), .token = {0xa1}};
  for (u32 who = 0; who < 2; ++who)
    ASSERT_EQ(rig.act(Rig::customer(who), rig.approved(asset, activation))->outcome.reason, Reason::ok);
  rig.now = due;
  rig.settle();
  const std::vector<chain::Lapse> lapses = rig.fast.chain()->take_lapses();
  ASSERT_EQ(lapses.size(), 1U);
  EXPECT_EQ(lapses.front().nonce, rig.state().proposals);
  EXPECT_EQ(lapses.front().reason, Reason::name_taken);
}

TEST(Ledger, ALeapSecondReachesTheSchedule) {
  Rig rig;
  ASSERT_EQ(rig.act(Rig::customer(0), rig.approved(chain::OverrideHome{.epoch = {2}, .leap_second = 1}))
                ->outcome.reason,
            Reason::ok);
  rig.now = rig.now + seconds(1);
  rig.settle();
  ASSERT_EQ(rig.state().amendments.size(), 1U);
  EXPECT_EQ(std::get<ConfigureEpoch>(rig.state().amendments.front().body.action).leap_second, 1);
}

TEST(Ledger, AReassignmentNeedsFourOperatorsAndIsForOneEpochAndHome) {
  const Rig rig;
  SignedFenceOrder order{.order = {.step = FenceStep::sign},
                         .mandate = rig.approved(chain::Reassign{{1}, {2}})};
  order.order.passage.handoff.record.next.epoch = {1};
  order.order.record.next.home = {2};
  const auto holds = [&](auto change) {
    SignedFenceOrder changed = order;
    change(changed);
    return check_mandate(Rig::venue(), rig.state(), changed).has_value();
  };
  EXPECT_TRUE(holds([](auto&) {}));
  EXPECT_FALSE(holds([](auto& one) { one.mandate.reset(); }));
  EXPECT_FALSE(holds([](auto& one) { one.mandate->approvals.pop_back(); }));
  EXPECT_FALSE(holds([](auto& one) { one.mandate->approvals[0].signature[0] ^= 1U; }));
  EXPECT_FALSE(holds([](auto& one) { one.order.record.next.home = {0}; }));
  EXPECT_FALSE(holds([](auto& one) { one.order.passage.handoff.record.next.epoch = {4}; }));
}

TEST(Ledger, EvidenceOfAnEpochToComeLeavesNoRecord) {
  Rig rig;
  const auto accuse = [&](Epoch epoch) {
    const auto head = [&](u64 time) {
      const BlockHeader header{.epoch = epoch, .time = {time}, .progress = Progress{}};
      return SignedHeader{.header = header, .signature = Rig::venue().sign(sim::keys_of({}).signing, header)};
    };
    return rig.act(Rig::customer(0), chain::Accuse{chain::DoubleBlock{{}, head(1), head(2)}})->outcome.reason;
  };
  EXPECT_EQ(accuse({1000}), Reason::too_soon);
  EXPECT_EQ(accuse({}), Reason::ok);
  for (const Reason reason :
       {Reason::bad_evidence, Reason::bad_evidence, Reason::bad_evidence, Reason::rate_limited})
    EXPECT_EQ(rig.act(Rig::customer(0), chain::Accuse{chain::WrongExclusion{}})->outcome.reason, reason)
        << "it is costly to refute";
}

TEST(Ledger, NoMoreFillsWaitThanOrdersCanRest) {
  Rig rig;
  rig.send({1}, order(1, Side::sell, 10, 100));
  for (u32 id = 0; id < 70; ++id) rig.send({2}, order(id, Side::buy, 10, 1, TimeInForce::ioc));
  EXPECT_EQ(rig.engine().escrow->holds.size(), 64U);
  EXPECT_TRUE(rig.is_sound());
}

TEST(Ledger, ClaimsAboveTheBondShareIt) {
  Rig rig;
  rig.send({1}, order(1, Side::sell, 3000, 3));
  rig.send({1}, order(2, Side::sell, 6000, 1));
  rig.send({2}, order(1, Side::buy, 6000, 4), true);
  rig.settle();
  EXPECT_EQ(available(rig, 0, bond_asset), Amount{100'000 + 600 + 400});
  EXPECT_EQ(available(rig, 0, Rig::base), Amount{100'000});
  EXPECT_EQ(available(rig, 1, bond_asset), Amount{100'000});
  EXPECT_TRUE(rig.state().free(chain::insurance_fund).zero());
  EXPECT_TRUE(rig.is_sound());
}

TEST(Ledger, AnOrderBelongsToThePacketThatLastReplacedIt) {
  Rig rig;
  rig.send({1}, order(1, Side::sell, 200, 5));
  rig.send({1}, order(2, Side::sell, 100, 1));
  rig.send({1}, Message::replace({1}, {101}, {5}), true);
  rig.send({2}, order(1, Side::buy, 101, 6));
  rig.settle();
  EXPECT_EQ(available(rig, 1, Rig::base), Amount{100'001}) << "the good order's fill stands";
  EXPECT_TRUE(rig.is_sound());
}

TEST(Ledger, MessageFeesGoByClassAndCarryTheirRemainder) {
  Rig rig;
  rig.send({1}, order(1, Side::buy, 10, 1));  // betters the best price
  for (u32 id = 2; id < 13; ++id) rig.send({1}, order(id, Side::buy, 10, 1));
  rig.send({2}, order(1, Side::sell, 10, 1));  // crosses
  for (int second = 0; second < 4; ++second) {
    rig.now = rig.now + seconds(1);
    rig.settle();
  }
  EXPECT_EQ(rig.engine().escrow->dues[Rig::customer(0).id], Amount{700'000 + 11 * 30'000 - million});
  EXPECT_EQ(rig.engine().escrow->dues[Rig::customer(1).id], Amount{});
  EXPECT_EQ(available(rig, 0, bond_asset), Amount{100'000 - 10 - 11 * 11 - 1})
      << "a fill, reserves, and one unit";
  EXPECT_TRUE(rig.is_sound());
}

TEST(Ledger, ASequencerCannotLogWhatOnlyTheChainMayDirect) {
  Rig rig;
  const Action credit = Credit{.account = {Rig::customer(0).id}, .asset = bond_asset, .amount = {5}};
  rig.log(EntryKind::directive, encode(chain::Directive{credit}));
  rig.log(EntryKind::control, encode(Control{AdmitAccount{.account = {21}}}));
  const Message message = order(1, Side::buy, 10, 1);
  chain::Item hint = rig.item({.kind = chain::SignerKind::forced, .id = 1},
                              encode_action(chain::Force{rig.packet({1}, {&message, 1})}));
  hint.signature[0] ^= 1U;
  rig.log(EntryKind::control, encode(Control{hint}));
  EXPECT_EQ(available(rig, 0, bond_asset), Amount{100'000});
  EXPECT_EQ(rig.engine().account_count, 20U);
  hint.signature[0] ^= 1U;
  for (int twice = 0; twice < 2; ++twice) rig.log(EntryKind::control, encode(Control{hint}));
  EXPECT_EQ(rig.engine().order_count(), 1U);
}

TEST(Ledger, BothEnginesAgreeOnRandomTrading) {
  u64 fills = 0;
  for (u64 seed = 0; seed < 12; ++seed) {
    Rig rig;
    Random random(seed);
    for (u32 step = 0; step < 150; ++step) {
      const u32 who = random.below(2);
      const AssetId asset{static_cast<u16>(random.between(1, 2))};
      const OrderId id{random.below(8)};
      const std::array messages{order(id.value, static_cast<Side>(random.below(2)), random.between(98, 102),
                                      random.between(1, 400), static_cast<TimeInForce>(random.below(4))),
                                Message::replace(id, {random.between(98, 102)}, {random.between(1, 400)}),
                                Message::cancel(id)};
      if (random.percent(70))
        rig.send({who + 1}, messages[random.percent(70) ? 0 : random.between(1, 2)],
                 step > 100 && random.percent(5));
      if (random.percent(20)) rig.settle();
      if (random.percent(5))
        rig.act(Rig::customer(who), chain::Deallocate{.asset = asset, .amount = {random.between(1, 60'000)}});
      if (random.percent(3))
        rig.act(Rig::customer(who), chain::Allocate{.asset = asset, .amount = {random.between(1, 60'000)}});
      if (step > 120 && random.percent(3)) rig.act(Rig::customer(who), chain::Close{{{}, {who + 1}}});
      if (random.percent(10)) rig.now = rig.now + seconds(1);
      ASSERT_TRUE(rig.is_sound()) << "seed " << seed << ", step " << step;
    }
    fills += rig.engine().escrow->row.fills;
  }
  EXPECT_GT(fills, 60U);
}

TEST(Mempool, ItemsThatCannotRunKeepNobodyOut) {
  const Rig rig;
  chain::Mempool mempool(Rig::venue());
  const SigningKey key = Rig::key_of(Rig::customer(0));
  const auto add = [&](u32 account, u64 nonce) {
    const chain::Signer signer{.id = account};
    mempool.brief({.parameters = rig.state().parameters,
                   .credentials = {{signer, chain::Credential{.key = key.public_key}}}});
    return mempool.add(
        chain::sign_item(Rig::venue(), key,
                         {.signer = signer, .nonce = nonce, .action = encode_action(chain::SetExit{{1}})}),
        rig.now);
  };
  for (u32 account = 1; account <= 40; ++account) {
    for (u64 nonce = 2; nonce < 300; ++nonce) add(account, nonce);
  }
  EXPECT_EQ(mempool.size(), 2048U);
  for (u32 account = 100; account < 9000; ++account) ASSERT_EQ(add(account, 1), Reason::ok);
  EXPECT_EQ(mempool.size(), 8192U);
}

TEST(Mempool, EachSignersItemsGoByNonceAndWithinItsRate) {
  const Rig rig;
  const chain::Signer signer = Rig::customer(0);
  chain::Mempool mempool(Rig::venue());
  mempool.brief(
      {.parameters = rig.state().parameters, .credentials = {{signer, rig.state().credential(signer)}}});
  const u64 last = rig.state().credential(signer)->usage.nonce;
  const auto item = [&](u64 ahead) {
    return chain::sign_item(Rig::venue(), Rig::key_of(signer),
                            {.signer = signer,
                             .nonce = last + ahead,
                             .max_fee = 1,
                             .action = encode_action(chain::SetExit{{1}})});
  };
  for (u64 ahead = 150; ahead > 1; --ahead) ASSERT_EQ(mempool.add(item(ahead), rig.now), Reason::ok);
  EXPECT_TRUE(mempool.choose({}, rig.now, 500).empty());
  ASSERT_EQ(mempool.add(item(1), rig.now), Reason::ok);
  const ConsensusBlock block{.height = {99},
                             .annex = chain::Annex{.items = mempool.choose({}, rig.now, 500)}};
  const auto& items = block.annex->items;
  ASSERT_EQ(items.size(), 101U) << "ten seconds' worth at once";
  EXPECT_EQ(mempool.check({}, items, rig.now, rig.now), Reason::ok);
  EXPECT_EQ(mempool.check({&block}, std::span(items).first(1), rig.now, rig.now), Reason::bad_nonce);
  EXPECT_EQ(mempool.check({}, std::span(items).subspan(1), rig.now, rig.now), Reason::bad_nonce);
  mempool.follow(block, rig.now, rig.now);
  EXPECT_EQ(mempool.size(), 49U);
  EXPECT_EQ(mempool.choose({}, rig.now + seconds(1), 500).size(), 10U);
}

}  // namespace

}  // namespace sunbook
