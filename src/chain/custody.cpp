// How funds come in from Ethereum, and leave for it.
#include "chain/rules.hpp"

namespace sunbook::chain {

namespace {

constexpr size_t attestations_needed = 3;
constexpr u32 accounts_for_operators = 48;
constexpr u64 most_events_ahead = 1024;
constexpr size_t most_withdrawals = 64;  // of an account, until they are paid

// Each applies one of the contract's events.
class Tidings {
 public:
  explicit Tidings(Step& step) : step_(step), state_(step.state), bridge_(step.state.bridge) {}

  void operator()(const Deposit& deposit) {
    ++state_.deposits;
    const AssetId asset = state_.asset_of(deposit.token);
    const auto account = asset != AssetId{} ? account_for(deposit, asset) : std::nullopt;
    if (!account) return send_back(deposit);
    state_.assets[asset.value - 1U].custody += deposit.amount;
    step_.funds(*account, asset).free += deposit.amount;
    if (state_.accounts.find(*account)->exit == EvmAddress{})
      state_.payers.edit({{*account, asset}, deposit.sender}) += deposit.amount;
  }

  // Its row stays while a post that has it can be the anchor, since the others' proofs need it.
  void operator()(const WithdrawalPaid& paid) {
    const auto id = static_cast<u32>(paid.id);
    const Withdrawal* known = paid.id <= bridge_.posted ? state_.withdrawals.find(id) : nullptr;
    if (known == nullptr || known->until != Withdrawal{}.until) return;
    if (known->asset != AssetId{})
      std::erase(state_.accounts.edit({static_cast<u32>(known->payout.account)}).withdrawals, id);
    state_.withdrawals.edit(id).until = bridge_.cuts + 1;
    state_.paid.edit(bridge_.cuts + 1).push_back(id);
  }

  void operator()(const PostAnchored& anchored) {
    const PostRecord* record = state_.posts.find(anchored.post);
    if (record == nullptr || record->id != anchored.id) return;
    bridge_.anchor = std::max(bridge_.anchor, anchored.post);
    bridge_.anchor_cut = state_.posts.find(bridge_.anchor)->commit.height;
    for (const auto& rows = state_.paid.rows(); !rows.empty() && rows.begin()->first <= bridge_.anchor;
         state_.paid.erase(rows.begin()->first)) {
      for (const u32 id : rows.begin()->second) state_.withdrawals.erase(id);
    }
  }

  void operator()(const TokenListing& listing) { close_petition(listing); }

  void operator()(const Rotation& rotation) {
    bridge_.in_force = rotation;
    close_petition(rotation);
  }

  // What is traded from now on could never be paid.
  void operator()(const EscapeEntered& /*unused*/) {
    bridge_.escaped = 1;
    bridge_.petitions.clear();
    state_.timelocked.clear();
    std::map<GroupId, BookId> last;
    for (const BookTerms& book : state_.books) {
      ++last[book.group].value;
      step_.direct(book.group, sunbook::Action{HaltBook{last[book.group]}});
    }
    expire_sessions(step_, no_epoch);
  }

 private:
  // With every asset's custody bounded, no balance can overflow.
  std::optional<AccountId> account_for(const Deposit& deposit, AssetId asset) {
    if (deposit.owner == PublicKey{} || deposit.amount.value > ~state_.assets[asset.value - 1U].custody.value)
      return std::nullopt;
    const AccountId* known = state_.owners.find(deposit.owner);
    if (known != nullptr) return *known;
    // So that no flood of deposits can keep an operator from being replaced.
    const u32 most = step_.venue.limits().accounts;
    if (state_.accounts.rows().size() + std::min(most / 8, accounts_for_operators) >= most)
      return std::nullopt;
    return step_.add_account(deposit.owner, deposit.name.view());
  }

  void send_back(const Deposit& deposit) {
    const u32 id = ++state_.last_withdrawal;
    state_.withdrawals.edit(id).payout = {.id = id,
                                          .account = first_stray + bridge_.events,
                                          .token = deposit.token,
                                          .amount = deposit.amount,
                                          .recipient = deposit.sender};
  }

  void close_petition(const Instruction& done) {
    std::erase(bridge_.petitions, id_of(*step_.venue.genesis().chain, done));
  }

