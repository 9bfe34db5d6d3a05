// What a chain's items can ask.
#pragma once

#include "protocol/evidence.hpp"
#include "protocol/governance.hpp"

namespace sunbook::chain {

// Epochs ahead for which keys are made, and after which a node's certificate takes effect.
inline constexpr u32 key_lead = 4;
inline constexpr u32 most_anchored_epochs = 3;  // in one item

// The ends of a session's chains for one epoch, by sequencer.
struct Anchors {
  Epoch epoch;
  std::array<Hash, seats> of{};
};

// Signed by an account's owner.

struct Open {
  GroupId group;
  OpenSession terms;
  PublicKey signing_key{};  // for the session's own items
  Address bound;            // the only host that it is heard from; blank for any
  u64 bond{};
  std::vector<Anchors> anchors;  // ascending, from the current epoch's
};
struct Withdraw {
  AssetId asset;
  Amount amount;
  EvmAddress recipient{};  // zero for the account's exit
};
struct CancelWithdraw {
  u32 withdrawal{};
};
struct SetExit {
  EvmAddress address{};
};

// Signed by the owner, or by one of the account's sessions.

struct SessionKey {
  GroupId group;
  SessionId session;

  auto operator<=>(const SessionKey&) const = default;
};
struct Close {
  SessionKey of;
};
struct Rebind {
  SessionKey of;
  Address bound;
};
struct Extend {
  SessionKey of;
  std::vector<Anchors> anchors;
};
// From the account's free balance into a group, and back.
struct Allocate {
  GroupId group;
  AssetId asset;
  Amount amount;
};
struct Deallocate {
  GroupId group;
  AssetId asset;
  Amount amount;
};
struct MoveFunds {
  GroupId from;
  GroupId to;
  AssetId asset;
  Amount amount;
};

// Signed by its session. Its tags are not read.
struct Force {
  Bytes packet;
};

// Signed by an operator's account.

struct PostBond {
  u8 for_sequencing{};
  Amount amount;
};
struct CertifyNode {
  Enrolment enrolment;
  Epoch from;  // it then takes the place of the operator's node with that role, home and group
};
// Signed by an operator's bridge key.

// Of Ethereum's finalized blocks.
struct Attest {
  std::vector<BridgeEvent> events;
};

// On a petition. During a rotation it may be by another key than the item's.
struct Countersign {
  Hash id{};
  EvmSignature signature;
};

// Signed by a voter.

struct KeyId {
  Epoch epoch;
  Seat sequencer;

  auto operator<=>(const KeyId&) const = default;
};
struct Wrap {
  NodeId to;
  Secret box{};
};
// The signer holds this committee key, which it deals if it is new, and passes it on to those nodes.
struct Holding {
  KeyId id;
  PublicKey key{};
  std::vector<Wrap> wraps;
};
struct HoldKeys {
  std::vector<Holding> holdings;
};
// No wrap of these opens for the signer.
struct AskKeys {
  std::vector<KeyId> ids;
};
struct KeySecret {
  KeyId id;
  Secret secret{};
};
// Of epochs that are over. Each discloses every chain under it, and the sample.
struct RevealKeys {
  std::vector<KeySecret> secrets;
};
struct AnchorKey {
  SessionKey of;
  Epoch epoch;

  auto operator<=>(const AnchorKey&) const = default;
};
struct JudgeAnchors {
  std::vector<AnchorKey> good;
  std::vector<AnchorKey> bad;
};
struct SignalReady {
  u32 version{};
};
// What a member has measured of one sequencer in one epoch.
struct Fairness {
  KeyId of;
  u64 packets{};
  u64 timed_crosses{};  // that were sampled, and stamped by a data node
  u64 timed_joins{};
  std::int64_t skew_ns{};  // FQ-1
  u64 fast_fills{};
  std::int64_t markout{};  // FQ-2, in thousandths of a tick
  u64 inversions{};        // FQ-3
  u64 excluded{};          // FQ-4, in packets
  u64 suspension_ns{};     // the longest from a bad packet to its session's suspension
  u8 flags{};              // bit n - 1 for FQ-n
};

// Anyone may carry these.
struct Accuse {
  Evidence evidence;
};

SUNBOOK_ENUM(ActionKind, open, close, rebind, extend, allocate, deallocate, move, withdraw, cancel_withdraw,
             set_exit, force, post_bond, certify_node, attest, countersign, hold_keys, ask_keys, reveal_keys,
             judge_anchors, commit_vote, signal_ready, fairness, accuse, govern)
using Action =
    std::variant<Open, Close, Rebind, Extend, Allocate, Deallocate, MoveFunds, Withdraw, CancelWithdraw,
                 SetExit, Force, PostBond, CertifyNode, Attest, Countersign, HoldKeys, AskKeys, RevealKeys,
                 JudgeAnchors, CommitVote, SignalReady, Fairness, Accuse, Govern>;

// Not inline, since the codec of so many kinds is slow to compile.
Bytes encode_action(const Action& action);
std::optional<Action> decode_action(ByteView bytes);
// Without decoding it, and so perhaps of no known kind.
inline ActionKind kind_of(const ItemBody& body) {
  return static_cast<ActionKind>(body.action.empty() ? 0xff : body.action.front());
}

// The packet of a session's own forced item, if it is well formed. It points into the item.
std::optional<Request> forced_packet(const ItemBody& body);
// The least that a session with that rate must post.
u64 least_bond(const Parameters& parameters, const Limits& limits, const OpenSession& terms);

}  // namespace sunbook::chain
