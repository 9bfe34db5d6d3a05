// What a consensus block says about the voters themselves: stake, the seed, evidence and certified roots.
#pragma once

#include "protocol/venue.hpp"

namespace sunbook {

SUNBOOK_ENUM(StakeMove, bond, nominate, unbond)
struct StakeOrder {
  static constexpr std::string_view context = "sunbook v1 stake order";
  PublicKey staker{};
  u64 nonce{};  // the staker's last, plus one
  StakeMove move{};
  NodeId voter;
  u64 amount{};
};
struct SignedStakeOrder {
  StakeOrder order;
  Signature signature{};
};

// A voter's part in the seed of the period after this one.
SUNBOOK_ENUM(SeedStep, commit, reveal)
struct SeedShare {
  static constexpr std::string_view context = "sunbook v1 seed share";
  u64 period{};
  NodeId voter;
  SeedStep step{};
  Hash value{};  // a commitment is the digest of the reveal's share
};
struct SignedSeedShare {
  SeedShare share;
  Signature signature{};
};

SUNBOOK_ENUM(MisdeedKind, double_prepare, double_commit, invalid_qc, invalid_proposal)
struct Misdeed {
  static constexpr std::string_view context = "sunbook v1 misdeed";
  NodeId voter;
  MisdeedKind kind{};
  Epoch epoch;
  u64 round{};
  bool operator==(const Misdeed&) const = default;
};
struct Indictment {
  Misdeed misdeed;
  Bytes proof;  // in the consensus engine's own format
};

using Filing = std::variant<SignedStakeOrder, SignedSeedShare, Indictment>;
inline constexpr size_t max_block_filings = 128;

// What a voter signs of its state, which is small enough to go with every status.
struct CheckpointId {
  static constexpr std::string_view context = "sunbook v1 checkpoint vote";
  Height height;
  Hash digest{};
  Hash state_root{};
  auto operator<=>(const CheckpointId&) const = default;
};
struct CertifiedRoot {
  CheckpointId id;
  std::vector<VoterSignature> signatures;
};

struct Minutes {
  std::vector<Filing> filings;        // each must hold after the parent, and no two are rivals
  std::optional<CertifiedRoot> root;  // a later one than any block before has named
};

}  // namespace sunbook
