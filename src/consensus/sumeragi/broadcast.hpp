#pragma once

#include <map>
#include "consensus/consensus.hpp"
#include "consensus/sumeragi/payload.hpp"
#include "consensus/sumeragi/telemetry.hpp"
#include "core/throttle.hpp"

namespace sunbook::sumeragi {

// One voter can have about 250 MB a second.
inline constexpr Duration served_byte_cost{4};

// Keeps the blocks that were offered, and gets their payloads to every voter.
//
// A proposal is the INIT. A voter says READY to the leader once it holds the payload, which it usually does
// from the sequencer's stream. Otherwise it asks for slices, of the leader first. Once a quorum is ready, the
// leader's DELIVER tells the rest whom else to ask.
class Broadcast {
 public:
  // `lost`: the host should get it in its own way.
  enum class Payload : u8 { held, coming, lost };

  Broadcast(const ConsensusSetup& setup, ConsensusHost& host)
      : setup_(setup), host_(host), counters_(setup.telemetry->counters) {}

  // For the leader. Call `push` once the proposal has been sent.
  const Offer& open(const Hash& id, const ConsensusBlock& block);
  void push(const Hash& id, Time now);
  // The first that comes for an id is kept.
  void add(const Hash& id, const Offer& offer, NodeId from);
  void restore(const Hash& id, const Offer& offer);
  // Null if there is none.
  [[nodiscard]] const Offer* find(const Hash& id) const;

  // For an offer that is here. Call it at every tick while the payload is wanted. `holders` should have it.
  Payload obtain(const Hash& id, const NodeSet& holders, Time now);
  // When `obtain` next has something to do, and whether it has got further, since the last call.
  Time take_due() { return std::exchange(due_, never); }
  bool take_progress() { return std::exchange(progress_, false); }
  // And whether the stream has failed to bring a payload.
  bool take_missing() { return std::exchange(missing_, false); }

  void receive(NodeId from, const Ready& ready, Time now);
  void receive(NodeId from, const Deliver& deliver, Time now);
  void receive(NodeId from, const Want& want, Time now);
  void receive(NodeId from, const Slice& slice, Time now);

  // The slot of that round has begun.
  void advance(u64 round);
  void describe(Situation& situation) const;

 private:
  struct Session {
    Offer offer;
    NodeId leader;
    NodeId source;
    NodeSet holders;
    Bytes payload;  // only while others may ask for it
    std::optional<Inflow> inflow;
    Time wanted_since = never;
    Time heard;  // the last useful slice
    Time ask_again;
    bool held = false;
    bool lost = false;
    bool delivered = false;
    bool recovered = false;
  };
  // What has come before its session could use it.
  struct Stash {
    Time since;
    std::vector<std::pair<u32, Bytes>> slices;
    u64 bytes = 0;
    NodeSet holders;
  };

  void hold(const Hash& id, Session& session);
  void count_ready(const Hash& id, Session& session, NodeId voter);
  void begin_inflow(const Hash& id, Session& session, Time now);
  void pull(const Hash& id, Session& session, Time now);
  void take(Session& session, u32 index, ByteView bytes, Time now);
  void change_source(Session& session);
  void give_up(Session& session);
  void serve(NodeId to, const Hash& id, Session& session, std::span<const u32> slices, Time now);
  Stash* stash_for(NodeId from, const Hash& id, Time now);
  void trim();

  const ConsensusSetup& setup_;
  ConsensusHost& host_;
  Counters& counters_;
  std::map<Hash, Session> sessions_;
  std::map<std::pair<Hash, NodeId>, Stash> stashes_;
  std::array<Throttle, max_nodes> allowances_{};
  std::array<Time, max_nodes> needy_until_{};
  Time due_ = never;
  bool progress_ = false;
  bool missing_ = false;
};

}  // namespace sunbook::sumeragi
