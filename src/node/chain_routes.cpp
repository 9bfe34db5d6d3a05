#include "node/chain_routes.hpp"

#include "audit/proofs.hpp"
#include "audit/streams.hpp"
#include "chain/verdict.hpp"
#include "node/bridge_routes.hpp"
#include "node/chain_views.hpp"

namespace sunbook {
namespace {

using namespace chain;

// Clients wait for this thread, so a stranger's costly requests get about a tenth of it.
constexpr Duration burst = seconds(1);
constexpr Duration evidence_cost = millis(100);
constexpr Duration fairness_cost = millis(500);
constexpr Duration link_cost = micros(50);
constexpr Duration hash_cost = micros(1);
constexpr Duration view_cost = millis(50);

class ChainRoutes {
 public:
  ChainRoutes(Node& node, std::string_view target, Time now)
      : venue_(node.shared().membership.venue),
        replica_(node.state().replica()),
        chain_(*replica_.chain()),
        state_(chain_.state()),
        steward_(node.state().steward()),
        self_(node.shared().membership.self),
        door_(node.door()),
        target_(target),
        now_(now) {}

  std::optional<HttpResponse> get(std::string_view path) {
    if (path == "/v1/chain") return answer(chain_view(venue_, replica_));
    if (path == "/v1/commit") return commit();
    if (path == "/v1/disclosures") return disclosures();
    if (path == "/v1/evidence") return convictions();
    if (path == "/v1/evidence/count") return answer(conviction_count_view(state_));
    if (path == "/v1/fairness") return fairness();
    if (const auto id = after(path, "/v1/chain/accounts/")) return account(*id);
    if (const auto id = after(path, "/v1/items/")) return get_item(state_, *id);
    if (const auto key = after(path, "/v1/proofs/")) return leaf(*key);
    return get_bridge(venue_, replica_, target_);
  }

  HttpResponse accuse(ByteView body) {
    if (steward_ == nullptr) return not_a_voter();
    if (!state_.speakers.has(self_)) return error(409, "this voter is barred, or not in service");
    if (body.size() + 256 > max_item_size) return error(413, "the evidence would not fit in an item");
    auto evidence = decode<Evidence>(body);
    if (!evidence) return error(400, "the body is not evidence");
    if (!door_.evidence.admit(now_, evidence_cost, burst)) return error(429, "too much evidence has come");
    const auto charge = weigh(venue_, state_, *evidence);
    if (!charge) return error(422, "the evidence is refused: " + reason_text(charge.error()));
    if (door_.charges.insert(*charge).second) steward_->take({.evidence = {std::move(*evidence)}});
    Json view = charge_view(state_, *charge);
    view["status"] = "pending";
    return answer(view);
  }

 private:
  static HttpResponse not_a_voter() { return error(409, "this node is not a voter"); }

  // By its number or by its owner's key.
  HttpResponse account(std::string_view text) {
    const auto owner = array_from_hex<PublicKey>(text);
    const AccountId* owned = owner ? state_.owners.find(*owner) : nullptr;
    const AccountId id =
        owned != nullptr ? *owned : AccountId{owner ? 0 : number_from<u32>(text).value_or(0)};
    return state_.accounts.find(id) != nullptr ? answer(chain_account_view(replica_, id))
                                               : error(404, "no such account");
  }

  // The balance tree and the lattice are kept only as they were at the latest cut.
  [[nodiscard]] bool is_latest(const CommitRecord* record) const {
    return record != nullptr && chain_.orders() && record->commit.second == chain_.latest()->second;
  }

  HttpResponse commit() {
    const CommitRecord* record = state_.latest_certified();
    if (record == nullptr) return error(503, "no recent state commit is certified");
    Json view = commit_view(record->commit);
    view["signers"] = Json::array();
    for (const VoterSignature& one : record->signatures) view["signers"].push_back(venue_.name_of(one.voter));
    view["proof"] = to_hex(encode(prove_commit(*record, replica_.lineage().passages())));
    if (is_latest(record)) view["lattice"] = to_hex(encode(*chain_.orders()));
    return answer(view);
  }

