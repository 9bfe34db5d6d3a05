// Proposals, and the timelock on those that loosen anything.
#include "chain/rules.hpp"
#include "engine/actions.hpp"

namespace sunbook::chain {

namespace {

constexpr size_t most_timelocked = 256;

Parameters with(const Parameters& parameters, const SetParameter& change) {
  auto values = std::bit_cast<ParameterValues>(parameters);
  values[change.index] = change.value;
  return std::bit_cast<Parameters>(values);
}

bool tightens(const Parameters& now, const Motion& motion) {
  const auto* change = std::get_if<SetParameter>(&motion);
  if (change == nullptr)
    return std::holds_alternative<Jail>(motion) || std::holds_alternative<Halt>(motion) ||
           std::holds_alternative<OverrideHome>(motion) || std::holds_alternative<Unpause>(motion) ||
           std::holds_alternative<Pardon>(motion);
  const std::string_view name = parameter_names()[change->index];
  const u64 value = std::bit_cast<ParameterValues>(now)[change->index];
  if (name.contains("bond") || name == "timelock_epochs") return change->value >= value;
  return name.ends_with("_rate") && change->value <= value;
}

// A motion is checked when it is approved, and again when it takes effect.
class Motions {
 public:
  Motions(Step& step, bool enacts, Epoch activation)
      : step_(step), state_(step.state), enacts_(enacts), activation_(activation) {}

  Reason operator()(const SetParameter& change) {
    if (change.index >= parameter_count || find_fault(with(state_.parameters, change)))
      return Reason::bad_value;
    if (enacts_) state_.parameters = with(state_.parameters, change);
    return Reason::ok;
  }

  // A newcomer that has not come yet gives way.
  Reason operator()(const ReplaceOperator& replace) {
    if (replace.seat.value >= seats || !replace.entry.name.valid()) return Reason::bad_value;
    const AccountId* account = state_.owners.find(replace.entry.identity);
    if (replace.entry.identity == PublicKey{} || (account != nullptr && state_.operator_of(*account)))
      return Reason::bad_key;
    if (!are_fresh(replace.entry.bridge_key, replace.entry.guardian_key, {})) return Reason::bad_key;
    if (state_.holder(replace.seat, no_epoch - 1) != state_.holder(replace.seat, step_.at.epoch))
      return Reason::too_soon;
    if (!enacts_) return Reason::ok;
    const size_t earlier = state_.operators.size();
    if (!add_operator(step_, replace.seat, replace.entry, activation_)) return Reason::accounts_full;
    for (Operator& other : std::span(state_.operators).first(earlier)) {
      if (other.seat == replace.seat && other.from == no_epoch)
        other.until = std::min(other.until, step_.at.epoch);
    }
    return Reason::ok;
  }

  Reason operator()(const Upgrade& upgrade) {
    if (upgrade.version <= (state_.versions.empty() ? 1 : state_.versions.back().upgrade.version))
      return Reason::bad_value;
    if (enacts_) state_.upgrading = {.upgrade = upgrade, .activation = activation_};
    return Reason::ok;
  }

  Reason operator()(const AssetTerms& terms) {
    if (!is_in_bounds(CreateAsset{terms.symbol, terms.decimals})) return Reason::bad_value;
    if (std::ranges::any_of(
            state_.assets, [&](const Register::Listed& other) { return other.terms.symbol == terms.symbol; }))
      return Reason::name_taken;
    if (terms.token == EvmAddress{} || state_.asset_of(terms.token) != AssetId{}) return Reason::bad_value;
    if (state_.assets.size() == step_.venue.limits().assets) return Reason::assets_full;
    if (!enacts_) return Reason::ok;
    state_.assets.push_back({.terms = terms});
    // The contract is deployed with the genesis's.
    const Founding& founding = *step_.venue.genesis().chain;
    if (state_.assets.size() > founding.assets.size()) petition(founding, state_, TokenListing{terms.token});
    step_.direct_all(sunbook::Action{CreateAsset{terms.symbol, terms.decimals}});
    return Reason::ok;
  }

