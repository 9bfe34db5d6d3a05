#pragma once

#include "client/tagger.hpp"
#include "replica/replica.hpp"
#include "sim/bank.hpp"

namespace sunbook {

// A chain's state on both engines, fed with commits that no voter has checked. It begins with two funded
// accounts, each with a session.
class ChainRig {
 public:
  static constexpr AssetId base{2};

  ChainRig() {
    commit({.failovers = {{.tenure = {1}}}});
    for (u32 i = 0; i < 2; ++i) {
      for (const AssetId asset : {chain::bond_asset, base})
        deposit(key_of(customer(i)).public_key, asset, {1'000'000});
      act(customer(i), chain::SetExit{exit_of(customer(i))});
    }
    for (const Seat seat : chain::all_seats()) act(wallet(seat), chain::SetExit{exit_of(wallet(seat))});
    chain::HoldKeys hold;
    for (const Seat seat : chain::all_seats())
      hold.holdings.push_back({.id = {{}, seat}, .key = committee_keys().of[seat.value]});
    for (const Seat seat : chain::all_seats()) act(voter(seat), hold);
    for (u32 i = 0; i < 2; ++i) {
      act(customer(i), opening(i));
      for (const AssetId asset : {chain::bond_asset, base})
        act(customer(i), chain::Allocate{.asset = asset, .amount = {100'000}});
    }
    for (const Seat seat : chain::all_seats())
      act(voter(seat), chain::JudgeAnchors{.good = {{{{}, {1}}, {}}, {{{}, {2}}, {}}}});
    settle();
  }

  static const Venue& venue() {
    static const Venue one(sim::genesis_of({.voters = chain::seats,
                                            .standbys = 0,
                                            .limits = {.orders = 64,
                                                       .accounts = 32,
                                                       .sessions = 4,
                                                       .assets = 4,
                                                       .books = 2,
                                                       .history_records = 1024},
                                            .chain = sim::small_parameters()}),
                           sim::cheap_signatures());
    return one;
  }
  static chain::Signer wallet(Seat seat) { return {.id = 4U + 3U * seat.value}; }
  static chain::Signer voter(Seat seat) {
    return {.kind = chain::SignerKind::node, .id = u32{chain::seats} + seat.value};
  }
  static chain::Signer customer(u32 index) { return {.id = 19 + index}; }
  static EvmAddress exit_of(const chain::Signer& account) { return {0xe1, static_cast<u8>(account.id)}; }
  static Secret secret_of(u32 index) { return hash({encode(index)}); }
  static SigningKey key_of(const chain::Signer& signer) {
    if (signer.kind == chain::SignerKind::node) return sim::keys_of({static_cast<u8>(signer.id)}).signing;
    if (signer.kind != chain::SignerKind::account)
      return chain::session_signing_key(venue(), secret_of(signer.id - 1));
    return signer.id < customer(0).id ? sim::operator_key((signer.id - 4) / 3) : sim::key_of({signer.id});
  }
  static const chain::EpochKeys& committee_keys() {
    static const chain::EpochKeys keys{.of = {{{9}, {10}, {11}, {12}, {13}}}};
    return keys;
  }
  // Its anchors are nothing in particular, since no voter is there to check them.
  static chain::Open opening(u32 index) {
    return {.terms = {.key = exchange_public_key(secret_of(index))},
            .signing_key = chain::session_signing_key(venue(), secret_of(index)).public_key,
            .bond = 1000,
            .anchors = {{}}};
  }

  [[nodiscard]] chain::Item item(const chain::Signer& signer, Bytes action) const {
    const u64 nonce = state().credential(signer).value_or(chain::Credential{}).usage.nonce + 1;
    chain::ItemBody body{.signer = signer, .nonce = nonce, .max_fee = 5, .action = std::move(action)};
    return signer.kind == chain::SignerKind::bridge ? sign_item_evm(venue(), sim::bridge_key(signer.id), body)
                                                    : sign_item(venue(), key_of(signer), body);
  }
  // Null if it was passed over, or is a node's.
  const chain::ItemReceipt* include(const chain::Item& one) {
    commit({.annex = chain::Annex{.items = {one}}});
    return state().receipts.find(venue().digest(one.body));
  }
  const chain::ItemReceipt* act(const chain::Signer& signer, const chain::Action& action) {
    return include(item(signer, encode_action(action)));
  }

  [[nodiscard]] chain::Govern approved(const chain::Motion& motion, Epoch activation = {}) const {
    chain::Govern govern{
        .proposal = {.nonce = state().proposals + 1, .activation = activation, .motion = motion}};
    for (u8 seat = 1; seat < chain::seats; ++seat)
      govern.approvals.push_back({{seat}, venue().sign(sim::operator_key(seat), govern.proposal)});
    return govern;
  }

  // As the contract's next event, by three operators.
  void attest(const decltype(chain::BridgeEvent::what)& what) {
    const chain::Attest action{{{.number = state().bridge.events + 1, .what = what}}};
    for (u32 owner = 1; owner < 4; ++owner) act(chain::Signer::bridge_of(owner), action);
  }
  void deposit(const PublicKey& owner, AssetId asset, Amount amount, const EvmAddress& sender = {0x5e}) {
    attest(chain::Deposit{.sender = sender, .owner = owner, .token = sim::token_of(asset), .amount = amount});
  }

  // Each makes one block, of one entry. `busted` has its packet excluded.
  void log(EntryKind kind, ByteView payload, SessionId busted = {}) {
    now = now + millis(1);
    std::array<u8, entry_header_size + max_entry_payload> buffer{};
    Bytes entries(buffer.data(),
                  write_entry(buffer.data(), {.stamp = now, .kind = kind, .payload = payload}));
    const BlockHeader header = fast.tip().of(first_group).next_header(entries, now, Phase::trading);
    ConsensusBlock block{.ranges = {{.first = header.height, .last = {.header = header}}},
                         .annex = chain::Annex{}};
    if (busted != SessionId{}) block.annex->exclusions.push_back({.session = busted, .from = now});
    commit(std::move(block), {std::make_shared<const Block>(header, std::move(entries))});
  }
  void settle() {
    log(EntryKind::control,
        encode(Control{Settle{.block = fast.tip().of(first_group).block, .height = fast.tip().height}}));
  }
  [[nodiscard]] Bytes packet(SessionId session, std::span<const Message> messages) const {
    return make_request({.session = session, .number = engine().session(session).next_packet}, messages, {});
  }
  void send(SessionId session, const Message& message, bool busted = false) {
    log(EntryKind::packet, packet(session, {&message, 1}), busted ? session : SessionId{});
  }

  [[nodiscard]] const chain::State& state() const { return fast.chain()->state(); }
  [[nodiscard]] const EngineState& engine() const { return fast.of(first_group).state(); }
  // Whether the engines agree, and every unit that was deposited is somewhere.
  bool is_sound() { return fast.state_root() == plain.state_root() && !sim::find_lost_money(fast); }

  Replica fast{venue(), {}};
  Replica plain{venue(), {.kind = EngineKind::reference}};
  Time now = sim::start_time;

 private:
  void commit(ConsensusBlock block, Chain blocks = {}) {
    block.height = fast.tip().height + 1;
    block.round = block.height.value;
    block.annex = block.annex.value_or(chain::Annex{});
    const Commit whole{.decision = {.block = std::move(block)}, .blocks = std::move(blocks)};
    fast.apply(whole);
    plain.apply(whole);
  }
};

}  // namespace sunbook
