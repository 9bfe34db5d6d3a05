#include "replication/chain_fetcher.hpp"

#include <ranges>

#include "replica/block_rules.hpp"

namespace sunbook {
namespace {

constexpr size_t most_shelved_bytes = 2 * most_unfinal_bytes;

size_t weight(const Block& block) { return sizeof block + block.header.size; }

}  // namespace

std::optional<Chain> ChainFetcher::get(const BlocksUpTo& wanted, NodeId source, Duration delay, Time now) {
  auto [found, missing] = pool_.walk(wanted);
  if (!missing) return std::move(found);
  if (voters_.size() == 1 || wants_.size() > 4 * voters_.size() * groups()) return std::nullopt;
  const Want fresh{.blocks = *missing,
                   .source = source == context_.membership.self ? voter_after(source) : source,
                   .start_at = now + delay};
  wants_.try_emplace(missing->header, fresh).first->second.asked_for = now;
  return std::nullopt;
}

void ChainFetcher::receive(NodeId from, const Piece& piece, Time now) {
  for (auto& [header, want] : wants_) {
    if (!want.download) continue;
    want.download->receive(from, piece, now);
    if (!want.download->done()) continue;
    if (!shelve(from, want.blocks, want.download->take())) {
      context_.drops.count(Drop::invalid);
      want.source = voter_after(from);
    }
    want.download.reset();
  }
}

Time ChainFetcher::tick(Time now) {
  std::erase_if(wants_, [&](const auto& entry) {
    const auto& [first, last, header] = entry.second.blocks;
    return now > entry.second.asked_for + context_.timing.leisure() ||
           !pool_.walk({.first = last, .last = last, .header = header}).missing;
  });
  Time due = never;
  for (auto& [header, want] : wants_) due = std::min(due, advance(want, now));
  return due;
}

Time ChainFetcher::advance(Want& want, Time now) {
  if (now < want.start_at) return want.start_at;
  // A source keeps one download for each peer.
  const auto uses_source = [&](const auto& other) {
    return other.second.download && other.second.source == want.source;
  };
  if (!want.download && std::ranges::none_of(wants_, uses_source)) {
    const Download::Terms terms{.source = want.source,
                                .item = want.blocks,
                                .most_bytes = max_range_size,
                                .patience = context_.timing.silence};
    want.download.emplace(terms, ++requests_, now);
  }
  if (want.download) {
    const Time due = want.download->tick(context_, now);
    if (!want.download->failed()) return due;
  }
  want.download.reset();
  want.source = voter_after(want.source);
  return want.start_at = now + context_.timing.grace();
}

bool ChainFetcher::shelve(NodeId source, BlocksUpTo wanted, ByteView bytes) {
  auto blocks = decode<std::vector<Block>>(bytes);
  if (!blocks || blocks->empty()) return false;
  Shelf& shelf = shelves_[source];
  for (Block& block : *blocks | std::views::reverse) {
    const BlockHeader header = block.header;
    if (header.height != wanted.last || context_.venue.digest(header) != wanted.header ||
        header.group.value >= groups() || !check_entries(block))
      return false;
    shelf.bytes += weight(block);
    shelf.blocks.push_back(pool_.add(wanted.header, std::move(block)));
    wanted.last = wanted.last - 1;
    wanted.header = header.previous;
    for (; shelf.bytes > most_shelved_bytes * groups(); shelf.blocks.pop_front())
      shelf.bytes -= weight(*shelf.blocks.front());
  }
  return true;
}

void ChainFetcher::rebase(const Tip& final_tip) {
  const auto is_past = [&](const BlockPtr& block) {
    const GroupTip& end = final_tip.of(group_of(block));
    return block->header.tenure < end.term.tenure || block->header.height <= end.block;
  };
  for (auto& [source, shelf] : shelves_) {
    for (const BlockPtr& block : shelf.blocks)
      if (is_past(block)) shelf.bytes -= weight(*block);
    std::erase_if(shelf.blocks, is_past);
  }
}

NodeId ChainFetcher::voter_after(NodeId voter) const {
  do {
    const auto next = std::ranges::upper_bound(voters_, voter);
    voter = next == voters_.end() ? voters_.front() : *next;
  } while (voter == context_.membership.self);
  return voter;
}

Bytes encode_blocks(const BlockPool& pool, const BlocksUpTo& wanted) {
  Chain chain = pool.walk(wanted).found;
  auto first = chain.end();
  for (size_t size = sizeof(u32); first != chain.begin(); --first) {
    size += encoded_size(*std::prev(first));
    if (size > max_range_size) break;
  }
  chain.erase(chain.begin(), first);
  return chain.empty() ? Bytes{} : encode(chain);
}

}  // namespace sunbook
