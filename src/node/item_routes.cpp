// How items come in over HTTP, and how their senders learn what became of them.
#include "audit/proofs.hpp"
#include "node/chain_routes.hpp"

namespace sunbook {
namespace {

using namespace chain;

constexpr size_t most_items = 256;
constexpr u64 most_items_ahead = 4 * most_items;

constexpr Duration check_cost = micros(200);  // four times a signature's, since clients wait for this thread

// Whether the item would still have its receipt if it had ever taken effect.
bool would_have_receipt(const State& state, const ItemBody& body) {
  const Signer& signer = body.signer;
  if (!signer.gets_receipts()) return false;
  if (signer.kind == SignerKind::account) return body.nonce > state.accounts.find({signer.id})->forgotten;
  // Receipts go in the order in which they came.
  const Session* session = state.sessions.find({signer.group, {signer.id}});
  return session != nullptr && state.receipts.find(session->opening) != nullptr;
}

// For an item without a receipt. "refused" is a promise that it never took effect, and never will. A missing
// signer, funds or fee can be made good while someone still holds the item, so those are only "unknown".
Screening screen(const Venue& venue, const State& state, const chain::Item& item) {
  const ItemBody& body = item.body;
  // The id covers only the body, so a fault in the rest says nothing of another copy.
  if (item.scheme > Scheme::eip712) return {.reason = Reason::bad_signature};
  const Credentials credentials = [&](const Signer& signer) { return state.credential(signer); };
  // Those before it may be on their way, or this node may be behind.
  if (const auto known = body.signer.kind == SignerKind::account ? credentials(body.signer) : std::nullopt;
      known && body.nonce > known->usage.nonce + most_items_ahead)
    return {.status = "pending"};
  switch (const Reason reason = check_item(venue, state.parameters, credentials, item)) {
    case Reason::ok: return {.status = "pending", .forward = true};
    case Reason::item_too_large:
    case Reason::bad_envelope:
    case Reason::not_allowed: return {.status = "refused", .reason = reason};
    case Reason::bad_nonce:
    case Reason::unknown_session:
      return {.status = would_have_receipt(state, body) ? "refused" : "unknown", .reason = reason};
    default: return {.status = "unknown", .reason = reason};
  }
}

Json receipt_view(const Hash& id, const ItemReceipt& receipt) {
  if (receipt.under_way != 0) return {{"id", to_hex(id)}, {"status", "pending"}};
  return {{"id", to_hex(id)},
          {"status", "final"},
          {"reason", reason_text(receipt.outcome.reason)},
          {"created", receipt.outcome.created},
          {"height", receipt.height.value},
          {"index", receipt.index}};
}

const ItemReceipt* find_receipt(const State& state, const std::optional<Hash>& id) {
  return id ? state.receipts.find(*id) : nullptr;
}

HttpResponse no_such_item() { return error(404, "no recent final item has that id"); }

}  // namespace

HttpResponse post_items(Node& node, ByteView body, Time now) {
  const auto posted = decode<std::vector<chain::Item>>(body);
  if (!posted) return error(400, "the body is not a list of items");
  if (posted->size() > most_items) return error(413, "at most 256 items at a time");
  Throttle& checks = node.door().items;
  if (!checks.allows(now, millis(250))) return error(429, "too many items have come");
  const Venue& venue = node.shared().membership.venue;
  const State& state = node.state().replica().chain()->state();
  Json results = Json::array();
  std::vector<chain::Item> pending;
  for (const chain::Item& item : *posted) {
    const Hash id = venue.digest(item.body);
    if (const ItemReceipt* receipt = state.receipts.find(id)) {
      results.push_back(receipt_view(id, *receipt));
      continue;
    }
    const Screening verdict = screen(venue, state, item);
    // Ends the request, so that someone without a key can cost the node only one check for each.
    if (verdict.reason == Reason::bad_signature)
      return error(403, "item " + to_hex(id) + " has a bad signature");
    results.push_back(verdict.view(id));
    if (!verdict.forward) continue;
    checks.charge(now, check_cost);
    pending.push_back(item);
  }
  if (!pending.empty()) {
    node.shared().log([items = std::move(pending)](LogPart& log, Time then) {
      for (const chain::Item& item : items) log.forward(item, then);
    });
  }
  return answer(results);
}

HttpResponse get_item(const State& state, std::string_view id) {
  const auto hash = array_from_hex<Hash>(id);
  const ItemReceipt* receipt = find_receipt(state, hash);
  return receipt != nullptr && receipt->under_way == 0 ? answer(receipt_view(*hash, *receipt))
                                                       : no_such_item();
}

void serve_item_proof(Node& node, std::string_view id, const HttpReply& reply) {
  const Replica& replica = node.state().replica();
  const ItemReceipt* found = find_receipt(replica.chain()->state(), array_from_hex<Hash>(id));
  if (found == nullptr) return reply(no_such_item());
  node.shared().archive([&node, receipt = *found, lineage = replica.lineage().passages(), reply](
                            ArchivePart& archive, Time now) {
    if (receipt.height < node.shared().first_stored.load())
      return reply(error(410, "this node no longer has the item's block"));
    const auto commits = archive.lend_commits(receipt.height, 1, now);
    if (!commits) return reply(error(429, "the archive is busy"));
    if (commits->empty()) return reply(error(503, "the item's block is not stored yet"));
    const ItemProof proof =
        prove_item(node.shared().membership.venue, commits->front().decision, receipt.index, lineage);
    reply(answer({{"epoch", proof.header.epoch.value},
                  {"height", receipt.height.value},
                  {"index", receipt.index},
                  {"proof", to_hex(encode(proof))}}));
  });
}

}  // namespace sunbook
