// A chain's transactions, and what its consensus blocks have beyond a venue's.
#pragma once

#include "protocol/venue.hpp"

namespace sunbook::chain {

// A session's forced packets have a nonce and a rate apart from its other items.
SUNBOOK_ENUM(SignerKind, account, session, forced, node, bridge)

struct Signer {
  SignerKind kind{};
  GroupId group;  // a session's
  u32 id{};

  static Signer of(AccountId account) { return {.id = account.value}; }
  static Signer of(NodeId node) { return {.kind = SignerKind::node, .id = node.value}; }
  static Signer bridge_of(u32 owner) { return {.kind = SignerKind::bridge, .id = owner}; }
  // The others say again whatever the state does not show yet.
  [[nodiscard]] bool gets_receipts() const { return kind < SignerKind::node; }
  auto operator<=>(const Signer&) const = default;
};

struct ItemBody {
  static constexpr std::string_view context = "sunbook v1 item";
  u8 version = 1;
  Signer signer;
  u64 nonce{};  // an account's last plus one; any number above its last for another signer
  u64 max_fee{};
  u64 salt{};  // random, so that two senders who race for a nonce never take one receipt for both
  Bytes action;
};

SUNBOOK_ENUM(Scheme, ed25519, eip712)

// Its id is the digest of its body.
struct Item {
  ItemBody body;
  Scheme scheme{};
  Signature signature{};
  u8 recovery{};  // v, for EIP-712
};

inline constexpr size_t max_item_size = size_t{64} << 10U;
inline constexpr size_t max_block_items = 500;
inline constexpr size_t max_block_item_bytes = size_t{256} << 10U;

// An Ethereum address as the owner of an account: twelve zero bytes and the address, which no Ed25519 key is.
PublicKey owner_of(const EvmAddress& address);
std::optional<EvmAddress> evm_owner(const PublicKey& owner);

Item sign_item(const Venue& venue, const SigningKey& key, ItemBody body);
// `secret` is a secp256k1 key.
Item sign_item_evm(const Venue& venue, const Secret& secret, ItemBody body);
// What an Ethereum wallet signs.
Hash typed_digest(const Venue& venue, const ItemBody& body);
bool is_signed(const Venue& venue, const Item& item, const PublicKey& key);

// The session's packet with that stamp has a bad committee tag. It and all the session's later ones are
// excluded.
struct Exclusion {
  GroupId group;
  SessionId session;
  Time from;

  auto operator<=>(const Exclusion&) const = default;
};

struct Annex {
  std::vector<Seat> sequencers;  // by group: whose blocks the ranges are
  // The first of each session in the ranges, ascending. A window's blocks, and its opening, list all since it
  // began.
  std::vector<Exclusion> exclusions;
  std::vector<Item> items;
};

// `never` if the session has none. The list is an annex's.
Time excluded_from(std::span<const Exclusion> exclusions, GroupId group, SessionId session);

}  // namespace sunbook::chain
