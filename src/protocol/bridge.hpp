// What passes between a chain and its contract on Ethereum. contracts/src/Messages.sol has the same.
#pragma once

#include <variant>
#include "crypto/abi.hpp"
#include "protocol/genesis.hpp"

namespace sunbook::chain {

struct Total {
  EvmAddress token{};
  Amount amount;
};

// A checkpoint, with every withdrawal that the chain has not seen paid.
struct Post {
  u64 number{};  // from 1
  Hash previous{};
  Hash commit{};  // the digest of the state commit at which it was cut
  Hash escape_root{};
  u64 events{};  // of the contract's, that were applied by then
  Hash withdrawal_root{};
  u32 withdrawals{};
  std::vector<Total> totals;
};

// A deposit that no account can take is paid back, from an account that is this plus its event's number.
inline constexpr u64 first_stray = u64{1} << 32U;

// A leaf of a post's withdrawals.
struct Payout {
  u32 id{};
  u64 account{};
  EvmAddress token{};
  Amount amount;
  EvmAddress recipient{};
};

// A leaf of the escape tree.
struct Stake {
  u64 account{};
  EvmAddress token{};
  EvmAddress exit{};
  Amount equity;
  Amount withdrawn;
};

// By seat.
struct BridgeKeys {
  std::array<EvmAddress, seats> signers{};
  std::array<EvmAddress, seats> guardians{};

  static BridgeKeys of(std::span<const OperatorEntry, seats> operators);
  // The contract takes no others.
  [[nodiscard]] bool are_distinct() const;
  bool operator==(const BridgeKeys&) const = default;
};

struct Rotation {
  u64 nonce{};
  BridgeKeys keys;
};

struct TokenListing {
  EvmAddress token{};
};

struct Unpause {
  u64 pause{};  // the contract's count of them
};

// What four bridge keys can tell the contract.
SUNBOOK_ENUM(InstructionKind, post, rotation, listing, unpause)
using Instruction = std::variant<Post, Rotation, TokenListing, Unpause>;

// The EIP-712 digest, which is signed.
Hash id_of(const Founding& founding, const Instruction& instruction);
// Of all that an Ethereum key signs for this chain.
Hash typed_digest(const Founding& founding, const Hash& message);

Abi abi_of(const Post& post);
Abi abi_of(const Payout& payout);
Abi abi_of(const Stake& stake);
Abi abi_of(const BridgeKeys& keys);
Abi abi_of(const Rotation& rotation);

struct KeySignature {
  EvmAddress key{};
  EvmSignature signature;
};

// An instruction that the chain wants carried out, with the signatures that it has so far.
struct Petition {
  Instruction instruction;
  std::vector<KeySignature> signatures;  // by ascending key
};

struct Deposit {
  EvmAddress sender{};
  PublicKey owner{};
  EvmAddress token{};
  Amount amount;
  Name name;  // for a new account, if it is free; may be blank
};

// In full.
struct WithdrawalPaid {
  u64 id{};
};

// It is now the highest-numbered post to have outlived its challenge period.
struct PostAnchored {
  u64 post{};
  Hash id{};
};

struct EscapeEntered {
  u64 post{};
};

struct BridgeEvent {
  u64 number{};  // from 1
  u64 block{};
  std::variant<Deposit, WithdrawalPaid, PostAnchored, TokenListing, Rotation, EscapeEntered> what;
};

// What the chain knows of its contract, and wants of it.
struct BridgeState {
  u64 events{};  // that are applied
  u64 block{};   // the last one's
  Rotation in_force;
  Rotation wanted;
  u64 cuts{};  // of posts
  u64 cut_second{};
  u32 posted{};  // the last withdrawal that a post has
  Hash last_post{};
  u64 anchor{};
  Height anchor_cut;
  std::vector<Hash> petitions;  // that are open; of posts, only the last is
  u8 escaped{};

  // Whether that key's signatures count now, or will after the rotation.
  [[nodiscard]] bool heeds(const EvmAddress& key) const {
    return std::ranges::contains(in_force.keys.signers, key) ||
           std::ranges::contains(wanted.keys.signers, key);
  }
};

}  // namespace sunbook::chain
