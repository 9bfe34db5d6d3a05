#pragma once

#include <nlohmann/json_fwd.hpp>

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
  [[nodiscard]] GroupId group() const { return group_; }
  // Of every home. Those of the epoch come first.
  [[nodiscard]] const std::vector<Endpoint>& endpoints() const { return endpoints_; }
  [[nodiscard]] Epoch epoch() const { return epoch_; }

  // Null if there is no such thing.
  nlohmann::ordered_json get(const std::string& path);
  std::optional<AccountInfo> find_account(std::string_view name);
  // For an account that has been created: waits until it can be used.
  AccountInfo await_account(std::string_view name);
  std::optional<AssetInfo> find_asset(std::string_view symbol);
  std::optional<BookId> find_book(std::string_view symbol);

  // The key is the owner's or the admin's.
  nlohmann::ordered_json statement_json(AccountId account, const SigningKey& key);
  Statement statement(AccountId account, const SigningKey& key);

  // Signs and posts them, and returns once all are final. Each takes effect once. One signer's keep their
  // order, unless another sender takes that signer's nonces at the same time.
  std::vector<Outcome> transact(std::span<const Intent> intents);
  Outcome transact(const Intent& intent) { return transact({&intent, 1}).front(); }

 private:
  void learn(const nlohmann::ordered_json& info);
  nlohmann::ordered_json call(HttpRequest request);
  std::vector<Transaction> sign(std::span<const Intent> intents, std::span<const size_t> chosen);
  std::vector<std::optional<Outcome>> settle(const std::vector<Transaction>& transactions);

  std::vector<Url> nodes_;
  Duration patience_;
  std::shared_ptr<const Venue> venue_;
  GroupId group_;
  std::vector<Endpoint> endpoints_;
  Epoch epoch_;
};

// The id that a transaction created, if any. Throws Failure, saying `what` was refused and why.
u32 expect_ok(const Outcome& outcome, std::string_view what);

}  // namespace sunbook
