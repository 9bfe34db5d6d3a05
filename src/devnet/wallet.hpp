#pragma once

#include "devnet/layout.hpp"
#include "sdk/connection.hpp"

namespace sunbook {

// Holds the keys of a devnet's admin and of all its accounts.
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
      : venue_(venue), admin_key_(layout.admin_key()), secret_(layout.wallet_secret()) {}

  [[nodiscard]] SigningKey owner_key(std::string_view account) const;
  [[nodiscard]] Intent as_admin(const Action& action) const {
    return {.signer = admin, .key = admin_key_, .action = action};
  }

  // Creates those that do not exist.
  std::vector<Owner> accounts(std::span<const std::string> names);

  // Funds the accounts, and gives each its session for `purpose`: the same one each time, until it is closed.
  std::vector<Trader> traders(std::span<const Owner> owners, std::span<const Funding> funding,
                              std::string_view purpose, const OpenSession& terms);

 private:
  NodeClient& venue_;
  SigningKey admin_key_;
  Secret secret_;
};

}  // namespace sunbook
