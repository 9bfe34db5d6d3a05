// What every node of a venue agrees on before the first block.
#pragma once

#include "core/codec.hpp"
#include "core/names.hpp"
#include "core/result.hpp"
#include "core/time.hpp"
#include "crypto/keys.hpp"

namespace sunbook {

// Every limit that can change a response is here or in a transaction, never in a node's configuration.
struct Limits {
  u32 orders = 1U << 20U;  // resting, in all books
  u32 orders_per_account = 100'000;
  u32 accounts = 1U << 16U;
  u32 sessions = 1U << 14U;  // a power of two
  u32 sessions_per_account = 64;
  u32 assets = 64;
  u32 books = 256;
  u32 messages_per_second = 100'000;  // of one session
  u32 history_records = 1U << 22U;    // that sessions have not yet acknowledged
};

inline constexpr Limits highest_limits{.orders = 1U << 26U,
                                       .orders_per_account = 1U << 26U,
                                       .accounts = 1U << 22U,
                                       .sessions = 1U << 20U,
                                       .sessions_per_account = 1U << 20U,
                                       .assets = 1024,
                                       .books = 4096,
                                       .messages_per_second = 1'000'000'000,
                                       .history_records = 1U << 30U};

// A sequencer and a standby differ only in that the sequencer is asked first.
SUNBOOK_ENUM(Role, sequencer, voter, standby, observer)

inline constexpr size_t max_nodes = 255;

using Name = FixedText<64>;

struct NodeIdentity {
  Name name;
  Role role{};
  PublicKey signing_key{};
  PublicKey exchange_key{};
};

inline constexpr u16 genesis_version = 1;

struct Genesis {
  u16 version = genesis_version;
  Name name;
  Time time;
  PublicKey admin_key{};
  Limits limits;
  std::vector<NodeIdentity> nodes;

  [[nodiscard]] std::vector<NodeId> nodes_with(Role role) const;
  [[nodiscard]] bool has_role(NodeId node, Role role) const {
    return node.value < nodes.size() && nodes[node.value].role == role;
  }
  [[nodiscard]] bool can_sequence(NodeId node) const {
    return has_role(node, Role::sequencer) || has_role(node, Role::standby);
  }
  [[nodiscard]] std::vector<NodeId> all_nodes() const;
  [[nodiscard]] std::vector<NodeId> sequencing_nodes() const;
  [[nodiscard]] std::string_view name_of(NodeId node) const { return nodes[node.value].name.view(); }
};

// What is wrong with it, beginning with the key at fault.
std::optional<std::string> find_fault(const Genesis& genesis);

// A node's two keys, from the one secret in its key file.
struct NodeKeys {
  SigningKey signing;
  Secret exchange;

  static NodeKeys from(const Secret& secret, const SignatureScheme& scheme = ed25519());
  [[nodiscard]] NodeIdentity identity(const Name& name, Role role) const;
};

// A venue's genesis, and signatures that hold for that venue and one kind of message alone.
// A signed type names its kind in a static member, `context`.
class Venue {
 public:
  explicit Venue(Genesis genesis, const SignatureScheme& scheme = ed25519());

  [[nodiscard]] const Genesis& genesis() const { return genesis_; }
  [[nodiscard]] const Limits& limits() const { return genesis_.limits; }
  [[nodiscard]] const Hash& id() const { return id_; }

  template <class T>
  [[nodiscard]] Hash digest(const T& value) const {
    std::array<u8, 512> small;  // enough for a header or a usual consensus block, with no allocation
    if (encoded_size(value) > small.size()) return derive(T::context, {id_, encode(value)});
    return derive(T::context, {id_, ByteView(small.data(), encode_at(small.data(), value))});
  }

  template <class T>
  [[nodiscard]] Signature sign(const SigningKey& key, const T& value) const {
    return scheme_->sign(key, digest(value));
  }

  template <class T>
  [[nodiscard]] bool verify(const PublicKey& key, const T& value, const Signature& signature) const {
    return scheme_->verify(key, digest(value), signature);
  }

  // False for a node that the genesis does not list.
  template <class T>
  [[nodiscard]] bool signed_by(NodeId node, const T& value, const Signature& signature) const {
    return node.value < verifiers_.size() && verifiers_[node.value](digest(value), signature);
  }

 private:
  Genesis genesis_;
  Hash id_;
  const SignatureScheme* scheme_;
  std::vector<SignatureScheme::Verifier> verifiers_;  // by node
};

}  // namespace sunbook
