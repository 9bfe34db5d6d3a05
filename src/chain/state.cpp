#include "chain/state.hpp"

namespace sunbook::chain {

u8 State::holder(Seat seat, Epoch in) const {
  const auto found = std::ranges::find_last_if(
      operators, [&](const Operator& one) { return one.seat == seat && one.from <= in; });
  return static_cast<u8>(found.begin() - operators.begin());
}

std::optional<u8> State::operator_of(AccountId wallet) const {
  const auto found = std::ranges::find(operators, wallet, &Operator::wallet);
  return found == operators.end() ? std::nullopt : std::optional(static_cast<u8>(found - operators.begin()));
}

AssetId State::asset_of(const EvmAddress& token) const {
  const auto found = std::ranges::find(assets, token, [](const Listed& one) { return one.terms.token; });
  return {static_cast<u16>(found == assets.end() ? 0 : found - assets.begin() + 1)};
}

const Post* State::post(u64 number) const {
  const PostRecord* record = posts.find(number);
  return record != nullptr && record->id != Hash{} ? &std::get<Post>(petitions.find(record->id)->instruction)
                                                   : nullptr;
}

std::optional<Credential> State::credential(const Signer& signer) const {
  if (signer.kind == SignerKind::session || signer.kind == SignerKind::forced) {
    const Session* session = sessions.find({signer.group, {signer.id}});
    if (session == nullptr || session->standing > Standing::open) return std::nullopt;
    return Credential{.key = session->signing_key,
                      .usage = signer.kind == SignerKind::forced ? session->forced : session->usage,
                      .payer = session->account};
  }
  if (signer.group != GroupId{}) return std::nullopt;
  if (signer.kind == SignerKind::node) {
    if (signer.id >= nodes.size() || !speakers.has({static_cast<u8>(signer.id)})) return std::nullopt;
    return Credential{.key = nodes[signer.id].identity.signing_key, .usage = nodes[signer.id].usage};
  }
  if (signer.kind == SignerKind::bridge) {
    if (signer.id >= operators.size()) return std::nullopt;
    const Operator& one = operators[signer.id];
    // One that has left may have to sign the rotation that retires its key.
    if (!is_serving(signer.id) && !bridge.heeds(one.entry.bridge_key)) return std::nullopt;
    return Credential{.key = owner_of(one.entry.bridge_key), .usage = one.bridge_usage};
  }
  const AccountId id{signer.id};
  const Account* account = signer.kind == SignerKind::account ? accounts.find(id) : nullptr;
  if (account == nullptr || account->owner == PublicKey{}) return std::nullopt;
  const bool lacks_exit = account->exit == EvmAddress{};
  const auto own = operator_of(id);
  const bool is_free = lacks_exit || (own && operators[*own].until > epoch);
  return Credential{.key = account->owner,
                    .usage = account->usage,
                    .payer = is_free ? AccountId{} : id,
                    .funds = free(id),
                    .lacks_exit = lacks_exit};
}

Rota State::rota() const {
  Rota made;
  for (NodeId node; const NodeCertificate& certificate : nodes) {
    const Operator& owner = operators[certificate.owner];
    if (owner.barred != 0) made.barred.add(node);
    if (owner.jailed != 0) made.jailed.add(node);
    if (free(owner.bond) < Amount{parameters.operator_bond} ||
        free(owner.sequencer_bond) < Amount{parameters.sequencer_bond})
      made.unbonded.add(node);
    ++node.value;
  }
  return made;
}

NodeSet State::certified_crew(HomeId home, Epoch in) const {
  std::map<std::tuple<Seat, Role, GroupId>, NodeId> newest;
  for (NodeId node; const auto& [identity, owner, from, usage] : nodes) {
    if (identity.home == home && can_join_a_crew(identity.role) && from <= in &&
        owner == holder(identity.seat, in))
      newest[{identity.seat, identity.role, identity.group}] = node;
    ++node.value;
  }
  NodeSet crew;
  for (const NodeId node : newest | std::views::values) crew.add(node);
  return crew;
}

std::optional<std::array<PublicKey, seats>> State::keys_of(Epoch in) const {
  std::array<PublicKey, seats> all{};
  for (const Seat seat : all_seats()) {
    const CommitteeKey* key = keys.find({in, seat});
    if (key == nullptr || key->chosen == 0) return std::nullopt;
    all[seat.value] = key->deals.front().key;
  }
  return all;
}

Reason State::check_approvals(const Venue& venue, const Govern& govern) const {
  const auto& [proposal, approvals] = govern;
  if (approvals.size() < seat_quorum || approvals.back().seat.value >= seats ||
      std::ranges::adjacent_find(approvals, std::greater_equal{}, &Approval::seat) != approvals.end())
    return Reason::too_few_signatures;
  const auto is_true = [&](const Approval& one) {
    return venue.verify(operators[holder(one.seat, epoch)].entry.identity, proposal, one.signature);
  };
  return std::ranges::all_of(approvals, is_true) ? Reason::ok : Reason::bad_signature;
}

const CommitRecord* State::latest_certified() const {
  for (const CommitRecord& record : commits.rows() | std::views::values | std::views::reverse) {
    if (record.certified()) return &record;
  }
  return nullptr;
}

u64 State::uncertified_for() const {
  if (commits.rows().empty()) return 0;
  const CommitRecord* certified = latest_certified();
  return static_cast<u64>(std::distance(
      certified != nullptr ? commits.rows().upper_bound(certified->commit.second) : commits.rows().begin(),
      commits.rows().end()));
}

}  // namespace sunbook::chain
