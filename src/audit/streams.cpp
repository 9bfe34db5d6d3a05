#include "audit/streams.hpp"

#include <map>

#include "protocol/item.hpp"

namespace sunbook::chain {
namespace {

template <class Wanted>
void for_each_action(std::span<const Commit> commits, ActionKind kind, const auto& use) {
  for (const Commit& commit : commits) {
    for (const Item& item : commit.decision.block.annex->items) {
      if (const auto action = kind_of(item.body) == kind ? decode_action(item.body.action) : std::nullopt)
        use(item.body.signer, std::get<Wanted>(*action));
    }
  }
}

template <class Record>
std::vector<Record> of_each_block(std::span<const Commit> commits, auto field) {
  std::vector<Record> records;
  for (const Commit& commit : commits)
    records.emplace_back(std::from_range, commit.blocks | std::views::transform(field));
  return records;
}

}  // namespace

std::vector<BlocksRecord> blocks_stream(std::span<const Commit> commits) {
  std::vector<BlocksRecord> records;
  for (const Commit& commit : commits) records.push_back({commit.decision, commit.passage});
  return records;
}

std::vector<OrderRecord> order_stream(std::span<const Commit> commits) {
  return of_each_block<OrderRecord>(commits, &Block::header);
}

std::vector<DataRecord> data_stream(std::span<const Commit> commits) {
  return of_each_block<DataRecord>(commits, &Block::entries);
}

std::optional<std::vector<Commit>> join_streams(std::vector<BlocksRecord> blocks,
                                                std::span<const OrderRecord> order,
                                                std::vector<DataRecord> data) {
  if (order.size() != blocks.size() || data.size() != blocks.size()) return std::nullopt;
  std::vector<Commit> commits;
  for (auto [record, headers, payloads] : std::views::zip(blocks, order, data)) {
    if (headers.size() != payloads.size()) return std::nullopt;
    commits.push_back({.decision = std::move(record.decision), .passage = std::move(record.passage)});
    for (auto [header, entries] : std::views::zip(headers, payloads))
      commits.back().blocks.push_back(std::make_shared<const Block>(header, std::move(entries)));
  }
  return commits;
}

std::vector<Attested<StateCommit>> commits_stream(std::span<const Commit> commits) {
  std::map<std::pair<u64, Bytes>, Attested<StateCommit>> signed_ones;
  for_each_action<CommitVote>(
      commits, ActionKind::commit_vote, [&](const Signer& signer, const CommitVote& vote) {
        const NodeId voter{static_cast<u8>(signer.id)};
        auto& [commit, signatures] = signed_ones[{vote.commit.second, encode(vote.commit)}];
        commit = vote.commit;
        const auto place = std::ranges::lower_bound(signatures, voter, {}, &VoterSignature::voter);
        if (place == signatures.end() || place->voter != voter)
          signatures.insert(place, {.voter = voter, .signature = vote.signature});
      });
  return {std::from_range, signed_ones | std::views::values};
}

std::vector<KeySecret> disclosures_stream(std::span<const Commit> commits) {
  std::vector<KeySecret> secrets;
  for_each_action<RevealKeys>(commits, ActionKind::reveal_keys, [&](const Signer&, const RevealKeys& reveal) {
    secrets.append_range(reveal.secrets);
  });
  return secrets;
}

}  // namespace sunbook::chain
