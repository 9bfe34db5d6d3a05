// What the commands for a chain share: reaching it, and signing for an account.
#pragma once

#include "cli/admin_desk.hpp"
#include "cli/chain_target.hpp"
#include "node/views.hpp"

namespace sunbook {

// A name or number that does not fit is an InputError, and so is a venue that is no chain.
class ChainDesk {
 public:
  explicit ChainDesk(const ChainTarget& target);

  NodeClient& venue() { return venue_; }
  [[nodiscard]] const std::vector<Url>& urls() const { return urls_; }
  [[nodiscard]] const ChainTarget& target() const { return target_; }
  // With several groups, one must have been named.
  [[nodiscard]] GroupId group() const;
  [[nodiscard]] AssetInfo bond_asset() const {
    return {.id = chain::bond_asset, .decimals = venue_.venue().genesis().chain->assets.front().decimals};
  }
  AssetInfo asset(const std::string& symbol);
  BookId book(const std::string& symbol);
  Epoch next_epoch();

  OwnKeys& keys() { return keys_; }
  PublicKey owner() { return keys_.owner(); }
  EthereumDesk& ethereum() {
    return ethereum_ ? *ethereum_ : ethereum_.emplace(target_, *venue_.venue().genesis().chain, keys_);
  }

  // The state is committed once a second, and an owner expects to see what was final just now.
  void await_next_commit();
  // For the next command.
  void keep_light_client();
  // As the node shows it. Its name is enough.
  Json account();

  // These wait until it is final and done, and print the outcome with `extra`. A refusal throws Failure.
  void submit(const chain::Action& action, const Json& extra = Json::object());
  // This one prints nothing.
  ItemResult transact(const chain::Action& action, bool only_as_first = false);
  void submit(const chain::Item& item, const Json& extra);

  // Its block's header. Nothing if the node knows no such item; a false proof throws Failure.
  std::optional<ChainHeader> prove_final(const Hash& item);

  // Tries again while the node is busy. Throws Failure if it never answers.
  [[nodiscard]] HttpResponse call(const Url& url, const HttpRequest& request) const;
  // The first node that grants the request, and its answer. Throws Failure if none does.
  [[nodiscard]] std::pair<Url, std::string> call_any(const HttpRequest& request) const;

 private:
  [[nodiscard]] std::filesystem::path light_client_file() const;
  [[nodiscard]] std::optional<std::pair<Address, PublicKey>> quic_port() const;

  void check_fee(const Json& payer, chain::ActionKind kind);
  void anchor();
  void confirm(const ItemResult& result);
  Outcome proved_outcome(const ItemResult& told);
  void report(const ItemResult& result, const Json& extra);

  const ChainTarget& target_;
  std::vector<Url> urls_;
  NodeClient venue_;
  OwnKeys keys_{target_};
  std::optional<EthereumDesk> ethereum_;
  Bytes remembered_;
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
// An amount in one of the node's views, in whole coins.
std::string coins_text(const Json& units, u32 decimals);

// A token that the chain has not listed is shown in its smallest units.
chain::AssetTerms terms_of(const EvmAddress& token, std::span<const chain::AssetTerms> assets);

}  // namespace sunbook
