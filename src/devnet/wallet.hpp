#pragma once

#include "devnet/layout.hpp"
#include "sdk/connection.hpp"

namespace sunbook {

// Holds the keys of a devnet's admin or operators, and of all its accounts.
class DevnetWallet {
 public:
  struct Funding {
    AssetId asset;
    Amount amount;  // credited whenever less than half of it is available
  };

  struct Trader {
    Owner owner;
    SessionTicket session;
  };

  DevnetWallet(const DevnetLayout& layout, NodeClient& venue)
      : layout_(layout), venue_(venue), admin_key_(venue.is_chain() ? SigningKey{} : layout.admin_key()) {}

  [[nodiscard]] Intent as_admin(const Action& action) const {
    return {.signer = admin, .key = admin_key_, .action = action};
  }

  // Creates those that do not exist.
  std::vector<Owner> accounts(std::span<const std::string> names);

  // Funds the accounts, and gives each its session for `purpose`: the same one each time, until it is closed.
  std::vector<Trader> traders(std::span<const Owner> owners, std::span<const Funding> funding,
                              std::string_view purpose, const OpenSession& terms);

  // The rest is for a chain.
  [[nodiscard]] Owner operator_account(Seat seat) const;
  // Of the operators that have none.
  void post_bonds();

 private:
  struct Grant {
    const Owner* to;
    Funding funds;
  };

  void create_accounts(std::span<const Owner> owners);
  // These are a chain's, in wallet_chain.cpp. The first pays from the faucet, and returns once all is
  // credited.
  void deposit(std::span<const Grant> grants);
  void set_exits(std::span<const Owner> owners);
  void allocate(std::span<const Grant> grants, std::span<const Owner> owners, const OpenSession& terms);
  SessionTicket chain_ticket(const Owner& owner, std::string_view purpose, const Statement& statement);

  DevnetLayout layout_;
  NodeClient& venue_;
  SigningKey admin_key_;
};

}  // namespace sunbook
