#include "sim/oracle.hpp"

#include <fmt/format.h>
#include "replica/commit_rules.hpp"

namespace sunbook::sim {
namespace {

// The first to name a value sets it.
template <class Key, class Value>
bool agrees(std::map<Key, Value>& known, const Key& key, const Value& value) {
  return known.try_emplace(key, value).first->second == value;
}

void check_stake(const stake::Electorate& electorate) {
  u64 sum = electorate.burnt;
  for (const stake::Staker& one : electorate.stakers) sum += one.free;
  for (const stake::Backing& one : electorate.backings) sum += one.amount;
  if (sum != electorate.issued) throw Violation("the stake does not add up to what was issued");
}

void check_uncrossed(const std::vector<Row>& rows) {
  Ticks bid;
  Ticks ask{~u32{0}};
  for (const Row& row : rows) {
    if (const auto* book = std::get_if<BookRow>(&row); book != nullptr && !book->reference.zero()) return;
    if (const auto* order = std::get_if<OrderRow>(&row))
      order->flags.side() == Side::buy ? bid = std::max(bid, order->price)
                                       : ask = std::min(ask, order->price);
  }
  if (bid >= ask) throw Violation("the book is crossed after its auction");
}

}  // namespace

Oracle::Oracle(const World& world) : world_(world), directory_(world.venue), tip_(Tip::first(world.venue)) {
  for (const GroupId group : world.venue.groups())
    groups_.push_back({.id = group,
                       .engine = reference::Engine(world.venue, group),
                       .inbox = chain::Inbox(world.venue, group)});
  if (world.shape.chain) chain_ = std::make_unique<ChainChecker>(world);
}

void Oracle::see(Height height, const Hash& id) {
  if (!agrees(ids_, height, id))
    throw Violation(fmt::format("two blocks are final at height {}", height.value));
}

void Oracle::see(const Tip& tip) {
  see(tip.height, tip.decision);
  for (Group& group : groups_)
    group.final_block = std::max(group.final_block, {tip.epoch, tip.of(group.id).block});
}

void Oracle::see(const Commit& commit) {
  const ConsensusBlock& block = commit.decision.block;
  see(block.height, id_of(world_.venue, block));
  see(block.height - 1, commit.follows());
  if (block.height > tip_.height) early_.try_emplace(block.height, commit);
  while (!early_.empty() && early_.begin()->first == tip_.height + 1)
    apply(early_.extract(early_.begin()).mapped());
}

void Oracle::see_root(Height height, const Hash& root) {
  if (!agrees(roots_, height, root))
    throw Violation(fmt::format("there are two state roots at height {}", height.value));
}

void Oracle::see(const HandoffRecord& record) {
  if (!agrees(handoffs_, record.epoch, record))
    throw Violation(fmt::format("epoch {} has two ends", record.epoch.value));
}

void Oracle::see(GroupId group, SessionId session, RecordSeq number, const Record& record) {
  if (!agrees(groups_[group.value].streams[session].records, number, record))
    throw Violation(fmt::format("session {}'s final record {} is not the reference engine's", session.value,
                                number.value));
}

void Oracle::apply(const Commit& commit) {
  if (const auto checked = audit_commit(world_.venue, tip_, commit); !checked)
    throw Violation(fmt::format("height {} is final, but {}", tip_.height.value + 1, checked.error()));
  if (commit.passage) {
    see(commit.passage->handoff.record);
    for (Group& group : groups_) group.last_stamp = tip_.plan.go.value().move.at - Duration{1};
    openings_.push_back(commit);
  }
  for (const BlockPtr& block : commit.blocks) {
    Group& group = groups_[group_of(block).value];
    for (ByteView rest = block->entries; const auto entry = take_entry(rest);) {
      check_stamp(group, *entry);
      if (!chain_) apply(group, *entry);
    }
  }
  if (chain_) apply_chained(commit);
  for (const Transaction& transaction : commit.decision.block.transactions) {
    if (const auto outcome = directory_.apply(transaction)) outcomes_[transaction.body.turn()] = *outcome;
  }
  const Time before = tip_.time();
  const auto failovers_in = [](const Tip& tip) {
    u64 count = 0;
    for (const GroupTip& group : tip.groups) count += std::max(group.term.tenure.value, 1U) - 1;
    return count;
  };
  const u64 earlier = commit.passage ? 0 : failovers_in(tip_);
  tip_.advance(world_.venue, commit, [&](const Transaction& transaction, const Outcome& outcome) {
    outcomes_[transaction.body.turn()] = outcome;
  });
  check_stake(tip_.electorate());
  if (tip_.time() > tip_.seal_time()) throw Violation("a block from after the boundary is final");
  if (before.value / seconds(1).value != tip_.time().value / seconds(1).value) cut_root();
  if (tip_.phase() == Phase::sealed) {
    if (!std::ranges::all_of(tip_.groups,
                             [&](const GroupTip& group) { return group.time == tip_.seal_time(); }))
      throw Violation("the groups are sealed at different times");
    see(tip_.handoff_record(world_.venue, root()));
    last_seal_ = commit.decision;
  }
  failovers_ += failovers_in(tip_) - earlier;
  count_endings(commit.decision.block);
  if (!commit.passage) return;
  for (const Group& group : groups_) check_uncrossed(group.engine.rows());
}

// The checker's replica has the fast engine, and these have the reference engine.
void Oracle::apply_chained(const Commit& commit) {
  const auto& exclusions = commit.decision.block.annex->exclusions;
  for (const chain::Exclusion& one : exclusions) excluded_.insert({one.group, one.session});
  chain_->apply(commit);
  for (Group& group : groups_) {
    const auto run = [&](std::span<const Entry> entries) {
      for (const Entry& entry : entries) apply(group, entry);
    };
    if (commit.passage) group.inbox.drain(tip_.seal_time(), run);
    for (const BlockPtr& block : of_group(commit.blocks, group.id))
      group.inbox.translate(block->entries, exclusions, run);
    group.inbox.add(chain_->replica().chain()->dispatches()[group.id.value],
                    find_group(commit.blocks, group.id) != nullptr);
    group.engine.take_output();
  }
}

void Oracle::count_endings(const ConsensusBlock& block) {
  for (const BlockRange& range : block.ranges) {
    if (find_group(block.reports, group_of(range)) == nullptr) continue;
    forced_seals_ += range.last.header.phase == Phase::sealed ? 1U : 0U;
    forced_openings_ += block.opening ? 1U : 0U;
  }
}

// Priority is by stamp, so this is also what puts every carried order ahead of every order of the window.
void Oracle::check_stamp(Group& group, const Entry& entry) const {
  const bool crossed = tip_.plan.go && tip_.phase() != Phase::sealed && entry.stamp >= tip_.plan.go->move.at;
  if (entry.stamp <= std::exchange(group.last_stamp, entry.stamp) || crossed)
    throw Violation("an entry is stamped out of order, or on the wrong side of a boundary");
}

void Oracle::apply(Group& group, const Entry& entry) {
  if (entry.kind != EntryKind::control && entry.kind != EntryKind::directive)
    count_messages(group, Request::parse(entry.payload).value(), entry.kind != EntryKind::packet);
  const auto [events, outcome] = group.engine.apply(entry);
  if (outcome && !chain_)
    outcomes_[std::get<Transaction>(decode<Control>(entry.payload).value()).body.turn()] = *outcome;
  for (const auto& [session, record] : events) {
    if (is_numbered(record.kind)) see(group.id, session, {++group.streams[session].issued}, record);
  }
}

void Oracle::count_messages(Group& group, const Request& request, bool from_window) const {
  const SessionId session = request.header().session;
  const auto trader = std::ranges::find(world_.traders, std::pair(group.id, session),
                                        [](const Trader& one) { return std::pair(one.group, one.setup.id); });
  // A forced packet can come twice, or too soon. What a sequencer forges must be excluded.
  if (chain_ &&
      (request.header().number != group.streams[session].next || excluded_.contains({group.id, session})))
    return;
  // A window cannot know what the old epoch has applied.
  if (from_window && request.header().number < group.streams[session].next) return;
  if (request.header().number != std::exchange(group.streams[session].next, group.streams[session].next + 1))
    throw Violation(fmt::format("the log has a packet of session {} out of turn", session.value));
  size_t& applied = group.streams[session].applied;
  for (size_t i = 0; i < request.count(); ++i) {
    if (request.message(i).kind == MessageKind::heartbeat) continue;
    if (trader == world_.traders.end() || applied == trader->sent.size() ||
        trader->sent[applied++] != request.message(i))
      throw Violation(fmt::format(
          "the log has a message of session {} that is forged, repeated or out of turn", session.value));
  }
}

void Oracle::cut_root() { see_root(tip_.height, root()); }

Hash Oracle::root() const {
  std::vector<Hash> roots;
  for (const Group& group : groups_) {
    const std::vector<Row> rows = group.engine.rows();
    check_money(rows);
    RowSet set;
    for (const Row& row : rows) set.add(row);
    roots.push_back(set.root());
  }
  if (chain_) {
    const Hash replayed = chain_->replica().state_root();
    roots.push_back(chain_->replica().chain()->root());
    RowSet accounts;
    chain_->replica().directory().for_each_row([&](const Row& row) { accounts.add(row); });
    if (venue_root(accounts.root(), roots) != replayed) throw Violation("the two engines differ");
    return replayed;
  }
  RowSet names;
  directory_.for_each_row([&](const Row& row) { names.add(row); });
  return venue_root(names.root(), roots);
}

std::optional<Outcome> Oracle::outcome(const Transaction& transaction) const {
  const auto found = outcomes_.find(transaction.body.turn());
  return found == outcomes_.end() ? std::nullopt : std::optional(found->second);
}

bool Oracle::is_even_with(const Trader& trader) const {
  const auto& streams = groups_[trader.group.value].streams;
  const auto stream = streams.find(trader.setup.id);
  return stream != streams.end() && (trader.doomed || stream->second.applied == trader.sent.size()) &&
         stream->second.issued == trader.final.size() + trader.lost;
}

void check_money(const std::vector<Row>& rows) {
  std::map<AssetId, Amount> missing;
  for (const Row& row : rows) {
    if (const auto* asset = std::get_if<AssetRow>(&row)) missing[asset->id] += asset->supply;
    if (const auto* balance = std::get_if<BalanceRow>(&row))
      missing[balance->asset] -= balance->available + balance->reserved;
  }
  // Every simulated book on a chain has these two.
  for (const Row& row : rows) {
    if (const auto* hold = std::get_if<HoldRow>(&row)) {
      missing[{2}] -= hold->goods;
      missing[chain::bond_asset] -= hold->value + hold->buyer.fee;
    }
  }
  for (const auto& [asset, amount] : missing) {
    if (!amount.zero())
      throw Violation(fmt::format("the balances of asset {} do not add up to its supply", asset.value));
  }
}

}  // namespace sunbook::sim