  // Its assets may be waiting out a timelock of their own.
  Reason operator()(BookTerms terms) {
    BookSpec& spec = terms.spec;
    spec.fee_account = fee_pool;
    if (!step_.has_group(terms.group) || !is_in_bounds(spec)) return Reason::bad_value;
    const auto is_alike = [&](const BookTerms& other) {
      return other.group == terms.group && other.spec.base == spec.base && other.spec.quote == spec.quote;
    };
    if (std::ranges::any_of(state_.books, is_alike)) return Reason::name_taken;
    if (books_in(terms.group) == step_.venue.limits().books) return Reason::books_full;
    if (!enacts_) return Reason::ok;
    if (!state_.has_asset(spec.base) || !state_.has_asset(spec.quote)) return Reason::unknown_asset;
    state_.books.push_back(terms);
    step_.direct(terms.group, sunbook::Action{CreateBook{spec}});
    return Reason::ok;
  }

  Reason operator()(const Jail& motion) {
    if (motion.seat.value >= seats) return Reason::bad_value;
    if (!can_spare(state_, motion.seat, step_.at.epoch)) return Reason::not_allowed;
    if (enacts_) jail(step_, state_.holder(motion.seat, step_.at.epoch));
    return Reason::ok;
  }

  Reason operator()(const Unjail& motion) {
    if (motion.seat.value >= seats) return Reason::bad_value;
    if (enacts_) holder(motion.seat).jailed = holder(motion.seat).barred = 0;
    return Reason::ok;
  }

  Reason operator()(const Halt& motion) { return direct(motion.group, motion.halt.book, motion.halt); }
  Reason operator()(const Resume& motion) { return direct(motion.group, motion.resume.book, motion.resume); }

  Reason operator()(const OverrideHome& motion) {
    const Schedule schedule = step_.schedule();
    if (motion.home.value >= step_.venue.genesis().homes.size() || motion.leap_second > 1)
      return Reason::bad_value;
    // The schedule is brought into line within a second or two.
    if (motion.epoch <= step_.at.epoch ||
        step_.at.time + schedule.leads().config + seconds(2) > schedule.start_of(motion.epoch))
      return Reason::too_late;
    if (state_.overrides.size() == max_epoch_configs) return Reason::schedule_full;
    if (!enacts_) return Reason::ok;
    std::erase_if(state_.overrides, [&](const OverrideHome& other) { return other.epoch == motion.epoch; });
    state_.overrides.push_back(motion);
    return Reason::ok;
  }

  Reason operator()(const RotateIdentity& motion) {
    if (motion.seat.value >= seats) return Reason::bad_value;
    // Anyone can make an account for the key by a deposit, so that must not stand in the way. It keeps its
    // owner.
    if (motion.identity == PublicKey{} ||
        std::ranges::contains(state_.operators, motion.identity,
                              [](const Operator& one) { return one.entry.identity; }))
      return Reason::bad_key;
    if (!enacts_) return Reason::ok;
    Operator& one = holder(motion.seat);
    state_.owners.erase(std::exchange(one.entry.identity, motion.identity));
    state_.owners.edit(motion.identity) = one.wallet;
    state_.accounts.edit(one.wallet).owner = motion.identity;
    step_.news.signers.insert(Signer::of(one.wallet));
    return Reason::ok;
  }

  // It is for when no item can become final.
  Reason operator()(const Reassign& /*unused*/) { return Reason::not_allowed; }

  Reason operator()(const RotateBridgeKeys& motion) {
    if (motion.seat.value >= seats) return Reason::bad_value;
    OperatorEntry& entry = holder(motion.seat).entry;
    if (!are_fresh(motion.bridge_key, motion.guardian_key, entry)) return Reason::bad_key;
    if (!enacts_) return Reason::ok;
    // A thief may have used up the old key's nonces.
    if (entry.bridge_key != motion.bridge_key) {
      holder(motion.seat).bridge_usage = {};
      step_.news.signers.insert(Signer::bridge_of(state_.holder(motion.seat, step_.at.epoch)));
    }
    entry.bridge_key = motion.bridge_key;
    entry.guardian_key = motion.guardian_key;
    note_bridge_keys(state_, state_.holder(motion.seat, step_.at.epoch));
    return Reason::ok;
  }

  // The contract has a delay of its own.
  Reason operator()(const Unpause& unpause) {
    if (enacts_) petition(*step_.venue.genesis().chain, state_, unpause);
    return Reason::ok;
  }

