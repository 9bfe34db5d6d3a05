#include "node/reassigner.hpp"

#include <ranges>

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "handoff/fence.hpp"
#include "replica/block_rules.hpp"

namespace sunbook {
namespace {

HttpRequest post(std::string_view step, const auto& body) {
  return {.method = "POST",
          .target = fmt::format("/v1/reassignment/{}", step),
          .body = std::string(text_of(encode(body)))};
}

// Whether the blocks are sound, and are all of those after `first` that the head vouches for.
bool lead_up_to(const Venue& venue, const Chain& blocks, BlockHeight first, const Reassignment::Head& head) {
  Hash wanted = head.header;
  for (const BlockPtr& block : blocks | std::views::reverse) {
    if (venue.digest(block->header) != wanted || !check_entries(*block)) return false;
    wanted = block->header.previous;
  }
  return first + blocks.size() == head.block;
}

}  // namespace

std::optional<Bytes> Reassigner::ask(size_t node, const HttpRequest& request) {
  const auto response = ports_.call(node, request);
  if (response && response->status == 200) return Bytes(std::from_range, bytes_of(response->body));
  const auto json = response ? nlohmann::json::parse(response->body, nullptr, false) : nlohmann::json();
  reasons_.insert(!response ? response.error()
                            : (json.contains("error") ? json["error"].dump() : "this is not a Sunbook node"));
  return std::nullopt;
}

void Reassigner::fail(std::string_view what) const {
  throw Failure(fmt::format("{}. The nodes' answers: {}", what, fmt::join(reasons_, "; ")));
}

// The one that most nodes give, since one of them could lie.
ReassignDraft Reassigner::fetch_draft(Epoch abandoned, HomeId home) {
  const HttpRequest request{
      .method = "GET", .target = fmt::format("/v1/reassignment/draft/{}", venue_.genesis().name_of(home))};
  std::map<Hash, std::pair<size_t, ReassignDraft>> drafts;
  for (size_t node = 0; node < ports_.nodes; ++node) {
    const auto draft =
        ask(node, request).and_then([](const Bytes& bytes) { return decode<ReassignDraft>(bytes); });
    if (draft && draft->record.abandoned >= abandoned &&
        draft->so_far.passage.handoff.record.next.epoch <= abandoned)
      ++drafts.try_emplace(venue_.digest(draft->record), 0, *draft).first->second.first;
  }
  if (drafts.empty()) fail(fmt::format("no node is waiting for epoch {} to open", abandoned.value));
  return std::ranges::max_element(drafts, {}, [](const auto& one) { return one.second.first; })
      ->second.second;
}

Reassigner::Answers Reassigner::order(FenceOrder order) {
  reasons_.clear();
  const Roster roster = Roster::of(order.passage.destination());
  Answers answers;
  for (size_t node = 0; node < ports_.nodes; ++node) {
    order.time = ports_.now();
    const auto bytes =
        ask(node, post("fence", SignedFenceOrder{.order = order, .signature = venue_.sign(key_, order)}));
    auto answer = bytes ? decode<FenceAnswer>(*bytes) : std::nullopt;
    if (!answer || !roster.has(answer->voter)) continue;
    if (!answer->reassignment || venue_.signed_by(answer->voter, *answer->reassignment, answer->signature))
      answers[answer->voter] = std::move(*answer);
  }
  return answers;
}

Attested<Reassignment> Reassigner::sign(const ReassignDraft& draft, const Answers& fenced, Chain& carried) {
  const Passage& passage = draft.so_far.passage;
  FenceOrder wish{.step = FenceStep::sign, .passage = passage, .record = draft.record};
  // A voter signs once, so a run that was cut short must be finished as it began.
  std::optional<Reassignment> begun;
  for (const auto& [voter, answer] : fenced) begun = begun ? begun : answer.reassignment;

  Chain blocks;
  for (const auto& [voter, answer] : fenced) {
    const auto head = proven_head(venue_, passage, answer.proof);
    const bool better = head && (begun ? *head == begun->head : head->block > wish.record.head.block);
    if (!better || !lead_up_to(venue_, answer.blocks, draft.record.head.block, *head)) continue;
    wish.record.head = *head;
    wish.proof = answer.proof;
    blocks = answer.blocks;
  }
  if (begun && begun->head != wish.record.head)
    fail("the voter whose window an earlier run chose does not answer");
  wish.record = begun.value_or(wish.record);
  carried.append_range(blocks);

  Attested<Reassignment> made{.record = wish.record};
  for (const auto& [voter, answer] : order(wish)) {
    if (answer.reassignment == made.record)
      made.signatures.push_back({.voter = voter, .signature = answer.signature});
  }
  if (!Roster::of(passage.destination()).is_quorum(made.signatures))
    fail("too few voters have signed; run this again");
  return made;
}

Reassigner::Done Reassigner::deliver(const Detour& detour) {
  reasons_.clear();
  const Charter& next = detour.passage.destination();
  Done done{.epoch = next.epoch, .home = next.home, .blocks_carried = detour.carried.size()};
  const HttpRequest request = post("adopt", detour);
  for (size_t node = 0; node < ports_.nodes; ++node) done.nodes_told += ask(node, request) ? 1U : 0U;
  if (done.nodes_told == 0) fail("no node has taken the reassignment; run this again");
  return done;
}

Reassigner::Done Reassigner::run(Epoch abandoned, HomeId home) {
  const ReassignDraft draft = fetch_draft(abandoned, home);
  Detour detour = draft.so_far;
  if (draft.record.abandoned > abandoned) return deliver(detour);

  const Answers fenced = order({.step = FenceStep::fence, .passage = detour.passage});
  if (const size_t quorum = Roster::of(detour.passage.destination()).quorum(); fenced.size() < quorum) {
    // Or those that are fenced might be just the ones that the epoch needs to open.
    const auto reasons = reasons_;
    order({.step = FenceStep::lift, .passage = detour.passage});
    reasons_ = reasons;
    fail(fmt::format("only {} voters could be fenced, of {} that are needed, so nothing has changed",
                     fenced.size(), quorum));
  }
  detour.passage.reassignments.push_back(sign(draft, fenced, detour.carried));
  return deliver(detour);
}

}  // namespace sunbook
