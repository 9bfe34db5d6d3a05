// A chain's items and entries, its clients' datagrams, and its part of a snapshot.
#include "client/panel.hpp"
#include "fuzz/targets.hpp"
#include "steward/notary.hpp"
#include "support/chain_rig.hpp"

namespace sunbook::test {

namespace {

using Rig = ChainRig;

// A part's mode says what it is, and who signs it.
constexpr u8 is_item = 0x80;
constexpr u8 is_entry = 0x40;
const std::array signers{Rig::customer(0),
                         Rig::wallet({1}),
                         Rig::voter({1}),
                         chain::Signer{.kind = chain::SignerKind::session, .id = 1},
                         chain::Signer{.kind = chain::SignerKind::forced, .id = 1},
                         chain::Signer::bridge_of(1),
                         chain::Signer::bridge_of(2),
                         chain::Signer::bridge_of(3)};

bool fuzz_ledger(ByteView input) {
  Rig rig;
  bool has_effect = false;
  for (const Part& part : split_parts(input)) {
    if (part.has(is_entry)) {
      if (part.bytes.size() <= max_entry_payload)
        rig.log(static_cast<EntryKind>(part.mode & 7U), part.bytes, {part.mode >> 3U & 3U});
      continue;
    }
    const auto item = part.has(is_item) ? decode<chain::Item>(part.bytes)
                                        : rig.item(signers[part.mode % signers.size()], part.bytes);
    const chain::ItemReceipt* receipt = item ? rig.include(*item) : nullptr;
    has_effect = has_effect || (receipt != nullptr && receipt->outcome.reason == Reason::ok);
  }
  for (int second = 0; second < 2; ++second, rig.now = rig.now + seconds(1)) rig.settle();
  invariant(rig.is_sound());
  return has_effect;
}

std::vector<Bytes> ledger_seeds() {
  const Rig rig;
  const Venue& venue = Rig::venue();
  const auto by = [](u8 signer, const chain::Action& action) {
    return Part{.mode = signer, .bytes = encode_action(action)};
  };
  const chain::Attest attest{
      {{5, 1, chain::Deposit{.sender = {2}, .owner = {1}, .token = sim::token_of({1}), .amount = {1}}},
       {6, 1, chain::WithdrawalPaid{1}},
       {7, 1, chain::PostAnchored{1}},
       {8, 1, chain::Rotation{1}},
       {9, 1, chain::EscapeEntered{}}}};
  const auto packet = [&](u32 session, Side side) {
    const Message message = Message::new_order({1}, {1}, OrderFlags::of(side), {100}, {3});
    return rig.packet({session}, {&message, 1});
  };
  const auto governed = [&](const chain::Motion& motion) {
    chain::Govern govern{.proposal = {.nonce = 1, .activation = {9}, .motion = motion}};
    for (u8 seat = 0; seat < 4; ++seat)
      govern.approvals.push_back({{seat}, venue.sign(sim::operator_key(seat), govern.proposal)});
    return by(0, govern);
  };
  SignedHeader first{.header = {.progress = Progress{}}};
  SignedHeader second{.header = {.time = {1}, .progress = Progress{}}};
  for (SignedHeader* head : {&first, &second})
    head->signature = venue.sign(sim::keys_of({}).signing, head->header);
  const Enrolment newcomer{
      .node = sim::keys_of({40}).identity(*Name::from("new"), Role::observer, {}, {}, {1}),
      .addresses = {.peer = Address::loopback(1)}};
  const Part settle{.mode = is_entry | 1, .bytes = encode(Control{Settle{.height = {1000}}})};
  return {
      join_parts({by(0, Rig::opening(2)), by(3, chain::Extend{{{}, {1}}, {{}}}),
                  by(3, chain::Rebind{{{}, {1}}, Address::loopback(1)}), by(0, chain::Close{{{}, {1}}})}),
      join_parts({by(3, chain::Deallocate{.asset = {2}, .amount = {5}}), settle,
                  by(0, chain::Withdraw{{2}, {7}, {1}}), by(0, chain::CancelWithdraw{1}),
                  by(0, chain::MoveFunds{.asset = {1}, .amount = {1}})}),
      join_parts({by(4, chain::Force{packet(1, Side::sell)}),
                  settle,
                  {.mode = is_entry | 16, .bytes = packet(2, Side::buy)},
                  settle}),
      join_parts({by(0, chain::Withdraw{{2}, {7}, {1}}), by(5, attest), by(6, attest), by(7, attest),
                  by(5, chain::Countersign{})}),
      join_parts({by(1, chain::PostBond{.amount = {1}}), by(1, chain::CertifyNode{newcomer, {9}})}),
      join_parts({by(2, chain::HoldKeys{{{.id = {{1}, {0}}, .key = {9}, .wraps = {{.to = {7}}}}}}),
                  by(2, chain::AskKeys{{{}}}), by(2, chain::RevealKeys{{{}}}), by(2, chain::CommitVote{}),
                  by(2, chain::Fairness{}), by(0, chain::SetExit{{1}})}),
      join_parts(
          {by(0, chain::Accuse{chain::DoubleBlock{{}, first, second}}),
           by(0, chain::Accuse{chain::DoubleVote{}}), by(0, chain::Accuse{chain::DoubleCommit{}}),
           by(0, chain::Accuse{chain::WrongExclusion{
                     .block = {.ranges = {{.last = first}}, .annex = chain::Annex{.sequencers = {{1}}}},
                     .headers = {first.header},
                     .disclosure = {.session = {1}, .sequencer = {1}}}})}),
      join_parts({governed(chain::SetParameter{1, 7}),
                  {.mode = is_item,
                   .bytes = encode(rig.item(Rig::customer(1), encode_action(chain::SetExit{{1}})))}}),
      join_parts({governed(chain::ReplaceOperator{
          {2}, {.name = *Name::from("new"), .identity = {1}, .bridge_key = {2}, .guardian_key = {3}}})}),
  };
}

struct Loop final : DatagramSink {
  void send(std::span<const Datagram> datagrams) override {
    for (const Datagram& one : datagrams) sent.emplace_back(std::from_range, one.bytes);
  }
  std::vector<Bytes> sent;
};

SessionKeys voter_keys(NodeId voter) {
  const PublicKey key = exchange_public_key(Rig::secret_of(0));
  return chain::derive_voter_keys(shared_secret(sim::keys_of(voter).exchange, key).value(), key, voter);
}

Bytes tagged(Bytes bytes, const TagKey& key) {
  append(bytes, siphash(key, bytes));
  return bytes;
}

// Inquiries of a client and attestations of two voters, each with a good tag.
bool fuzz_inquiries(ByteView input) {
  static const Rig rig;
  static const std::array keys{voter_keys({5}), voter_keys({6})};
  Loop loop;
  chain::Notary notary(Rig::venue(), {5}, sim::keys_of({5}).exchange, loop);
  chain::Panel panel(Rig::secret_of(0), std::array{endpoint_of({5}, Rig::venue().node({5}), {}),
                                                   endpoint_of({6}, Rig::venue().node({6}), {})});
  Listener listener;
  RecordStream records(listener, {1});
  records.add({1}, {.kind = RecordKind::opened});
  bool heard = false;
  for (const Part& part : split_parts(input)) {
    if (part.has(2)) {
      heard = panel.receive(tagged(part.bytes, keys[part.mode & 1U].response), {1}, rig.now) || heard;
      panel.weigh(records);
      std::ignore = panel.agreed_keys();
    } else {
      notary.receive(rig.fast, tagged(part.bytes, keys[0].request), {}, rig.now);
      notary.attest(rig.fast, rig.now);
    }
  }
  for (const Bytes& answer : loop.sent)
    invariant(answer.size() <= max_datagram && panel.receive(answer, {1}, rig.now));
  return heard || !loop.sent.empty();
}

std::vector<Bytes> inquiry_seeds() {
  const auto attestation = [](u8 voter) {
    return Part{.mode = static_cast<u8>(2 + voter),
                .bytes = encode(chain::Attestation{.session = {1},
                                                   .voter = {static_cast<u8>(5 + voter)},
                                                   .packet = {1},
                                                   .first = {1},
                                                   .next = {3},
                                                   .records = {{}, {}},
                                                   .keys = {{}}})};
  };
  const chain::Inquiry inquiry{.session = {1},
                               .number = 1,
                               .first = {1},
                               .wants_records = 1,
                               .wants_keys = 1,
                               .disclosure = chain::Disclosure{.session = {1}, .index = 3},
                               .item = chain::Item{}};
  return {join_parts({{.bytes = encode(inquiry)}}), join_parts({attestation(0), attestation(1)})};
}

bool fuzz_ledger_snapshot(ByteView input) {
  Directory directory(Rig::venue());
  chain::Ledger ledger(Rig::venue(), directory);
  Reader reader(input);
  ledger.restore(reader);
  const Hash root = ledger.root();
  Bytes saved;
  ledger.save(saved);
  Reader again(saved);
  ledger.restore(again);
  invariant(again.finished() && ledger.root() == root);
  return reader.finished();
}

std::vector<Bytes> ledger_snapshot_seeds() {
  Bytes saved;
  Rig().fast.chain()->save(saved);
  return {saved};
}

}  // namespace

const FuzzTarget ledger_target{"ledger", fuzz_ledger, ledger_seeds};
const FuzzTarget inquiry_target{"inquiry", fuzz_inquiries, inquiry_seeds};
const FuzzTarget ledger_snapshot_target{"ledger_snapshot", fuzz_ledger_snapshot, ledger_snapshot_seeds};

}  // namespace sunbook::test
