// What a NodeClient does on a chain.
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

#include "client/tagger.hpp"
#include "core/decimal.hpp"
#include "epoch/lineage.hpp"
#include "runtime/clock.hpp"
#include "runtime/system.hpp"
#include "sdk/node_client.hpp"

namespace sunbook {
namespace {

using Json = nlohmann::ordered_json;

constexpr size_t most_items = 128;
constexpr size_t most_bytes = 2 * chain::max_item_size;  // one more item still fits in a request

// The next of each signer.
std::vector<size_t> next_round(std::span<const ItemIntent> intents,
                               std::span<const std::optional<ItemResult>> results) {
  std::vector<size_t> chosen;
  std::set<AccountId> signers;
  for (size_t i = 0; i < intents.size() && chosen.size() < most_items; ++i) {
    if (!results[i] && signers.insert(intents[i].signer).second) chosen.push_back(i);
  }
  return chosen;
}

// Any other does no more harm twice than its fee.
bool moves_funds(const chain::Action& action) {
  return std::visit([]<class Kind>(const Kind& one) { return requires { one.amount; }; }, action);
}

}  // namespace

void expect_true(const Result<>& checked) {
  if (!checked) throw Failure("the node's proof is false: " + std::string(checked.error()));
}

// A session believes any two, so they must be the chain's and not the node's invention.
void NodeClient::learn_voters(const Json& info) {
  Lineage lineage(*venue_);
  for (const Passage& passage : decode_field<std::vector<Passage>>(info, "lineage"))
    expect_true(lineage.prove(passage));
  for (const Charter& charter : lineage.charters()) {
    for (const Json& listed : info.at("voters")) {
      const auto member =
          std::ranges::find(charter.members, NodeId{listed.at("node").get<u8>()}, &Charter::Member::node);
      if (member == charter.members.end() || member->role != Role::voter) continue;
      endpoints_.push_back(endpoint_of(member->node,
                                       {.role = Role::voter,
                                        .home = charter.home,
                                        .exchange_key = member->exchange_key,
                                        .seat = member->seat},
                                       Address::parse(listed.at("orders").get<std::string>()).value()));
    }
  }
}

std::optional<chain::AssetTerms> NodeClient::proved_asset(AssetId asset) {
  const std::vector<chain::AssetTerms>& founding = venue_->genesis().chain->assets;
  if (asset.value - size_t{1} < founding.size()) return founding[asset.value - 1U];
  return proved_leaf({.kind = chain::LeafKind::asset, .id = asset.value})
      .leaf.leaf.and_then(decode<chain::AssetTerms>);
}

ChainInfo NodeClient::chain_info() {
  const Json info = is_chain() ? get("/v1/chain") : Json();
  if (info.is_null()) throw Failure("this venue is not a chain");
  chain::ParameterValues values{};
  for (const auto [name, value] : std::views::zip(chain::parameter_names(), values))
    value = info.at("parameters").at(name).get<u64>();
  return {.parameters = std::bit_cast<chain::Parameters>(values),
          .keys = decode_hex<std::vector<chain::EpochKeys>>(info.at("keys").get<std::string>()).value()};
}

std::optional<ChainAccount> NodeClient::chain_account(AccountId account) {
  const Json json = get(fmt::format("/v1/chain/accounts/{}", account.value));
  if (json.is_null()) return std::nullopt;
  ChainAccount found{.nonce = json.at("nonce").get<u64>(), .has_exit = !json.at("exit").is_null()};
  for (const Json& funds : json.at("free"))
    found.free[{funds.at("asset").get<u16>()}] = {
        parse_decimal(funds.at("free").get<std::string>()).value().digits};
  return found;
}

u32 NodeClient::usual_rate() {
  if (!is_chain()) return 0;
  const chain::Parameters parameters = chain_info().parameters;
  const u64 most = venue_->limits().messages_per_second;
  return static_cast<u32>(parameters.bond_per_rate == 0
                              ? most
                              : std::clamp<u64>(parameters.session_bond / parameters.bond_per_rate, 1, most));
}

void NodeClient::check_funds(AccountId account, const chain::Open& open) {
  auto known = chain_account(account);
  const u64 fee = chain_info().parameters.session_fee;
  if (!known || known->free[chain::bond_asset] >= Amount{open.bond} + Amount{fee}) return;
  const chain::AssetTerms& asset = venue_->genesis().chain->assets.front();
  const auto coins = [&](Amount amount) { return format_units(amount, asset.decimals); };
  throw Failure(fmt::format(
      "a session at this rate needs a bond of {} {} and a fee of {}, and the account has {} free",
      coins({open.bond}), asset.symbol.view(), coins({fee}), coins(known->free[chain::bond_asset])));
}

chain::Open NodeClient::opening(const Secret& secret, OpenSession terms) {
  // With the next epoch's too, or a handoff could end the session before its client has extended it.
  ChainInfo info = chain_info();
  for (const Time deadline = clock_now() + patience_; info.keys.size() < 2; info = chain_info()) {
    if (clock_now() >= deadline || stop_requested())
      throw Failure("the voters have not dealt their keys yet; is every node running?");
    sleep_for(millis(20));
  }
  // A node could ask for all that the account has, and a bond can be busted.
  const auto bond_by = [&](const chain::Parameters& parameters) {
    return chain::least_bond(parameters, venue_->limits(), terms);
  };
  if (bond_by(info.parameters) > bond_by(venue_->genesis().chain->parameters)) {
    const auto certified = decode_field<chain::CertifiedCommit>(get("/v1/commit"), "proof");
    expect_true(light_client_->check(certified));
    if (certified.commit.parameters != chain::digest_of(info.parameters))
      throw Failure("the node asks for a bond that no certified state bears out; try again in a second");
  }
  terms.key = exchange_public_key(secret);
  chain::Open open{.group = group_,
                   .terms = terms,
                   .signing_key = chain::session_signing_key(*venue_, secret).public_key,
                   .bond = bond_by(info.parameters)};
  chain::Tagger tagger(venue_->genesis(), secret);
  for (const chain::EpochKeys& keys : info.keys | std::views::take(chain::most_anchored_epochs))
    open.anchors.push_back(tagger.learn(keys));
  return open;
}

std::vector<ItemResult> NodeClient::submit(std::span<const ItemIntent> intents) {
  if (!is_chain()) throw Failure("this venue is not a chain");
  std::vector<std::optional<ItemResult>> results(intents.size());
  Time deadline = clock_now() + patience_;
  for (auto round = next_round(intents, results); !round.empty(); round = next_round(intents, results)) {
    if (clock_now() > deadline) throw Failure("other senders keep taking this signer's nonces");
    submit_round(intents, round, results);
    if (std::ranges::any_of(round, [&](size_t index) { return results[index].has_value(); }))
      deadline = clock_now() + patience_;
  }
  return {std::from_range, results | std::views::transform([](const auto& result) { return *result; })};
}

ItemResult NodeClient::submit(const chain::Item& item) {
  return {.id = venue_->digest(item.body),
          .outcome = settle("/v1/items", std::vector{item}).front().value_or(Outcome{Reason::bad_nonce})};
}

// A node that says that the nonce was another's may have passed the item on, to have it signed a second time.
std::optional<Outcome> NodeClient::second_opinion(const chain::Item& item) {
  NodeClient other = *this;
  other.quic_.reset();
  std::erase_if(other.nodes_, [&](const Url& url) { return url.text() == nodes_.front().text(); });
  if (other.nodes_.empty())
    throw OutcomeUnknown(
        venue_->digest(item.body),
        "the node says that another item took its nonce, and there is no second node to ask");
  return other.settle("/v1/items", std::vector{item}).front();
}

void NodeClient::submit_round(std::span<const ItemIntent> intents, std::span<const size_t> chosen,
                              std::span<std::optional<ItemResult>> results) {
  std::vector<chain::Item> items;
  std::vector<size_t> posted;
  size_t bytes = 0;
  for (const size_t index : chosen) {
    if (bytes > most_bytes) break;
    const ItemIntent& intent = intents[index];
    const auto account = chain_account(intent.signer);
    const chain::ItemBody body{.signer = chain::Signer::of(intent.signer),
                               .nonce = account ? account->nonce + 1 : 0,
                               .max_fee = intent.max_fee,
                               .salt = random_u64(),
                               .action = chain::encode_action(intent.action)};
    if (!account || body.action.size() > chain::max_item_size) {
      results[index] = {.id = venue_->digest(body),
                        .outcome = {account ? Reason::item_too_large : Reason::unknown_account}};
      continue;
    }
    if (intent.only_as_first && body.nonce != 1) {
      results[index] = {.id = venue_->digest(body), .outcome = {Reason::already_done}};
      continue;
    }
    items.push_back(intent.evm ? chain::sign_item_evm(*venue_, intent.key.seed, body)
                               : chain::sign_item(*venue_, intent.key, body));
    posted.push_back(index);
    bytes += body.action.size();
  }
  if (items.empty()) return;
  auto outcomes = settle("/v1/items", items);
  for (auto [index, item, outcome] : std::views::zip(posted, items, outcomes)) {
    if (!outcome && moves_funds(intents[index].action)) outcome = second_opinion(item);
    if (outcome) results[index] = {.id = venue_->digest(item.body), .outcome = *outcome};
  }
}

std::vector<Outcome> NodeClient::transact_on_chain(std::span<const Intent> intents) {
  std::vector<ItemIntent> items;
  std::vector<size_t> origins;
  for (size_t index = 0; index < intents.size(); ++index) {
    const Intent& intent = intents[index];
    const auto add = [&](chain::Action action) {
      items.push_back({.signer = intent.signer, .key = intent.key, .action = std::move(action)});
      origins.push_back(index);
    };
    const auto* open = std::get_if<OpenSession>(&intent.action);
    const auto* close = std::get_if<CloseSession>(&intent.action);
    if (open != nullptr) {
      if (open->key != exchange_public_key(intent.session_secret))
        throw InputError("on a chain, a session can be opened only with its secret");
      const chain::Open action = opening(intent.session_secret, *open);
      check_funds(intent.signer, action);
      add(action);
    } else if (close == nullptr) {
      throw InputError("this venue is a chain, which has no admin");
    } else if (close->session != SessionId{}) {
      add(chain::Close{{group_, close->session}});
    } else {
      for (const SessionId session : statement(intent.signer, intent.key).sessions | std::views::keys)
        add(chain::Close{{group_, session}});
    }
  }
  std::vector<Outcome> outcomes(intents.size());
  const std::vector<ItemResult> results = submit(items);
  for (const auto& [index, result] : std::views::zip(origins, results)) {
    if (outcomes[index].reason == Reason::ok) outcomes[index] = result.outcome;
  }
  return outcomes;
}

}  // namespace sunbook
