#include "node/bridge_routes.hpp"

#include "audit/proofs.hpp"
#include "audit/streams.hpp"
#include "node/answers.hpp"

namespace sunbook {

namespace {

constexpr size_t payouts_in_a_page = 1024;

Json petition_view(const Venue& venue, const chain::Petition& petition) {
  Json view{{"id", to_hex(id_of(*venue.genesis().chain, petition.instruction))},
            {"kind", name_of(static_cast<chain::InstructionKind>(petition.instruction.index()))},
            {"signers", Json::array()}};
  if (const auto* post = std::get_if<chain::Post>(&petition.instruction)) view["number"] = post->number;
  for (const chain::KeySignature& one : petition.signatures)
    view["signers"].push_back(evm_address_text(one.key));
  return view;
}

HttpResponse bridge_status(const Venue& venue, const Replica& replica) {
  const chain::State& state = replica.chain()->state();
  const chain::BridgeState& bridge = state.bridge;
  BridgeStatus status{.state = bridge,
                      .time = replica.tip().time(),
                      .first_post = state.posts.rows().empty() ? 0 : state.posts.rows().begin()->first};
  for (const chain::Operator& one : state.operators) status.signers.push_back(one.entry.bridge_key);
  Json petitions = Json::array();
  for (const Hash& id : bridge.petitions)
    petitions.push_back(petition_view(venue, status.petitions.emplace_back(*state.petitions.find(id))));
  return answer({{"contract", evm_address_text(venue.genesis().chain->bridge)},
                 {"l1_chain_id", venue.genesis().chain->l1_chain_id},
                 {"events", bridge.events},
                 {"posts", bridge.cuts},
                 {"anchor", bridge.anchor},
                 {"escaped", bridge.escaped != 0},
                 {"petitions", petitions},
                 {"status", to_hex(encode(status))}});
}

HttpResponse payouts(const chain::State& state, u64 number, std::string_view target) {
  const auto from = query_number(target, "from", 0, ~u32{0});
  if (!from) return error(400, "from must be a page's next");
  if (number < state.bridge.anchor)
    return error(410, "a later post is the anchor, and has all that is unpaid");
  const chain::PostRecord& record = *state.posts.find(number);
  chain::Page<chain::Payout> page{.next = *from};
  const auto& rows = state.withdrawals.rows();
  for (auto row = rows.lower_bound(static_cast<u32>(*from));
       row != rows.end() && row->first <= record.posted && page.records.size() < payouts_in_a_page; ++row) {
    page.next = u64{row->first} + 1;
    if (is_in_post(row->second, number, record)) page.records.push_back(row->second.payout);
  }
  return answer({{"page", to_hex(encode(page))}});
}

HttpResponse post_view(const Replica& replica, std::string_view rest, std::string_view target) {
  const chain::State& state = replica.chain()->state();
  const size_t slash = std::min(rest.find('/'), rest.size());
  const u64 number = number_from<u64>(rest.substr(0, slash)).value_or(0);
  const auto proof = prove_post(state, number, replica.lineage().passages());
  if (!proof || (slash < rest.size() && rest.substr(slash) != "/withdrawals"))
    return error(404, "no such post");
  if (slash < rest.size()) return payouts(state, number, target);
  return answer({{"id", to_hex(state.posts.find(number)->id)},
                 {"height", proof->commit.height.value},
                 {"events", proof->post.events},
                 {"withdrawals", proof->post.withdrawals},
                 {"escape_root", to_hex(proof->post.escape_root)},
                 {"proof", to_hex(encode(*proof))}});
}

}  // namespace

std::optional<HttpResponse> get_bridge(const Venue& venue, const Replica& replica, std::string_view target) {
  const std::string_view path = path_of(target);
  if (path == "/v1/bridge") return bridge_status(venue, replica);
  if (const auto rest = after(path, "/v1/bridge/posts/")) return post_view(replica, *rest, target);
  const auto id = after(path, "/v1/bridge/petitions/").and_then(array_from_hex<Hash>);
  if (!id) return std::nullopt;
  // The time comes with the answer, so that a guardian knows how recent a "no" is.
  const chain::Petition* petition = replica.chain()->state().petitions.find(*id);
  Json view = petition != nullptr ? petition_view(venue, *petition) : Json::object();
  view["time"] = replica.tip().time().value;
  view["petition"] = petition != nullptr ? Json(to_hex(encode(*petition))) : Json();
  return answer(view);
}

}  // namespace sunbook
