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

void Oracle::see(const Tip& tip) {
  if (!agrees(ids_, tip.height, tip.decision))
    throw Violation(fmt::format("two blocks are final at height {}", tip.height.value));
  final_block_ = std::max(final_block_, {tip.epoch, tip.block});
}

void Oracle::see(const Commit& commit) {
  const ConsensusBlock& block = commit.decision.block;
  see(Tip{.height = block.height, .decision = id_of(world_.venue, block)});
  see(Tip{.height = block.height - 1, .decision = commit.follows()});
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

void Oracle::see(SessionId session, RecordSeq number, const Record& record) {
  if (!agrees(streams_[session].records, number, record))
    throw Violation(fmt::format("session {}'s final record {} is not the reference engine's", session.value,
                                number.value));
}

void Oracle::apply(const Commit& commit) {
  if (const auto checked = audit_commit(world_.venue, tip_, commit); !checked)
    throw Violation(fmt::format("height {} is final, but {}", tip_.height.value + 1, checked.error()));
  if (commit.passage) {
    see(commit.passage->handoff.record);
    last_stamp_ = tip_.plan.go.value().move.at - Duration{1};
    openings_.push_back(commit);
  }
  for (const BlockPtr& block : commit.blocks) {
    for (ByteView rest = block->entries; !rest.empty();) apply(take_entry(rest).value());
  }
  for (const Transaction& transaction : commit.decision.block.transactions) {
    if (const auto outcome = directory_.apply(transaction)) outcomes_[transaction.body.turn()] = *outcome;
  }
  const Time before = tip_.time;
  const u32 tenure = commit.passage ? 1 : std::max(tip_.term.tenure.value, 1U);
  tip_.advance(world_.venue, commit, [&](const Transaction& transaction, const Outcome& outcome) {
    outcomes_[transaction.body.turn()] = outcome;
  });
  if (tip_.time > tip_.seal_time()) throw Violation("a block from after the boundary is final");
  if (before.value / seconds(1).value != tip_.time.value / seconds(1).value) cut_root();
  if (tip_.phase == Phase::sealed) {
    see(tip_.handoff_record(world_.venue, root()));
    last_seal_ = commit.decision;
  }
  failovers_ += std::max(tip_.term.tenure.value, 1U) - tenure;
  forced_seals_ += tip_.phase == Phase::sealed && !commit.decision.block.reports.empty() ? 1U : 0U;
  if (commit.passage) check_uncrossed(engine_.rows());
}

// Priority is by stamp, so this is also what puts every carried order ahead of every order of the window.
void Oracle::check_stamp(const Entry& entry) {
  const bool crossed = tip_.plan.go && tip_.phase != Phase::sealed && entry.stamp >= tip_.plan.go->move.at;
  if (entry.stamp <= std::exchange(last_stamp_, entry.stamp) || crossed)
    throw Violation("an entry is stamped out of order, or on the wrong side of a boundary");
}

void Oracle::apply(const Entry& entry) {
  check_stamp(entry);
  if (entry.kind != EntryKind::control)
    count_messages(Request::parse(entry.payload).value(), entry.kind != EntryKind::packet);
  const auto [events, outcome] = engine_.apply(entry);
  if (outcome)
    outcomes_[std::get<Transaction>(decode<Control>(entry.payload).value()).body.turn()] = *outcome;
  for (const auto& [session, record] : events) {
    if (record.kind <= RecordKind::closed) see(session, {++streams_[session].issued}, record);
  }
}

void Oracle::count_messages(const Request& request, bool from_window) {
  const SessionId session = request.header().session;
  const auto trader =
      std::ranges::find(world_.traders, session, [](const Trader& one) { return one.setup.id; });
  // A window cannot know what the old epoch has applied.
  if (from_window && request.header().number < streams_[session].next) return;
  if (request.header().number != std::exchange(streams_[session].next, streams_[session].next + 1))
    throw Violation(fmt::format("the log has a packet of session {} out of turn", session.value));
  size_t& applied = streams_[session].applied;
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
  std::vector<Row> rows = engine_.rows();
  check_money(rows);
  directory_.for_each_row([&](const Row& row) { rows.push_back(row); });
  RowSet set;
  for (const Row& row : rows) set.add(row);
  return set.root();
}

std::optional<Outcome> Oracle::outcome(const Transaction& transaction) const {
  const auto found = outcomes_.find(transaction.body.turn());
  return found == outcomes_.end() ? std::nullopt : std::optional(found->second);
}

bool Oracle::is_even_with(const Trader& trader) const {
  const auto stream = streams_.find(trader.setup.id);
  return stream != streams_.end() && stream->second.applied == trader.sent.size() &&
         stream->second.issued == trader.final.size() + trader.lost;
}

void check_money(const std::vector<Row>& rows) {
  std::map<AssetId, Amount> missing;
  for (const Row& row : rows) {
    if (const auto* asset = std::get_if<AssetRow>(&row)) missing[asset->id] += asset->supply;
    if (const auto* balance = std::get_if<BalanceRow>(&row))
      missing[balance->asset] -= balance->available + balance->reserved;
  }
  for (const auto& [asset, amount] : missing) {
    if (!amount.zero())
      throw Violation(fmt::format("the balances of asset {} do not add up to its supply", asset.value));
  }
}

}  // namespace sunbook::sim
