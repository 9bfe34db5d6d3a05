// What four of the five operators can decide. Nothing here moves a user's balance or changes the past.
#pragma once

#include "protocol/bridge.hpp"
#include "protocol/transaction.hpp"

namespace sunbook::chain {

struct SetParameter {
  u16 index{};  // among the fields of Parameters
  u64 value{};
};
// The newcomer takes the seat once it has posted its bond and certified its nodes, and not before the
// activation.
struct ReplaceOperator {
  Seat seat;
  OperatorEntry entry;
};
struct Upgrade {
  u32 version{};
  Hash release{};
};
struct Jail {
  Seat seat;
};
struct Unjail {
  Seat seat;
};
struct Halt {
  GroupId group;
  HaltBook halt;
};
struct Resume {
  GroupId group;
  ResumeBook resume;
};
struct OverrideHome {
  Epoch epoch;
  HomeId home;
  u8 leap_second{};  // UTC has one just before it begins
};
struct RotateIdentity {
  Seat seat;
  PublicKey identity{};
};

// Shown to the voters of an epoch that does not open, and never put on the chain.
struct Reassign {
  Epoch abandoned;
  HomeId home;
};

// Either may stay as it is. The contract then makes the change wait another three days.
struct RotateBridgeKeys {
  Seat seat;
  EvmAddress bridge_key{};
  EvmAddress guardian_key{};
};

struct SwitchConsensus {
  Protocol protocol{};
};

SUNBOOK_ENUM(MotionKind, set_parameter, replace_operator, upgrade, add_asset, add_book, jail, unjail, halt,
             resume, override_home, rotate_identity, reassign, rotate_bridge_keys, unpause_bridge,
             switch_consensus, grant_stake, tune, pardon)
using Motion = std::variant<SetParameter, ReplaceOperator, Upgrade, AssetTerms, BookTerms, Jail, Unjail, Halt,
                            Resume, OverrideHome, RotateIdentity, Reassign, RotateBridgeKeys, Unpause,
                            SwitchConsensus, StakeGrant, Tune, Pardon>;

struct Proposal {
  static constexpr std::string_view context = "sunbook v1 proposal";
  u64 nonce{};       // the last proposal's, plus one
  Epoch activation;  // a motion that only tightens takes effect at once
  Motion motion;
};

struct Approval {
  Seat seat;
  Signature signature{};  // by its identity key
};

struct Govern {
  Proposal proposal;
  std::vector<Approval> approvals;  // by ascending seat
};

}  // namespace sunbook::chain
