// One Sumeragi voter of four, whose host and peers a test plays.
#pragma once

#include "consensus/sumeragi/evidence.hpp"
#include "consensus/sumeragi/telemetry.hpp"
#include "consensus/sumeragi/topology.hpp"
#include "sim/keys.hpp"

namespace sunbook::test {

class SumeragiRig final : public ConsensusHost {
 public:
  static constexpr u64 first_round = sumeragi::next_slot(0);

  // It is the voter at that place in the first round's topology.
  explicit SumeragiRig(size_t place = 1, const sumeragi::Tuning& tuning = {}) : self(order()[place]) {
    const NodeKeys keys = sim::keys_of(self);
    engine = make_consensus({.venue = venue(),
                             .roster = roster(),
                             .self = self,
                             .key = keys.signing,
                             .vote_secret = keys.voting,
                             .tuning = tuning,
                             .telemetry = &telemetry},
                            {.whole = true}, *this, drops);
  }

  static const Venue& venue() {
    static const Venue made = [] {
      Genesis genesis{.protocol = Protocol::sumeragi};
      for (u8 node = 0; node < 5; ++node)
        genesis.nodes.push_back(sim::keys_of({node}).identity({}, node < 4 ? Role::voter : Role::sequencer));
      return Venue(genesis, sim::cheap_signatures());
    }();
    return made;
  }
  static Roster roster() {
    return Roster::of(venue(), {}, {.members = {{0x1f}}, .protocol = Protocol::sumeragi});
  }
  static std::vector<NodeId> order(u64 view = 0) {
    return sumeragi::Topology(roster(), {}, first_round + view).order();
  }

  static sumeragi::SignedVote vote_of(NodeId voter, const sumeragi::Vote& vote) {
    return {
        .vote = vote,
        .signature = venue().scheme().aggregates().sign(sim::keys_of(voter).voting, venue().digest(vote))};
  }
  static sumeragi::Certificate certificate(const sumeragi::Vote& vote, const Bytes& voters = {0, 1, 2}) {
    sumeragi::Certificate made{.vote = vote};
    std::vector<VoteSignature> signatures;
    for (const u8 signer : voters) {
      made.signers.add({signer});
      signatures.push_back(vote_of({signer}, vote).signature);
    }
    made.signature = venue().scheme().aggregates().join(signatures).value();
    return made;
  }
  static sumeragi::Announcement announcement(NodeId by, const sumeragi::Certificate& certificate) {
    return {.certificate = certificate, .signature = venue().sign(sim::keys_of(by).signing, certificate)};
  }
  static sumeragi::Proposal proposal(const sumeragi::Offer& offer, u64 view = 0) {
    const sumeragi::ProposalHead head{.round = first_round + view, .block = id_of(venue(), offer.block)};
    return {.signed_head = {.head = head,
                            .signature = venue().sign(sim::keys_of(order(view).front()).signing, head)},
            .offer = offer};
  }

  // Each returns when the engine wants its next tick.
  Time pass(Duration span = {}) { return engine->tick(now = now + span); }
  Time hear(NodeId from, const sumeragi::Message& message) {
    engine->receive(from, sumeragi::enclose(message), now);
    return pass();
  }
  // Of the messages that it has sent.
  template <class Kind>
  std::vector<std::pair<NodeId, Kind>> sent() const {
    std::vector<std::pair<NodeId, Kind>> found;
    for (const auto& [to, bytes] : outbox) {
      if (const sumeragi::Message message = sumeragi::open(bytes).value();
          std::holds_alternative<Kind>(message))
        found.emplace_back(to, std::get<Kind>(message));
    }
    return found;
  }
  [[nodiscard]] sumeragi::Situation situation() const {
    sumeragi::Situation made;
    engine->describe(made, now);
    return made;
  }

  bool has_work(const Pending& /*pending*/, u64 /*round*/, Time /*now*/) override { return work; }
  std::optional<ConsensusBlock> build(const Pending& /*pending*/, u64 round, bool /*even_empty*/,
                                      Time /*now*/) override {
    return work ? std::optional(ConsensusBlock{.round = round}) : std::nullopt;
  }
  Verdict verify(const Pending& /*pending*/, const ConsensusBlock& block, NodeId /*leader*/,
                 Time /*now*/) override {
    return holds(block) ? Verdict::valid : Verdict::waiting;
  }
  [[nodiscard]] bool holds(const ConsensusBlock& block) const override {
    return block.ranges.empty() || !payload.empty();
  }
  [[nodiscard]] Bytes payload_of(const ConsensusBlock& /*block*/) const override { return payload; }
  bool take_payload(const ConsensusBlock& /*block*/, ByteView bytes) override {
    payload.assign_range(bytes);
    return true;
  }
  bool secure(const ConsensusBlock& block, Time /*now*/) override { return holds(block); }
  bool decide(const Decision& decision, Time /*now*/) override {
    decided.push_back(decision);
    return true;
  }
  [[nodiscard]] SlotTerms terms() const override { return {.pacing_bps = 10'000}; }
  [[nodiscard]] bool is_restless(Time /*now*/) const override { return false; }
  [[nodiscard]] bool is_congested() const override { return congested; }
  [[nodiscard]] bool is_heard(NodeId /*voter*/, Time /*now*/) const override { return true; }
  void accuse(NodeId voter, ByteView proof) override {
    accused.push_back(read_misdeed(venue(), voter, proof).value());
  }
  void send(NodeId to, ByteView message) override {
    outbox.emplace_back(to, Bytes(std::from_range, message));
  }
  void flush() override {}
  void note(u64 /*round*/, ByteView /*note*/) override {}
  void sync() override {}

  const NodeId self;
  Time now = sim::start_time;
  bool work = false;
  bool congested = false;
  Bytes payload;
  std::vector<Decision> decided;
  std::vector<Misdeed> accused;
  std::vector<std::pair<NodeId, Bytes>> outbox;
  Drops drops;
  sumeragi::Telemetry telemetry;
  std::unique_ptr<Consensus> engine;
};

}  // namespace sunbook::test
