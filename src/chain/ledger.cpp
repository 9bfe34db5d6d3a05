#include "chain/ledger.hpp"

#include <fmt/format.h>
#include "chain/rules.hpp"

namespace sunbook::chain {

namespace {

constexpr u64 receipts_kept = 65'536;
constexpr size_t commits_kept = 32;

Usage& usage_of(State& state, const Signer& signer) {
  if (signer.kind == SignerKind::account) return state.accounts.edit({signer.id}).usage;
  if (signer.kind == SignerKind::node) return state.nodes[signer.id].usage;
  if (signer.kind == SignerKind::bridge) return state.operators[signer.id].bridge_usage;
  Session& session = state.sessions.edit({signer.group, {signer.id}});
  return signer.kind == SignerKind::forced ? session.forced : session.usage;
}

AccountId account_of(const State& state, const Signer& signer) {
  if (signer.kind == SignerKind::account) return {signer.id};
  if (signer.kind == SignerKind::node) return state.operators[state.nodes[signer.id].owner].wallet;
  if (signer.kind == SignerKind::bridge) return state.operators[signer.id].wallet;
  return state.sessions.find({signer.group, {signer.id}})->account;
}

// A voter that has left its crew may still sign its last commits, and anyone may bring evidence.
bool may_act(const Step& step, ActionKind kind) {
  if (step.signer.kind != SignerKind::node || kind == ActionKind::accuse) return true;
  if (step.state.operators[step.state.nodes[step.signer.id].owner].barred != 0) return false;
  const auto serves = [&](Epoch epoch) {
    return serving_voters(step.state, step.venue.genesis(), step.schedule(), epoch).has(step.node());
  };
  const bool speaks_for_itself = kind == ActionKind::ask_keys || kind == ActionKind::signal_ready;
  return kind == ActionKind::commit_vote || kind == ActionKind::fairness || speaks_for_itself ||
         serves(step.at.epoch);
}

template <class Key, class Value>
void erase_before(Table<Key, Value>& table, const Key& end) {
  while (!table.rows().empty() && table.rows().begin()->first < end) table.erase(table.rows().begin()->first);
}

}  // namespace

Ledger::Ledger(const Venue& venue, Directory& directory)
    : venue_(venue), directory_(directory), directives_(venue.genesis().group_count) {
  const Plan plan = Plan::first(venue.genesis());
  Step step{.venue = venue_,
            .state = state_,
            .directory = directory_,
            .news = news_,
            .directives = directives_,
            .at = {.plan = plan}};
  found(step);
}

void Ledger::found(Step& step) {
  const Genesis& genesis = venue_.genesis();
  const Founding& founding = *genesis.chain;
  state_.parameters = founding.parameters;
  state_.groups.resize(genesis.group_count, {.has_blocks = 1});
  for (const std::string_view name : {"#insurance", "#fees", "#last-fees"}) step.add_account({}, name);
  for (const Seat seat : all_seats()) {
    invariant(add_operator(step, seat, founding.operators[seat.value], {}));
    state_.operators.back().from = {};
  }
  for (const NodeIdentity& node : genesis.nodes)
    state_.nodes.push_back({.identity = node, .owner = node.seat.value});
  state_.enrolled = static_cast<u32>(genesis.nodes.size());
  state_.bridge.in_force = state_.bridge.wanted = {.keys = BridgeKeys::of(founding.operators)};
  const auto expect = [](Reason reason, std::string_view list, size_t index) {
    if (reason != Reason::ok)
      throw InputError(
          fmt::format("the genesis's {}.{} cannot be listed: {}", list, index, reason_text(reason)));
  };
  for (size_t i = 0; i < founding.assets.size(); ++i)
    expect(list_asset(step, founding.assets[i]), "assets", i);
  for (size_t i = 0; i < founding.books.size(); ++i) expect(list_book(step, founding.books[i]), "books", i);
  state_.epochs.edit({}) = {.crew = step.schedule().crew(), .began = step.schedule().began()};
  name_speakers(step);
  collect_fees(step);
}

std::vector<Dispatch> Ledger::apply(const Commit& commit, const Place& place,
                                    std::span<const GroupReport> reports) {
  const ConsensusBlock& block = commit.decision.block;
  Step step{.venue = venue_,
            .state = state_,
            .directory = directory_,
            .news = news_,
            .directives = directives_,
            .at = place};
  std::vector<Dispatch> dispatches;
  for (const GroupId group : venue_.groups()) {
    const GroupReport& report = reports[group.value];
    const BlockHeight after = std::exchange(state_.groups[group.value].block, report.block);
    dispatches.push_back(
        {.height = place.height, .after = commit.passage ? BlockHeight{} : after, .time = report.time});
    hear_group(step, group, report.obeyed, report.remittances);
  }
  for (const Exclusion& exclusion : block.annex->exclusions) exclude(step, exclusion);
  follow_blocks(step, commit, reports);
  for (u32 index = 0; const Item& item : block.annex->items) apply(step, item, index++);
  step.item = {};

  if (const u64 second = second_of(place.time); std::exchange(state_.second, second) != second) {
    enact_what_is_due(step);
    tend_operators(step);
    tend_bridge(step);
    collect_fees(step);
  }
  // Before the window's packets are applied, and known to the next sequencer by then.
  if (std::ranges::all_of(reports, &GroupReport::sealed)) expire_sessions(step, place.plan.go->move.epoch);
  for (const GroupId group : venue_.groups())
    dispatches[group.value].directives = std::exchange(directives_[group.value], {});
  return dispatches;
}

void Ledger::follow_blocks(Step& step, const Commit& commit, std::span<const GroupReport> reports) {
  const ConsensusBlock& block = commit.decision.block;
  for (const Transaction& amendment : block.transactions) {
    if (state_.amendments.empty() || encode(state_.amendments.front()) != encode(amendment))
      throw Failure(
          fmt::format("the commit at height {} changes the schedule as this node's state does not ask",
                      block.height.value));
    state_.amendments.erase(state_.amendments.begin());
  }
  state_.enrolled = static_cast<u32>(venue_.genesis().nodes.size() + step.at.plan.enrolled.size());
  if (block.go)
    state_.epochs.edit(block.go->move.epoch) = {.crew = block.go->move.crew, .began = block.go->move.at};
  if (commit.passage) {
    state_.epochs.edit(block.epoch) = {
        .crew = step.schedule().crew(), .began = step.schedule().began(), .tenures = block.opening->terms};
    distribute_fees(step);
    state_.epoch = block.epoch;
    for (const Operator& one : state_.operators) news_.signers.insert(Signer::of(one.wallet));
    expire_sessions(step, block.epoch);
    forget_old(step);
  }
  for (const BlockRange& range : block.ranges) {
    const BlockHeader& last = range.last.header;
    const auto term =
        std::ranges::find_last(state_.epochs.find(block.epoch)->tenures, last.group, &Failover::group);
    state_.groups[last.group.value].has_blocks = 1;
    if (term.empty() || term.front().tenure == Tenure{}) continue;
    const u8 owner = state_.nodes[term.front().sequencer.value].owner;
    share_of(step, block.epoch, owner).blocks += last.height - range.first + 1;
    if (reports[last.group.value].sealed && find_group(block.reports, last.group) != nullptr)
      convict(step, {.epoch = block.epoch, .offence = Offence::handoff_withheld, .owner = owner}, {});
  }
  for (const Failover& failover : block.failovers) {
    std::vector<Failover>& terms = state_.epochs.edit(block.epoch).tenures;
    std::erase_if(terms, [&](const Failover& other) { return other.group == failover.group; });
    terms.push_back(failover);
  }
}

// The voters have checked it, but against a state that the items before it may have changed. One that fails
// here is passed over, and can be included again.
void Ledger::apply(Step& step, const Item& item, u32 index) {
  const ItemBody& body = item.body;
  const Credentials credentials = [this](const Signer& signer) { return state_.credential(signer); };
  news_.signers.insert(body.signer);
  if (check_item(venue_, state_.parameters, credentials, item) != Reason::ok ||
      take_turn(state_.parameters, usage_of(state_, body.signer), body, step.at.time) != Reason::ok)
    return;
  const ActionKind kind = kind_of(body);
  if (const AccountId payer = credentials(body.signer)->payer; payer != AccountId{})
    step.transfer(payer, fee_pool, bond_asset, {fee_for(state_.parameters, kind)});

  step.item = venue_.digest(body);
  step.signer = body.signer;
  step.account = account_of(state_, body.signer);
  const bool has_receipt = body.signer.gets_receipts();
  if (has_receipt)
    keep_receipt(step.item,
                 {.signer = body.signer, .nonce = body.nonce, .height = step.at.height, .index = index});
  if (!may_act(step, kind)) return;
  const auto perform = [&](const auto& action) { return act(step, action); };
  const Outcome outcome = has_receipt && state_.bridge.escaped != 0
                              ? Outcome{Reason::escaped}
                              : std::visit(perform, decode_action(body.action).value());
  if (has_receipt) state_.receipts.edit(step.item).outcome = outcome;
}

void Ledger::keep_receipt(const Hash& id, const ItemReceipt& receipt) {
  state_.receipts.edit(id) = receipt;
  state_.receipt_order.edit(++state_.last_receipt) = id;
  if (state_.last_receipt <= receipts_kept) return;
  const Hash oldest = *state_.receipt_order.find(state_.last_receipt - receipts_kept);
  if (const ItemReceipt& gone = *state_.receipts.find(oldest); gone.signer.kind == SignerKind::account)
    state_.accounts.edit({gone.signer.id}).forgotten = gone.nonce;
  state_.receipts.erase(oldest);
  state_.receipt_order.erase(state_.last_receipt - receipts_kept);
}

// Convictions stay, as the public record.
void Ledger::forget_old(Step& step) {
  const Epoch horizon =
      state_.epoch - static_cast<u32>(std::min<u64>(state_.epoch.value, state_.parameters.evidence_epochs));
  const Epoch before = std::min(horizon, state_.last_epoch);
  erase_before(state_.keys, {.epoch = before});
  erase_before(state_.epochs, before);
  erase_before(state_.fairness, {.of = {.epoch = before}});
  forget_sessions(step, before);
  forget_posts(state_, before);
}

void Ledger::record(const StateCommit& commit) {
  state_.commits.edit(commit.second).commit = commit;
  if (state_.bridge.cut_second == commit.second) state_.posts.edit(state_.bridge.cuts).commit = commit;
  if (state_.commits.rows().size() > commits_kept) state_.commits.erase(state_.commits.rows().begin()->first);
}

void Ledger::publish(const Post& post) {
  state_.bridge.last_post = state_.posts.edit(post.number).id =
      petition(*venue_.genesis().chain, state_, post);
}

Hash Ledger::root() {
  const Overloaded note{[&](AccountId account) { changes_.accounts.insert(account); },
                        [&](const FundsKey& funds) { changes_.accounts.insert(funds.account); },
                        [&](const SessionKey& session) { changes_.sessions.insert(session); },
                        [&](const Hash& item) { changes_.receipts.insert(item); }, [](const auto&) {}};
  u8 number = 0;
  boost::pfr::for_each_field(static_cast<Tables&>(state_),
                             [&](auto& table) { table.fold(sum_, number++, note); });
  return derive("sunbook v1 chain state", {encode(static_cast<const Register&>(state_)), sum_.checksum()});
}

void Ledger::save(Bytes& out) const {
  append(out, static_cast<const Register&>(state_));
  boost::pfr::for_each_field(static_cast<const Tables&>(state_), [&](const auto& table) { table.save(out); });
}

void Ledger::restore(Reader& reader) {
  static_cast<Register&>(state_) = reader.read<Register>();
  boost::pfr::for_each_field(static_cast<Tables&>(state_), [&](auto& table) { table.load(reader); });
  for (auto& group : directives_) group.clear();
}

}  // namespace sunbook::chain
