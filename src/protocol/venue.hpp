#pragma once

#include <memory>

#include "core/address.hpp"
#include "protocol/genesis.hpp"

namespace sunbook {

// As others reach a node. Only `peer` is always known.
struct NodeAddresses {
  Address peer;
  Address second;  // for the other path from other homes
  Address orders;  // where clients send, unless it is a voter or an observer
  bool operator==(const NodeAddresses&) const = default;
};

// A node that is not in the genesis.
struct Enrolment {
  NodeIdentity node;
  NodeAddresses addresses;
};

struct VoterSignature {
  NodeId voter;
  Signature signature{};
};

// A venue's genesis and nodes, and signatures that hold for that venue and one kind of message alone.
// A signed type names its kind in a static member, `context`. Any thread may use it.
class Venue {
 public:
  explicit Venue(Genesis genesis, const SignatureScheme& scheme = ed25519());
  Venue(Venue&&) noexcept;
  ~Venue();

  [[nodiscard]] const Genesis& genesis() const { return genesis_; }
  [[nodiscard]] const Limits& limits() const { return genesis_.limits; }
  [[nodiscard]] const Hash& id() const { return id_; }
  [[nodiscard]] const SignatureScheme& scheme() const { return *scheme_; }
  [[nodiscard]] auto groups() const { return genesis_.groups(); }

  // Takes note of a node that the final log has enrolled. A number never changes hands, so whichever thread
  // comes first may say so. Throws Failure if it is known as another node's.
  void learn(NodeId number, const Enrolment& enrolment) const;
  // All that a log has enrolled, in order.
  void learn(std::span<const Enrolment> enrolled) const;

  // Null for a node that is not known. A genesis node's addresses are blank.
  [[nodiscard]] const Enrolment* find(NodeId node) const;
  [[nodiscard]] const NodeIdentity& node(NodeId known) const { return find(known)->node; }
  [[nodiscard]] std::string_view name_of(NodeId known) const { return node(known).name.view(); }
  [[nodiscard]] bool has_role(NodeId number, Role role) const {
    return find(number) != nullptr && node(number).role == role;
  }
  [[nodiscard]] bool has_any(Role role) const;
  [[nodiscard]] bool can_sequence(NodeId number) const {
    return has_role(number, Role::sequencer) || has_role(number, Role::standby);
  }
  [[nodiscard]] bool is_data_node_of(HomeId home, NodeId number) const {
    return has_role(number, Role::data) && node(number).home == home;
  }
  [[nodiscard]] bool has_data_nodes(HomeId home, GroupId group) const;
  // Ascending.
  [[nodiscard]] std::vector<NodeId> all_nodes() const;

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
  // False for a node that is not known.
  template <class T>
  [[nodiscard]] bool signed_by(NodeId number, const T& value, const Signature& signature) const {
    return verify_node(number, digest(value), signature);
  }

 private:
  struct Table;

  [[nodiscard]] bool verify_node(NodeId number, const Hash& message, const Signature& signature) const;

  Genesis genesis_;
  Hash id_;
  const SignatureScheme* scheme_;
  std::unique_ptr<Table> table_;
};

}  // namespace sunbook