  HttpResponse leaf(std::string_view text) {
    const size_t slash = std::min(text.find('/'), text.size());
    const auto kind = enum_named<LeafKind>(text.substr(0, slash));
    const auto name = after(text.substr(slash), "/");
    const auto item = kind == LeafKind::receipt ? name.and_then(array_from_hex<Hash>) : Hash{};
    const auto id = kind == LeafKind::receipt ? 0 : name.and_then(number_from<u32>);
    const auto group = query_number(target_, "group", 0, max_groups - 1);
    const auto asset = query_number(target_, "asset", 0, 0xffff);
    if (!kind || !id || !item || !group || !asset)
      return error(400,
                   "a leaf is account, balance, allocation, session, bond, asset or bridge, a slash and a "
                   "number; or receipt, a slash and an item's id");
    if (kind == LeafKind::bridge && *id != 0) return error(400, "the bridge's leaf is number 0");
    const bool has_asset = kind == LeafKind::balance || kind == LeafKind::allocation;
    const bool has_group = kind == LeafKind::session || kind == LeafKind::allocation;
    if (has_asset != (*asset != 0))
      return error(400, "an asset goes with a balance or an allocation, and with no other leaf");
    const CommitRecord* record = state_.latest_certified();
    if (!is_latest(record)) return error(503, "the latest state commit is not certified yet");
    const LeafKey key{
        *kind, *id, {static_cast<u16>(has_group ? *group : 0)}, {static_cast<u16>(*asset)}, *item};
    const CertifiedLeaf proof{.certified = prove_commit(*record, replica_.lineage().passages()),
                              .leaf = chain_.prove(key).value()};
    return answer({{"height", record->commit.height.value},
                   {"leaf", proof.leaf.leaf ? Json(to_hex(*proof.leaf.leaf)) : Json()},
                   {"proof", to_hex(encode(proof))}});
  }

  HttpResponse fairness() {
    if (!door_.fairness.admit(now_, fairness_cost, burst))
      return error(429, "the figures have been asked for too often");
    return answer(
        fairness_view(state_, steward_ != nullptr ? steward_->fairness() : std::vector<Fairness>{}));
  }

  HttpResponse convictions() {
    const auto from = query_number(target_, "from", 0);
    return from ? answer(convictions_view(state_, *from)) : error(400, "from must be a number");
  }

  // A page begins at a session: its group is in the upper half of `from`.
  HttpResponse disclosures() {
    if (steward_ == nullptr) return not_a_voter();
    const auto from = query_number(target_, "from", 0, (u64{max_groups} << 32U) - 1);
    const auto seat = query_number(target_, "sequencer", seats, seats - 1);
    if (!from || !seat || *seat == seats)
      return error(400, "sequencer must be a seat, and from a page's next");
    if (!door_.disclosures.allows(now_, burst)) return error(429, "too many disclosures have been asked for");
    Page<Disclosure> page{.next = *from};
    Duration spent;
    const auto& rows = state_.anchorings.rows();
    auto row = rows.lower_bound({{{static_cast<u16>(*from >> 32U)}, {static_cast<u32>(*from)}}, {}});
    for (; row != rows.end() && spent < view_cost; ++row) {
      const auto& [of, epoch] = row->first;
      if (epoch != state_.epoch) continue;
      page.next = (u64{of.group.value} << 32U | of.session.value) + 1;
      // The chains of a session that has ended may have to be walked anew.
      const bool has_ended = state_.sessions.find(of)->standing == Standing::ended;
      spent += link_cost + hash_cost * (has_ended ? chain_length(venue_.genesis()) : 0);
      if (const auto link = steward_->disclose(of, {static_cast<u8>(*seat)}); link && link->index > 0)
        page.records.push_back(*link);
    }
    door_.disclosures.charge(now_, spent);
    return binary(encode(page));
  }

  const Venue& venue_;
  Replica& replica_;
  ChainReplica& chain_;
  const State& state_;
  Steward* steward_;
  NodeId self_;
  Door& door_;
  std::string_view target_;
  Time now_;
};

}  // namespace

bool serve_chain(Node& node, const HttpRequest& request, const HttpReply& reply, Time now) {
  constexpr std::string_view proof = "/proof";
  const std::string_view path = path_of(request.target);
  ChainRoutes routes(node, request.target, now);
  std::optional<HttpResponse> response;
  if (request.method == "POST") {
    if (path == "/v1/items") response = post_items(node, bytes_of(request.body), now);
    if (path == "/v1/evidence") response = routes.accuse(bytes_of(request.body));
    if (path == "/v1/transactions")
      response = error(409, "this venue is a chain: it has no admin, and takes items at /v1/items");
  } else if (const auto rest = after(path, "/v1/items/"); rest && rest->ends_with(proof)) {
    serve_item_proof(node, rest->substr(0, rest->size() - proof.size()), reply);
    return true;
  } else {
    response = routes.get(path);
  }
  if (response) reply(*response);
  return response.has_value();
}

}  // namespace sunbook
