// How voters agree on a chain of consensus blocks. Nothing outside this folder knows by which protocol:
// messages, notes, certificates and proofs are bytes to it.
#pragma once

#include "consensus/roster.hpp"
#include "consensus/sumeragi/settings.hpp"
#include "protocol/peer.hpp"
#include "protocol/timing.hpp"

namespace sunbook {

// The last final block.
struct Anchor {
  Height height;
  u64 round{};
  Hash id{};
};

// The blocks between the anchor and a new one, oldest first.
using Pending = std::vector<const ConsensusBlock*>;

// `hopeless`: this voter will never support it, though its leader is not at fault.
enum class Verdict : u8 { valid, invalid, waiting, hopeless };

// What the final log has settled for the block after it.
struct SlotTerms {
  u64 period{};
  Hash seed{};
  NodeSet benched;  // they lead and collect only if no other can
  u64 pacing_bps{};
  Hash root{};  // the certified state root that was named last
};

// What an engine needs of its node. It asks again at every tick for whatever was not ready.
class ConsensusHost : public Interface {
 public:
  // Whether this node knows of something that a leader should propose.
  virtual bool has_work(const Pending& pending, u64 round, Time now) = 0;
  // The next block, which may be empty only if `even_empty` is set or waiting would not help.
  virtual std::optional<ConsensusBlock> build(const Pending& pending, u64 round, bool even_empty,
                                              Time now) = 0;
  // The data of a valid block is on the disk by the next `sync`.
  virtual Verdict verify(const Pending& pending, const ConsensusBlock& block, NodeId leader, Time now) = 0;
  // Whether the data of a block that was valid before a restart is still there.
  [[nodiscard]] virtual bool holds(const ConsensusBlock& block) const = 0;

  // The block after the anchor is final. False if the host cannot take it yet.
  virtual bool decide(const Decision& decision, Time now) = 0;
  [[nodiscard]] virtual SlotTerms terms() const = 0;

  // A block's data as one run of bytes, the same on every node. Empty unless this one holds it.
  [[nodiscard]] virtual Bytes payload_of(const ConsensusBlock& block) const = 0;
  // Any bytes. False unless they are that block's data, which the host then holds.
  virtual bool take_payload(const ConsensusBlock& block, ByteView payload) = 0;
  // For a block that a quorum has found valid: true once its data is on the disk by the next `sync`.
  virtual bool secure(const ConsensusBlock& block, Time now) = 0;

  // It has nothing to propose, but needs rounds to go by.
  [[nodiscard]] virtual bool is_restless(Time now) const = 0;
  // It could not take a final block now.
  [[nodiscard]] virtual bool is_congested() const = 0;
  [[nodiscard]] virtual bool is_heard(NodeId voter, Time now) const = 0;

  virtual void accuse(NodeId voter, ByteView proof) = 0;

  virtual void send(NodeId to, ByteView message) = 0;
  // What was sent leaves now, and not after this tick.
  virtual void flush() = 0;
  // The journal. A note is kept until a block of its round, or a later one, is final.
  virtual void note(u64 round, ByteView note) = 0;
  virtual void sync() = 0;
};

namespace sumeragi {
struct Telemetry;
struct Situation;
}  // namespace sumeragi

struct ConsensusSetup {
  const Venue& venue;
  Roster roster;
  NodeId self;
  SigningKey key;
  Timing timing;
  Anchor anchor;
  u64 nonce{};  // random, and new in each process
  VoteSecret vote_secret{};
  SumeragiParameters parameters;
  sumeragi::Tuning tuning;
  sumeragi::Telemetry* telemetry = nullptr;  // Sumeragi needs one, which outlives it
};

// What the journal held at the start.
struct Memory {
  u64 forgotten{};  // notes of this round and earlier ones may be gone
  std::vector<Bytes> notes;
  bool whole = false;  // the journal is known to be older than this run of consensus
};

struct ConsensusStatus {
  u64 round{};
  u64 skipped_rounds{};  // since this process started
  bool remembers{};      // it knows, or can bound, what it signed before it started
  bool voting{};
};

class Consensus : public Interface {
 public:
  // Any bytes, from another voter.
  virtual void receive(NodeId from, ByteView message, Time now) = 0;
  // Call after each batch of messages or of the host's data, and by the time that it returns.
  virtual Time tick(Time now) = 0;
  // The host has learned of final blocks by itself.
  virtual void advance(const Anchor& anchor) = 0;

  // Whom this voter expects to lead, and whose messages it ignores. Voters may differ on both for a while,
  // which can cost a round but never safety.
  virtual void restrict(std::vector<NodeId> leaders, const NodeSet& barred) = 0;
  // That voter's signed vote for the proposal of a round that is not final, if it has come. It is not
  // checked.
  [[nodiscard]] virtual std::optional<Bytes> endorsement(NodeId voter, u64 round) const = 0;
  [[nodiscard]] virtual ConsensusStatus status() const = 0;
  virtual void describe(sumeragi::Situation& /*situation*/, Time /*now*/) const {}
};

std::unique_ptr<Consensus> make_consensus(const ConsensusSetup& setup, const Memory& memory,
                                          ConsensusHost& host, Drops& drops);

// The round in which the block after one of that round is first tried.
u64 round_after(Protocol protocol, u64 round);
// As an operator counts: within the epoch under Simplex, and within the height under Sumeragi.
u64 view_number(Protocol protocol, u64 round, u64 first_round);
// A node's timing, with the gate and the bound on finality that this engine needs.
Timing timing_under(Timing timing, Protocol protocol, const SumeragiParameters& parameters);

// For a decision that was checked: a certificate for its parent, which then needs no check of its own.
Bytes certificate_for_parent(const Venue& venue, const Decision& child);

// Whether the certificate shows that the block is final.
Result<> check_certificate(const Venue& venue, const Roster& roster, const Decision& decision);
Result<> check_certificate(const Venue& venue, const Roster& roster, const Hash& block_id,
                           ByteView certificate);

// What evidence needs to know of a signed vote.
struct Cast {
  Epoch epoch;
  u64 round{};
  std::optional<Hash> endorsed;  // its signer has checked this block, if the round is the block's own
};
// Nothing unless that voter has signed it.
std::optional<Cast> read_vote(const Venue& venue, NodeId voter, ByteView vote);
// For two that could be read: whether one voter must not sign both.
bool votes_conflict(ByteView first, ByteView second);
// The two that a proof from `accuse` consists of, if it is of votes.
std::optional<std::pair<Bytes, Bytes>> votes_of(ByteView proof);
// Any bytes. Nothing unless they prove that against the voter.
std::optional<Misdeed> read_misdeed(const Venue& venue, NodeId voter, ByteView proof);
// Nothing for a message that is no vote.
std::optional<Bytes> vote_in(ByteView message);

}  // namespace sunbook
