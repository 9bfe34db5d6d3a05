// Ethereum's transactions, of the kind that EIP-1559 brought.
#pragma once

#include "ethereum/rpc.hpp"

namespace sunbook::ethereum {

// In wei for each unit of gas.
struct Fees {
  u128 tip{};
  u128 most{};
  bool operator==(const Fees&) const = default;
};

struct Terms {
  u64 chain_id{};
  u64 nonce{};
  Fees fees;
  u64 gas{};
};

// Its hash is the Keccak-256 of these bytes.
Bytes sign_transaction(const Secret& secret, const Terms& terms, const Call& call);
// Of the contract that the transaction with that nonce makes.
EvmAddress created_address(const EvmAddress& sender, u64 nonce);

}  // namespace sunbook::ethereum
