#include "sim/oracle.hpp"

#include <fmt/format.h>

namespace sunbook::sim {
namespace {

// The first to name a value sets it.
template <class Key, class Value>
bool agrees(std::map<Key, Value>& known, const Key& key, const Value& value) {
  return known.try_emplace(key, value).first->second == value;
}

}  // namespace

void Oracle::see(const Tip& tip) {
  if (!agrees(ids_, tip.height, tip.decision))
    throw Violation(fmt::format("two blocks are final at height {}", tip.height.value));
  final_block_ = std::max(final_block_, tip.block);
}

void Oracle::see(const Commit& commit) {
  const ConsensusBlock& block = commit.decision.block;
  see(Tip{.height = block.height, .decision = id_of(world_.venue, block)});
  see(Tip{.height = block.height - 1, .decision = block.parent});
  if (block.height > tip_.height) early_.try_emplace(block.height, commit);
  while (!early_.empty() && early_.begin()->first == tip_.height + 1)
    apply(early_.extract(early_.begin()).mapped());
}

void Oracle::see_root(Height height, const Hash& root) {
  if (!agrees(roots_, height, root))
    throw Violation(fmt::format("there are two state roots at height {}", height.value));
}

void Oracle::see(SessionId session, RecordSeq number, const Record& record) {
  if (!agrees(streams_[session].records, number, record))
    throw Violation(fmt::format("session {}'s final record {} is not the reference engine's", session.value,
                                number.value));
}

void Oracle::apply(const Commit& commit) {
  if (const auto checked = audit_commit(world_.venue, tip_, commit); !checked)
    throw Violation(fmt::format("height {} is final, but {}", tip_.height.value + 1, checked.error()));
  for (const BlockPtr& block : commit.blocks) {
    for (ByteView rest = block->entries; !rest.empty();) apply(take_entry(rest).value());
  }
  for (const Transaction& transaction : commit.decision.block.transactions)
    outcomes_[transaction.body.turn()] = directory_.apply(transaction).value();
  const Time before = tip_.time;
  tip_.advance(world_.venue, commit.decision.block);
  if (before.value / seconds(1).value != tip_.time.value / seconds(1).value) cut_root();
}

void Oracle::apply(const Entry& entry) {
  if (entry.kind == EntryKind::packet) count_messages(Request::parse(entry.payload).value());
  const auto [events, outcome] = engine_.apply(entry);
  if (outcome)
    outcomes_[std::get<Transaction>(decode<Control>(entry.payload).value()).body.turn()] = *outcome;
  for (const auto& [session, record] : events) {
    if (record.kind <= RecordKind::closed) see(session, {++streams_[session].issued}, record);
  }
}

void Oracle::count_messages(const Request& request) {
  const SessionId session = request.header().session;
  const auto trader =
      std::ranges::find(world_.traders, session, [](const Trader& one) { return one.setup.id; });
  size_t& applied = streams_[session].applied;
  for (size_t i = 0; i < request.count(); ++i) {
    if (request.message(i).kind == MessageKind::heartbeat) continue;
    if (trader == world_.traders.end() || applied == trader->sent.size() ||
        trader->sent[applied++] != request.message(i))
      throw Violation(fmt::format(
          "the log has a message of session {} that is forged, repeated or out of turn", session.value));
  }
}

void Oracle::cut_root() {
  std::vector<Row> rows = engine_.rows();
  check_money(rows);
  directory_.for_each_row([&](const Row& row) { rows.push_back(row); });
  RowSet set;
  for (const Row& row : rows) set.add(row);
  see_root(tip_.height, set.root());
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
