// What the commands for a chain share: reaching it, and signing for an account.
#pragma once

#include "cli/admin_desk.hpp"
#include "node/views.hpp"

namespace sunbook {

struct ChainTarget {
  std::string directory{default_devnet};
  std::vector<std::string> urls;
  std::string genesis_id;
  u64 timeout = 30;
  bool json = false;
  u64 group = max_groups;  // that is, none is given
  // Whose account, and how its items travel.
  std::string account;
  std::string key_file;
  std::string passphrase_file;
  bool evm = false;
  std::string quic;
  u64 max_fee = ItemIntent{}.max_fee;
};

// A name or number that does not fit is an InputError, and so is a venue that is no chain.
class ChainDesk {
 public:
  explicit ChainDesk(const ChainTarget& target);

  NodeClient& venue() { return venue_; }
  [[nodiscard]] const std::vector<Url>& urls() const { return urls_; }
  [[nodiscard]] const ChainTarget& target() const { return target_; }
  // With several groups, one must have been named.
  [[nodiscard]] GroupId group() const;
  AssetInfo asset(const std::string& symbol);
  BookId book(const std::string& symbol);
  Epoch next_epoch();

  // The key that the options name, as an account's owner.
  PublicKey owner();
  // As the node shows it. Its name is enough.
  Json account();

  // These wait until it is final and done, and print the outcome with `extra`. A refusal throws Failure.
  void submit(const chain::Action& action, const Json& extra = Json::object());
  void submit(const chain::Item& item, const Json& extra);

  // Its block's header. Nothing if the node knows no such item; a false proof throws Failure.
  std::optional<ChainHeader> prove_final(const Hash& item);

  // Tries again while the node is busy. Throws Failure if it never answers.
  [[nodiscard]] HttpResponse call(const Url& url, const HttpRequest& request) const;
  // The first node that grants the request, and its answer. Throws Failure if none does.
  [[nodiscard]] std::pair<Url, std::string> call_any(const HttpRequest& request) const;

 private:
  const SigningKey& key();
  [[nodiscard]] std::optional<std::pair<Address, PublicKey>> quic_port() const;
  Outcome settle(const chain::Item& item);
  void check_fee(const Json& payer, chain::ActionKind kind);
  void report(const ItemResult& result, const Json& extra);

  const ChainTarget& target_;
  std::vector<Url> urls_;
  NodeClient venue_;
  std::optional<SigningKey> key_;
};

// Which of the options a command has: those that find the chain, an account too, or all.
enum class Needs : u8 { chain, account, signer };

// `example` is the whole line. `target` must outlive the run.
Arguments add_chain_command(Arguments parent, const std::string& name, const std::string& about,
                            const std::string& example, Needs needs, ChainTarget& target,
                            std::function<void(ChainDesk&)> run);
void add_group_option(Arguments command, ChainTarget& target);

// Throws Failure, with the node's reason, unless the status is 200.
std::string body_of(const Url& url, HttpResponse response);
u64 number_argument(std::string_view what, const std::string& text, u64 most);
EvmAddress evm_argument(std::string_view what, const std::string& text);
// An amount in one of the node's views, in whole coins.
std::string coins_text(const Json& units, u32 decimals);

void add_session_commands(Arguments wallet);
void add_operator_commands(Arguments parent);
void add_governance_commands(Arguments parent);

}  // namespace sunbook
