#pragma once

#include <set>
#include "chain/state.hpp"
#include "engine/directory.hpp"
#include "epoch/plan.hpp"
#include "protocol/directive.hpp"

namespace sunbook::chain {

// The end of the log.
struct Place {
  Height height;
  Epoch epoch;
  Time time;
  const Plan& plan;
};

// A proposal that could no longer take effect once its timelock was over.
struct Lapse {
  u64 nonce{};
  Reason reason{};
};

// What voters must hear of, beyond what is small enough to tell them whole.
struct News {
  std::set<Signer> signers;
  std::vector<SessionKey> sessions;
  std::vector<AnchorKey> anchorings;
  std::vector<Lapse> lapses;
};

// One commit's work on the state, and the small moves that every rule is made of.
struct Step {
  const Venue& venue;
  State& state;
  Directory& directory;
  News& news;
  std::vector<std::vector<Directive>>& directives;  // by group
  Place at;
  // Of the item at hand.
  Hash item{};
  Signer signer;
  AccountId account;  // the signer's, or its operator's

  [[nodiscard]] Schedule schedule() const { return {venue.genesis(), at.plan, at.epoch}; }
  [[nodiscard]] Epoch next_epoch() const { return schedule().next_move(at.time).epoch; }
  [[nodiscard]] bool has_group(GroupId group) const { return group.value < directives.size(); }
  [[nodiscard]] NodeId node() const { return {static_cast<u8>(signer.id)}; }
  [[nodiscard]] Seat seat() const { return state.nodes[signer.id].identity.seat; }

  Funds& funds(AccountId owner, AssetId asset = bond_asset) {
    if (asset == bond_asset) news.signers.insert(Signer::of(owner));
    return state.funds.edit({owner, asset});
  }
  // Moves a session's bond out of its account's pledged funds.
  Amount release_bond(Session& session) {
    funds(session.account).pledged -= {session.bond};
    return {std::exchange(session.bond, 0)};
  }
  // False, with no change, if the free balance is short.
  bool take(AccountId from, AssetId asset, Amount amount);
  bool transfer(AccountId from, AccountId to, AssetId asset, Amount amount);
  // Nothing if there is no room. The name is only a wish.
  std::optional<AccountId> add_account(const PublicKey& owner, std::string_view name);

  void direct(GroupId group, Directive directive) { directives[group.value].push_back(std::move(directive)); }
  // The errand's item is under way until the group has obeyed.
  void direct(GroupId group, Directive directive, const Errand& errand);
  void direct_all(const Directive& directive);
  void conclude(const Hash& id, Reason reason);
};

// The voters that may hold that epoch's keys, or act for their operators in it.
NodeSet serving_voters(const State& state, const Genesis& genesis, const Schedule& schedule, Epoch epoch);
// The current epoch, and the next few that could follow it.
std::vector<Epoch> keyed_epochs(const Schedule& schedule, Epoch current, Time time);

}  // namespace sunbook::chain
