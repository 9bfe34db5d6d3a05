// What `sunbook genesis` has for a chain.
#pragma once

#include "cli/arguments.hpp"
#include "protocol/genesis.hpp"

namespace sunbook {

// The calls throw InputError.
struct FoundingOptions {
  void declare(Arguments command);
  [[nodiscard]] bool any_given() const;
  [[nodiscard]] chain::Founding founding() const;

  std::vector<std::string> operators;
  std::vector<std::string> bridge_keys;
  std::vector<std::string> guardian_keys;
  std::vector<std::string> assets;
  std::vector<std::string> books;
  std::vector<std::string> parameters;
  std::string bridge;
  std::string treasury;
  u64 l1_chain_id = chain::Founding{}.l1_chain_id;
};

// Takes "OPERATOR:" off the front of a node's argument.
Seat take_seat(std::string& argument, const chain::Founding& founding);
// Refuses assets and books that a chain would not list.
void check_listings(const Genesis& genesis);

// `genesis sign`. It sets the flag when it has run.
void add_genesis_sign(Arguments parent, const std::shared_ptr<bool>& has_run);

}  // namespace sunbook
