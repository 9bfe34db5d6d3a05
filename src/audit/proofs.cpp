#include "audit/proofs.hpp"

#include "consensus/consensus.hpp"
#include "epoch/lineage.hpp"

namespace sunbook::chain {
namespace {

std::vector<Passage> up_to(Epoch epoch, std::span<const Passage> lineage) {
  const auto is_early = [&](const Passage& passage) { return passage.destination().epoch <= epoch; };
  return {std::from_range, lineage | std::views::take_while(is_early)};
}

}  // namespace

ItemProof prove_item(const Venue& venue, const Decision& decision, u32 index,
                     std::span<const Passage> lineage) {
  const ConsensusBlock& block = decision.block;
  return {.path = merkle_path(item_node_context, item_ids(venue, block), index),
          .header = header_of(venue, block),
          .parent = block.parent,
          .certificate = decision.certificate,
          .lineage = up_to(block.epoch, lineage)};
}

CertifiedCommit prove_commit(const CommitRecord& record, std::span<const Passage> lineage) {
  return {.commit = record.commit,
          .signatures = record.signatures,
          .lineage = up_to(record.commit.epoch, lineage)};
}

std::optional<Anchorage> prove_post(const State& state, u64 number, std::span<const Passage> lineage) {
  if (state.post(number) == nullptr) return std::nullopt;
  const StateCommit& commit = state.posts.find(number)->commit;
  return Anchorage{.post = *state.post(number), .commit = commit, .lineage = up_to(commit.epoch, lineage)};
}

}  // namespace sunbook::chain
