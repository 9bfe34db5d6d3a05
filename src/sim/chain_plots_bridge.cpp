// The plots about a chain's bridge.
#include "sim/chain_plots.hpp"

namespace sunbook::sim::plots {

namespace {

using BridgeNews = decltype(chain::BridgeEvent::what);

// The first that is cut from now on.
chain::Post await_post(Director& d) {
  const u64 number = state_of(d).bridge.cuts + 1;
  d.world.run_until("no post is published", [&] { return state_of(d).post(number) != nullptr; });
  return *state_of(d).post(number);
}

}  // namespace

void withdrawals_are_posted(Director& d) {
  Bank& bank = d.traffic.bank();
  const Bank::Holder owner = bank.customer(0);
  const u32 id = bank.transact(owner, chain::Withdraw{base, {70}, {7}}).created;
  d.kill(any_member(d), millis(d.world.random.between(200, 2500)));
  const chain::Post first = await_post(d);
  const auto has_it = [&](const chain::Post& post) {
    return is_in_post(*state_of(d).withdrawals.find(id), post.number, *state_of(d).posts.find(post.number));
  };
  Director::expect(has_it(first), "the next post has the withdrawal");
  expect_outcome(d, owner, chain::CancelWithdraw{id}, Reason::too_late);
  bank.attest(std::array{BridgeNews{chain::WithdrawalPaid{id}}});
  const chain::Post second = await_post(d);
  Director::expect(has_it(first) && !has_it(second), "only posts after its payment lack it");
  bank.attest(std::array{
      BridgeNews{chain::PostAnchored{second.number, id_of(*d.world.venue.genesis().chain, second)}}});
  Director::expect(state_of(d).withdrawals.find(id) == nullptr, "it is then forgotten");
}

void false_post_is_signed(Director& d) {
  const Bank::Holder reporter = d.traffic.bank().customer(0);
  const auto accusation = [&](const chain::Post& post, Seat seat) {
    return chain::Accuse{
        chain::BadPost{post, evm_sign(bridge_key(seat.value), id_of(*d.world.venue.genesis().chain, post))}};
  };
  chain::Post post = await_post(d);
  const Seat spared{static_cast<u8>(d.world.random.below(chain::seats))};
  expect_outcome(d, reporter, accusation(post, spared), Reason::bad_evidence);
  post.number += 100;
  expect_outcome(d, reporter, accusation(post, spared), Reason::too_soon);
  post.number -= 100;
  post.withdrawal_root[0] ^= 1U;
  for (const Seat seat : chain::all_seats()) {
    if (seat == spared) continue;
    d.world.host_of(seat, Role::voter).honest = false;
    expect_outcome(d, reporter, accusation(post, seat));
    Director::expect(state_of(d).free(state_of(d).operators[seat.value].bond).zero(), "the whole bond goes");
  }
  await_post(d);
}

void escape_halts_the_chain(Director& d) {
  Bank& bank = d.traffic.bank();
  d.wait(millis(200));
  for (Trader& trader : d.world.traders) trader.doomed = true;
  bank.attest(std::array{BridgeNews{chain::EscapeEntered{}}});
  const u64 cuts = state_of(d).bridge.cuts;
  expect_outcome(d, bank.customer(0), chain::Withdraw{base, {1}, {7}}, Reason::escaped);
  d.wait(seconds(4));
  Director::expect(
      std::ranges::all_of(state_of(d).sessions.rows() | std::views::values,
                          [](const chain::Session& one) { return one.standing == chain::Standing::ended; }),
      "every session has ended");
  Director::expect(state_of(d).bridge.cuts == cuts && state_of(d).bridge.petitions.empty(),
                   "nothing more is posted");
}

}  // namespace sunbook::sim::plots