  // It replaces any that is for its epoch or a later one.
  Reason operator()(const SwitchConsensus& motion) {
    if (motion.protocol > Protocol::npos) return Reason::bad_value;
    if (!enacts_) return Reason::ok;
    std::erase_if(state_.protocols, [&](const Register::Switch& other) { return other.from >= activation_; });
    state_.protocols.push_back({.from = activation_, .protocol = motion.protocol});
    return Reason::ok;
  }

  Reason operator()(const StakeGrant& grant) { return pass_decree(step_, {grant}, enacts_); }
  Reason operator()(const Tune& tune) { return pass_decree(step_, {tune}, enacts_); }
  Reason operator()(const Pardon& pardon) { return pass_decree(step_, {pardon}, enacts_); }

 private:
  // Each must be new to the chain, or stay as it is in `now`.
  [[nodiscard]] bool are_fresh(const EvmAddress& bridge_key, const EvmAddress& guardian_key,
                               const OperatorEntry& now) const {
    const auto is_fresh = [&](const EvmAddress& key, const EvmAddress& kept) {
      return key != EvmAddress{} && (key == kept || state_.bridge_keys.find(key) == nullptr);
    };
    return bridge_key != guardian_key && is_fresh(bridge_key, now.bridge_key) &&
           is_fresh(guardian_key, now.guardian_key);
  }

  Operator& holder(Seat seat) { return state_.operators[state_.holder(seat, step_.at.epoch)]; }
  [[nodiscard]] size_t books_in(GroupId group) const {
    return static_cast<size_t>(std::ranges::count(state_.books, group, &BookTerms::group));
  }

  Reason direct(GroupId group, BookId book, const sunbook::Action& action) {
    if (book.value - size_t{1} >= books_in(group)) return Reason::unknown_book;
    if (enacts_) step_.direct(group, action, {.item = step_.item});
    return Reason::ok;
  }

  Step& step_;
  State& state_;
  bool enacts_;
  Epoch activation_;
};

}  // namespace

Outcome act(Step& step, const Govern& govern) {
  State& state = step.state;
  const Proposal& proposal = govern.proposal;
  if (proposal.nonce != state.proposals + 1)
    return {proposal.nonce <= state.proposals ? Reason::already_done : Reason::too_soon};

  if (const Reason reason = std::visit(Motions(step, false, proposal.activation), proposal.motion);
      reason != Reason::ok)
    return {reason};
  const bool at_once = tightens(state.parameters, proposal.motion);
  const u64 notice =
      std::min(state.parameters.timelock_epochs * step.venue.genesis().epoch_seconds, u64{1} << 32U);
  if (!at_once && step.schedule().start_of(proposal.activation) < step.at.time + seconds(notice))
    return {Reason::too_soon};
  if (!at_once && state.timelocked.size() == most_timelocked) return {Reason::schedule_full};
  if (const Reason reason = state.check_approvals(step.venue, govern); reason != Reason::ok) return {reason};

  // These three wait for their epoch by themselves, and need the time before it.
  if (at_once || std::holds_alternative<ReplaceOperator>(proposal.motion) ||
      std::holds_alternative<Upgrade>(proposal.motion) ||
      std::holds_alternative<SwitchConsensus>(proposal.motion)) {
    if (const Reason reason = std::visit(Motions(step, true, proposal.activation), proposal.motion);
        reason != Reason::ok)
      return {reason};
  } else {
    state.timelocked.push_back(proposal);
  }
  ++state.proposals;
  return {};
}

Reason list_asset(Step& step, const AssetTerms& terms) { return Motions(step, true, {})(terms); }

Reason list_book(Step& step, BookTerms terms) { return Motions(step, true, {})(terms); }

void enact_what_is_due(Step& step) {
  for (const Proposal& proposal : std::exchange(step.state.timelocked, {})) {
    if (step.schedule().start_of(proposal.activation) <= step.at.time) {
      const Reason reason = std::visit(Motions(step, true, proposal.activation), proposal.motion);
      if (reason != Reason::ok) step.news.lapses.push_back({.nonce = proposal.nonce, .reason = reason});
    } else {
      step.state.timelocked.push_back(proposal);
    }
  }
}

}  // namespace sunbook::chain
