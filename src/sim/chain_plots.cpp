#include "sim/chain_plots.hpp"

#include <fmt/format.h>

namespace sunbook::sim::plots {

Seat sequencing_seat(Director& d) { return d.oracle().tip().seats(d.world.venue).front(); }

Host& any_member(Director& d) {
  return d.world.host_of(
      {static_cast<u8>((sequencing_seat(d).value + d.world.random.between(1, 4)) % chain::seats)},
      Role::voter);
}

chain::Conviction await_conviction(Director& d, Seat seat, chain::Offence offence) {
  const auto& convictions = state_of(d).convictions.rows();
  const auto find = [&] {
    return std::ranges::find_if(convictions, [&](const auto& row) {
      return row.first.owner == seat.value && row.first.offence == offence;
    });
  };
  d.world.run_until(fmt::format("nobody is convicted of {}", name_of(offence)),
                    [&] { return find() != convictions.end(); });
  return find()->second;
}

void expect_outcome(Director& d, const Bank::Holder& signer, const chain::Action& action, Reason reason) {
  const Reason got = d.traffic.bank().transact(signer, action).reason;
  Director::expect(got == reason, fmt::format("{} ends in {}, and not in {}",
                                              name_of(static_cast<chain::ActionKind>(action.index())),
                                              reason_text(reason), reason_text(got)));
}

Amount allocation(Director& d, AccountId account, AssetId asset) {
  const Balance& balance = d.oracle().chain()->replica().of(first_group).state().balance(account, asset);
  return balance.available + balance.reserved;
}

// No plot lasts for 256 intervals, so the low bits are the whole of one.
Bytes retag(const Trader& trader, const Host& sequencer, Bytes packet, Tag committee_tag) {
  const Secret& secret = trader.setup.secret;
  const RequestHeader header = Request::parse(packet).value().header();
  const SessionKeys keys =
      derive_session_keys(shared_secret(secret, exchange_public_key(sequencer.keys.exchange)).value(),
                          exchange_public_key(secret), {header.epoch}, sequencer.id());
  u8* tags = &packet[packet.size() - 2 * sizeof(Tag)];
  encode_at(encode_at(tags, u64{header.interval}), committee_tag);
  encode_at(tags, siphash(keys.request, packet));
  return packet;
}

bool is_for_the_log(const Packet& packet, const Host& sequencer) {
  const auto request = sequencer.takes_orders_at(packet.to) ? Request::parse(packet.bytes) : std::nullopt;
  return request && request->message(0).kind != MessageKind::poll;
}

void send_as(Director& d, const Host& voter, const chain::Action& action) {
  d.traffic.bank().send(chain::sign_item(d.world.venue, voter.keys.signing,
                                         {.signer = chain::Signer::of(voter.id()),
                                          .nonce = voter.clock().value,
                                          .action = encode_action(action)}));
}

}  // namespace sunbook::sim::plots