  Step& step_;
  State& state_;
  BridgeState& bridge_;
};

void apply_what_is_attested(Step& step) {
  State& state = step.state;
  while (const auto* attestors = state.attested.find(state.bridge.events + 1)) {
    const auto agreed = std::ranges::find_if(*attestors, [&](const Attestor& one) {
      const auto agrees = [&](const Attestor& other) { return encode(other.event) == encode(one.event); };
      return std::cmp_greater_equal(std::ranges::count_if(*attestors, agrees), attestations_needed);
    });
    if (agreed == attestors->end()) return;
    const BridgeEvent event = agreed->event;
    state.attested.erase(++state.bridge.events);
    state.bridge.block = event.block;
    std::visit(Tidings(step), event.what);
  }
}

// Neither the bridge nor a token's contract can pass on what is sent to it.
bool would_be_lost(const Step& step, const EvmAddress& recipient) {
  return recipient == step.venue.genesis().chain->bridge || step.state.asset_of(recipient) != AssetId{};
}

}  // namespace

Outcome act(Step& step, const Attest& attest) {
  State& state = step.state;
  if (!state.is_serving(step.signer.id)) return {Reason::not_allowed};
  const Seat seat = state.operators[step.signer.id].seat;
  for (const BridgeEvent& event : attest.events) {
    if (event.number <= state.bridge.events || event.number > state.bridge.events + most_events_ahead)
      continue;
    std::vector<Attestor>& attestors = state.attested.edit(event.number);
    std::erase_if(attestors, [&](const Attestor& one) { return one.seat == seat; });
    attestors.push_back({.seat = seat, .event = event});
  }
  apply_what_is_attested(step);
  return {};
}

Outcome act(Step& step, const Withdraw& withdraw) {
  State& state = step.state;
  const auto& [asset, amount, named] = withdraw;
  const EvmAddress recipient = named != EvmAddress{} ? named : state.accounts.find(step.account)->exit;
  if (const Reason reason = check_amount(step, asset, amount); reason != Reason::ok) return {reason};
  if (would_be_lost(step, recipient)) return {Reason::bad_value};
  // Some ids are left for strays, which cannot be refused.
  if (state.accounts.find(step.account)->withdrawals.size() == most_withdrawals ||
      state.last_withdrawal >= 0xf000'0000)
    return {Reason::schedule_full};
  if (!step.take(step.account, asset, amount)) return {Reason::insufficient_funds};
  const u32 id = ++state.last_withdrawal;
  state.accounts.edit(step.account).withdrawals.push_back(id);
  step.funds(step.account, asset).leaving += amount;
  state.withdrawals.edit(id) = {.payout = {.id = id,
                                           .account = step.account.value,
                                           .token = state.assets[asset.value - 1U].terms.token,
                                           .amount = amount,
                                           .recipient = recipient},
                                .asset = asset};
  return {.created = id};
}

Outcome act(Step& step, const CancelWithdraw& cancel) {
  State& state = step.state;
  const Withdrawal* withdrawal = state.withdrawals.find(cancel.withdrawal);
  if (withdrawal == nullptr || withdrawal->payout.account != step.account.value)
    return {Reason::unknown_withdrawal};
  if (cancel.withdrawal <= state.bridge.posted) return {Reason::too_late};
  Funds& funds = step.funds(step.account, withdrawal->asset);
  funds.leaving -= withdrawal->payout.amount;
  funds.free += withdrawal->payout.amount;
  state.withdrawals.erase(cancel.withdrawal);
  std::erase(state.accounts.edit(step.account).withdrawals, cancel.withdrawal);
  return {};
}

Outcome act(Step& step, const SetExit& exit) {
  State& state = step.state;
  if (exit.address == EvmAddress{} || would_be_lost(step, exit.address)) return {Reason::bad_value};
  state.accounts.edit(step.account).exit = exit.address;
  const auto& payers = state.payers.rows();
  for (auto row = payers.lower_bound({{step.account, {}}});
       row != payers.end() && row->first.funds.account == step.account;)
    state.payers.erase(row++->first);
  return {};
}

}  // namespace sunbook::chain
