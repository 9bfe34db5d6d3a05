#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>

#include <nlohmann/json.hpp>
#include "audit/light_client.hpp"
#include "audit/proofs.hpp"
#include "node/bridge_routes.hpp"
#include "protocol/chain_actions.hpp"
#include "protocol/inquiry.hpp"
#include "protocol/packet.hpp"
#include "protocol/transaction.hpp"
#include "runtime/http_io.hpp"

namespace sunbook {

struct AccountInfo {
  AccountId id;
  PublicKey owner{};
  u64 nonce{};
  bool admitted{};  // into the group, which follows its creation by a block or two
};

struct Statement {
  struct Holding {
    AssetId asset;
    Amount available;
    Amount reserved;
  };
  std::vector<Holding> balances;
  std::vector<std::pair<SessionId, PublicKey>> sessions;

  // 0 if none has that key.
  [[nodiscard]] SessionId session_with(const PublicKey& key) const {
    const auto found = std::ranges::find(sessions, key, &std::pair<SessionId, PublicKey>::second);
    return found != sessions.end() ? found->first : SessionId{};
  }
};

struct AssetInfo {
  AssetId id;
  u32 decimals{};
};

// An action, and who signs it.
struct Intent {
  AccountId signer;
  SigningKey key{};
  Action action;
  std::string signer_name;  // empty for the admin
  Secret session_secret{};  // a chain needs it to open a session
};

// The same on a chain.
struct ItemIntent {
  AccountId signer;
  SigningKey key{};
  chain::Action action;
  bool evm = false;  // `key.seed` is then a secp256k1 key
  u64 max_fee = 100'000'000;
  bool only_as_first = false;  // of its account's items, whatever a node says of the nonce
};

struct ItemResult {
  Hash id{};
  Outcome outcome;
};

struct ChainInfo {
  chain::Parameters parameters;
  std::vector<chain::EpochKeys> keys;  // that are on offer, by ascending epoch
};

struct ChainAccount {
  u64 nonce{};
  bool has_exit{};
  std::map<AssetId, Amount> free;
};

// A transaction was posted, and its fate is not known. Sending its action again could do it twice.
struct OutcomeUnknown : Failure {
  OutcomeUnknown(const Hash& id, std::string_view why);
  Hash transaction;  // the last of those that were posted together
};

// Queries and transactions, over the HTTP interface of a venue's nodes. All that it reports is final. A call
// tries each node, and keeps trying until its patience is gone; then it throws Failure. Its assets, books,
// balances, sessions and endpoints are those of one group, at first group 0.
class NodeClient {
 public:
  // Pass the venue's id if it is known, since plain HTTP does not prove who answers.
  explicit NodeClient(std::vector<Url> nodes, Duration patience = seconds(30),
                      const std::optional<Hash>& venue_id = {});

  // The same for another group. Throws InputError if there is none such.
  [[nodiscard]] NodeClient for_group(GroupId group) const;

  [[nodiscard]] const Venue& venue() const { return *venue_; }
  [[nodiscard]] const std::shared_ptr<const Venue>& shared_venue() const { return venue_; }
  [[nodiscard]] bool is_chain() const { return venue_->genesis().chain.has_value(); }
  [[nodiscard]] GroupId group() const { return group_; }
  // Of every home. Those of the epoch come first, and a chain's voters last.
  [[nodiscard]] const std::vector<Endpoint>& endpoints() const { return endpoints_; }
  [[nodiscard]] Epoch epoch() const { return epoch_; }

  // The next call begins with the next node.
  void try_another() { std::ranges::rotate(nodes_, nodes_.begin() + 1); }
  // Null if there is no such thing.
  nlohmann::ordered_json get(const std::string& path);
  nlohmann::ordered_json post(const std::string& path, const nlohmann::ordered_json& body);
  // The same for what is large, and not JSON.
  std::optional<std::string> download(const std::string& path);
  std::optional<AccountInfo> find_account(std::string_view name);
  // For an account that has been created: waits until it can be used.
  AccountInfo await_account(std::string_view name);
  std::optional<AssetInfo> find_asset(std::string_view symbol);
  std::optional<BookId> find_book(std::string_view symbol);

  // The key is the owner's or the admin's.
  nlohmann::ordered_json statement_json(AccountId account, const SigningKey& key);
  Statement statement(AccountId account, const SigningKey& key);

  // Signs and posts them, and returns once all are final. Each takes effect once. One signer's keep their
  // order, unless another sender takes that signer's nonces at the same time. A chain takes only OpenSession
  // and CloseSession this way.
  std::vector<Outcome> transact(std::span<const Intent> intents);
  Outcome transact(const Intent& intent) { return transact({&intent, 1}).front(); }

