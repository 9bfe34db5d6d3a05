// Everything that is not an order.
#pragma once

#include "protocol/epoch.hpp"
#include "protocol/message.hpp"

namespace sunbook {

// Signed by an account's owner.
struct OpenSession {
  PublicKey key{};            // X25519
  u32 messages_per_second{};  // 0 for the venue's limit
  u32 disconnect_ms = 3000;   // silence after which its orders are cancelled; 0 for never
};
struct CloseSession {
  SessionId session;  // 0 for all of the account's
};

// Signed by the admin.
struct CreateAccount {
  Name name;
  PublicKey owner{};
};
struct CreateAsset {
  Symbol symbol;
  u8 decimals{};
};
struct CreateBook {
  BookSpec spec;
};
struct Credit {
  AccountId account;
  AssetId asset;
  Amount amount;
};
struct Debit {
  AccountId account;
  AssetId asset;
  Amount amount;
};
struct Freeze {
  AccountId account;
};
struct Unfreeze {
  AccountId account;
};
struct HaltBook {
  BookId book;
};
struct ResumeBook {
  BookId book;
  u32 collect_ms{};
  Ticks reference;  // used only if the book has neither orders nor a last trade
};
struct LimitBook {
  BookId book;
  BookLimits limits;
};

// Signed by the admin, for the venue's schedule. A later one for the same epoch replaces it.
struct ConfigureEpoch {
  Epoch epoch;
  HomeId home;
  u8 skip{};                         // the epoch before goes on through this one's time
  u8 leap_second{};                  // UTC has one just before this epoch begins
  u32 version{};                     // of the engine, from this epoch on; 0 for no change
  NodeSet members;                   // that home's crew, from this epoch on; empty for no change
  std::optional<Protocol> protocol;  // from this epoch on, in every home
};

// The node takes the next number, and may follow the log.
struct EnrolNode {
  Enrolment enrolment;
};

// About consensus and its stake.
struct Decree {
  std::variant<StakeGrant, Tune, Pardon> what;
};

using Action =
    std::variant<OpenSession, CloseSession, CreateAccount, CreateAsset, CreateBook, Credit, Debit, Freeze,
                 Unfreeze, HaltBook, ResumeBook, LimitBook, ConfigureEpoch, EnrolNode, Decree>;

inline constexpr AccountId admin{0};  // as a signer

inline constexpr GroupId whole_venue{0xffff};  // for what goes in a consensus block

// Whose nonce an action uses, if it is sent to that group.
inline GroupId scope_of(const Action& action, GroupId group) {
  const bool venue_wide = std::holds_alternative<CreateAccount>(action) ||
                          std::holds_alternative<ConfigureEpoch>(action) ||
                          std::holds_alternative<EnrolNode>(action) || std::holds_alternative<Decree>(action);
  return venue_wide ? whole_venue : group;
}

// One nonce of one signer, which only one transaction can ever use.
struct Turn {
  AccountId signer;
  GroupId group;
  u64 nonce{};
  auto operator<=>(const Turn&) const = default;
};

struct TransactionBody {
  static constexpr std::string_view context = "sunbook v1 transaction";
  u8 version = 1;
  AccountId signer;
  GroupId group;
  u64 nonce{};    // the signer's last in this group, plus one
  u64 max_fee{};  // nothing is charged outside chain mode
  u64 salt{};     // random, so that two senders who race for a nonce never take one receipt for both
  Action action;

  [[nodiscard]] Turn turn() const { return {.signer = signer, .group = group, .nonce = nonce}; }
};

struct Transaction {
  TransactionBody body;
  u8 scheme{};  // 0 for Ed25519
  Signature signature{};
};

Transaction make_transaction(const Venue& venue, const SigningKey& key, AccountId signer, u64 nonce,
                             const Action& action, u64 salt = 0, GroupId group = first_group);

// Checks the envelope, then the nonce, then the signature. A transaction that fails here has no effect at
// all.
Reason check_envelope(const Venue& venue, const Transaction& transaction, GroupId group, const PublicKey& key,
                      u64 last_nonce);

// Asks a node for an account's balances and sessions. The owner or the admin signs it.
struct StatementQuery {
  static constexpr std::string_view context = "sunbook v1 statement query";
  AccountId account;
  Time time;
};

struct SignedQuery {
  StatementQuery query;
  Signature signature{};
};

// What became of a transaction that used its nonce.
struct Outcome {
  Reason reason{};
  u32 created{};  // the id of the new session, account, asset, book or node
  bool operator==(const Outcome&) const = default;
};

}  // namespace sunbook
