// How voters agree on a chain of consensus blocks. Nothing outside this folder knows by which protocol:
// messages, notes, certificates and proofs are bytes to it.
#pragma once

#include "consensus/roster.hpp"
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
  virtual void accuse(NodeId voter, ByteView proof) = 0;

  virtual void send(NodeId to, ByteView message) = 0;
  // The journal. A note is kept until a block of its round, or a later one, is final.
  virtual void note(u64 round, ByteView note) = 0;
  virtual void sync() = 0;
};

struct ConsensusSetup {
  const Venue& venue;
  Roster roster;
  NodeId self;
  SigningKey key;
  Timing timing;
  Anchor anchor;
  u64 nonce{};  // random, and new in each process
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
};

std::unique_ptr<Consensus> make_consensus(const ConsensusSetup& setup, const Memory& memory,
                                          ConsensusHost& host, Drops& drops);

// For a decision that was checked: a certificate for its parent, which then needs no check of its own.
Bytes certificate_for_parent(const Venue& venue, const Decision& child);

// Whether the certificate shows that the block is final.
Result<> check_certificate(const Venue& venue, const Roster& roster, const Decision& decision);
Result<> check_certificate(const Venue& venue, const Roster& roster, const Hash& block_id,
                           ByteView certificate);

// What evidence needs to know of a signed vote.
struct Cast {
  Epoch epoch;
  std::optional<Hash> endorsed;  // a block that its signer says it has checked
};
// Nothing unless that voter has signed it.
std::optional<Cast> read_vote(const Venue& venue, NodeId voter, ByteView vote);
// For two that could be read: whether one voter must not sign both.
bool votes_conflict(ByteView first, ByteView second);
// The two that a proof from `accuse` consists of.
std::pair<Bytes, Bytes> votes_of(ByteView proof);
// Nothing for a message that is no vote.
std::optional<Bytes> vote_in(ByteView message);

}  // namespace sunbook