  // The rest is for a chain.
  ChainInfo chain_info();
  std::optional<ChainAccount> chain_account(AccountId account);
  // It checks every proof, and is shared by this client's copies. Save it, and restore it in the next run.
  chain::LightClient& light_client() { return *light_client_; }
  // Called in time to anchor a light client that is stale.
  std::function<void()> on_stale;
  // From a certified state commit. Throws Failure for a false proof, or if the light client is stale.
  chain::CertifiedLeaf proved_leaf(const chain::LeafKey& key);
  // The same, whether it is stale or not: good against one liar, but not against retired keys.
  chain::CertifiedLeaf certified_leaf(const chain::LeafKey& key);
  // `id` and `number` are those of the contract's anchor. Throws Failure unless the node bears them out.
  chain::Anchorage anchorage(const Hash& id, u64 number);
  // The same, and the light client takes its keys.
  void anchor_on(const Hash& id, u64 number);
  // In order, each with the path that the contract asks for. `wanted` chooses among them.
  std::vector<chain::Proved<chain::Payout>> payouts(const chain::Post& post,
                                                    const std::function<bool(const chain::Payout&)>& wanted);
  // These two are the node's word.
  BridgeStatus bridge_status();
  // Nothing if the chain has no such petition. `time` is given the log's.
  std::optional<chain::Petition> petition(const Hash& id, Time& time);
  // Once, and without waiting for its outcome. Throws Failure if no node takes it.
  void offer(const chain::Item& item);
  // The same, for a voter to weigh and sign.
  void offer(const chain::Evidence& evidence);
  // By the genesis, or by a proof if it was listed later. Nothing if there is none.
  std::optional<chain::AssetTerms> proved_asset(AssetId asset);
  // The highest that the least bond pays for. 0, the venue's limit, on any other venue.
  u32 usual_rate();
  // Throws Failure unless the account can pay for it, since a refusal would still cost the fee.
  void check_funds(AccountId account, const chain::Open& open);
  // What opens a session with that secret, for the least bond. Waits until the voters have dealt their keys.
  chain::Open opening(const Secret& secret, OpenSession terms);
  // Like `transact`, and returns once no group has anything left to do for them. One signer's go one at a
  // time, so that a refusal strands none behind an unused nonce.
  std::vector<ItemResult> submit(std::span<const ItemIntent> intents);
  ItemResult submit(const ItemIntent& intent) { return submit({&intent, 1}).front(); }
  // One that is signed already, and so is never signed again.
  ItemResult submit(const chain::Item& item);
  // Items are posted to that node's QUIC port from now on. The key is its signing key.
  void use_quic(const Address& address, const PublicKey& node_key) { quic_ = {address, node_key}; }

 private:
  void learn(const nlohmann::ordered_json& info);
  void learn_voters(const nlohmann::ordered_json& info);
  chain::CertifiedLeaf fetch_leaf(const chain::LeafKey& key);
  std::optional<Outcome> second_opinion(const chain::Item& item);
  std::optional<std::string> exchange(HttpRequest request, Duration timeout, size_t* sendings);
  nlohmann::ordered_json call(HttpRequest request, size_t* sendings = nullptr);
  std::vector<Transaction> sign(std::span<const Intent> intents, std::span<const size_t> chosen);
  template <class Signed>
  std::vector<std::optional<Outcome>> settle(const std::string& route, std::vector<Signed> waiting);
  std::vector<Outcome> transact_on_chain(std::span<const Intent> intents);
  void submit_round(std::span<const ItemIntent> intents, std::span<const size_t> chosen,
                    std::span<std::optional<ItemResult>> results);

  std::vector<Url> nodes_;
  Duration patience_;
  std::shared_ptr<const Venue> venue_;
  std::shared_ptr<chain::LightClient> light_client_;
  GroupId group_;
  std::vector<Endpoint> endpoints_;
  Epoch epoch_;
  std::optional<std::pair<Address, PublicKey>> quic_;
};

// The id that a transaction created, if any. Throws Failure, saying `what` was refused and why.
u32 expect_ok(const Outcome& outcome, std::string_view what);

// A field of the node's answer that holds an encoded value.
template <class T>
T decode_field(const nlohmann::ordered_json& view, const char* field) {
  auto value = decode_hex<T>(view.is_object() ? view.value(field, "") : "");
  if (!value) throw Failure(std::string("the node's ") + field + " is malformed");
  return std::move(*value);
}

// Throws Failure if a proof from a node did not hold.
void expect_true(const Result<>& checked);

}  // namespace sunbook
