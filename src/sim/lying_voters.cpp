// One small class for each way in which a voter can lie.
#include "sim/traitor.hpp"

namespace sunbook::sim {
namespace {

// It signs everything for any block that it hears of, at once.
class VoterWithoutData : public Traitor {
 public:
  using Traitor::Traitor;

 protected:
  void incoming_vote(const Speech& speech) override {
    for (const NodeId voter : voters_) {
      if (speech.block && voter != host_.id()) endorse(voter, speech);
    }
  }

  void endorse(NodeId to, const Speech& proposal) {
    for (const Say say : {Say::support, Say::give_up, Say::confirm}) {
      if (say != Say::give_up || on_far_side(to, proposal.round)) send_vote(to, sign(say, proposal));
    }
  }
};

// Some voters get its proposal, and the others a rival: an empty block, or one on the grandparent.
class EquivocatingLeader final : public VoterWithoutData {
 public:
  using VoterWithoutData::VoterWithoutData;

 private:
  void outgoing_vote(NodeId to, const Speech& speech) override {
    if (!speech.block) {
      if (!speech.vote || world_.random.percent(50)) send_vote(to, speech);
      return;
    }
    ConsensusBlock block = *speech.block;
    if (const auto parent = parents_.find(block.height - 1);
        speech.round % 3 == 0 && parent != parents_.end()) {
      block = {.epoch = epoch_, .height = parent->first, .round = speech.round, .parent = parent->second};
    } else if (on_far_side(to, speech.round)) {
      block = {.epoch = epoch_, .height = block.height, .round = speech.round, .parent = block.parent};
    }
    const Speech proposal = instead(speech, block);
    send_vote(to, proposal);
    endorse(to, proposal);
  }

  void incoming_vote(const Speech& speech) override {
    if (speech.block) parents_[speech.block->height] = speech.block->parent;
    VoterWithoutData::incoming_vote(speech);
  }

  std::map<Height, Hash> parents_;
};

// It declares an empty block final, by its own signature over and over, or by those of nodes that are no
// voters.
class CertificateForger final : public Traitor {
 public:
  using Traitor::Traitor;

 private:
  void outgoing_vote(NodeId to, const Speech& speech) override {
    if (!speech.block || !world_.random.percent(20)) return send_vote(to, speech);
    const ConsensusBlock block{.epoch = epoch_,
                               .height = speech.block->height,
                               .round = speech.round,
                               .parent = speech.block->parent};
    std::vector<const Host*> signers(voters_.size(), &host_);
    if (world_.random.percent(50))
      signers.assign_range(
          world_.hosts_where([&](const Host& other) { return &other == &host_ || !other.is_voter(); }));
    send_vote(to, instead(speech, block));
    const auto [message, certificate] =
        speech.is_sumeragi ? forge_for_sumeragi(block, signers) : forge_for_simplex(block, signers);
    send_vote(to, {.bytes = message});
    for (const NodeId node : sequencers_) send(node, Decision{.block = block, .certificate = certificate});
  }

  [[nodiscard]] std::pair<Bytes, Bytes> forge_for_simplex(const ConsensusBlock& block,
                                                          std::span<const Host* const> signers) const {
    simplex::Certificate forged{.vote = {.epoch = epoch_,
                                         .kind = simplex::VoteKind::finalize,
                                         .view = block.round,
                                         .height = block.height,
                                         .block = id_of(venue_, block)}};
    for (const Host* one : signers)
      forged.signatures.push_back(
          {.voter = one->id(), .signature = venue_.sign(one->keys.signing, forged.vote)});
    return {encode(simplex::Message{forged}),
            encode(simplex::Finality{
                .view = block.round, .height = block.height, .signatures = forged.signatures})};
  }

  [[nodiscard]] std::pair<Bytes, Bytes> forge_for_sumeragi(const ConsensusBlock& block,
                                                           std::span<const Host* const> signers) const {
    sumeragi::Certificate forged{.vote = {.epoch = epoch_,
                                          .step = sumeragi::Step::commit,
                                          .round = block.round,
                                          .block = id_of(venue_, block)}};
    std::vector<VoteSignature> signatures;
    for (const Host* one : signers) {
      forged.signers.add(one->id());
      signatures.push_back(one->keys.aggregates->sign(one->keys.voting, venue_.digest(forged.vote)));
    }
    if (on_far_side({}, block.round)) forged.signers = NodeSet::of(voters_);
    forged.signature = host_.keys.aggregates->join(signatures).value();
    return {sumeragi::enclose(sumeragi::Announcement{forged, venue_.sign(host_.keys.signing, forged)}),
            encode(sumeragi::Finality{
                .round = block.round, .signers = forged.signers, .signature = forged.signature})};
  }
};

// It changes some of its own proposals, and votes for them.
class Meddler : public Traitor {
 public:
  using Traitor::Traitor;

 private:
  // False if it leaves this one alone.
  virtual bool meddle(ConsensusBlock& block) = 0;

  void outgoing_vote(NodeId to, const Speech& speech) override {
    auto block = speech.block;
    if (!block || !meddle(*block)) return send_vote(to, speech);
    const Speech changed = instead(speech, *block);
    send_vote(to, sign(Say::support, changed));
    send_vote(to, changed);
  }
};

// It has the key of a sequencer whose tenure is over, or yet to come, and signs the last header with that.
class RetiredKey final : public Meddler {
 public:
  using Meddler::Meddler;

 private:
  bool meddle(ConsensusBlock& block) override {
    if (block.ranges.empty()) return false;
    for (const NodeId node : sequencers_) {
      SignedHeader& last = block.ranges.front().last;
      if (node != host_.node->log().tip().of(last.header.group).term.sequencer)
        last.signature = venue_.sign(world_.hosts[node.value].keys.signing, last.header);
    }
    return true;
  }
};

// It reports nothing held, or blocks that nobody has. As leader of a failover it leaves out what is to be
// saved.
class FalseReporter final : public Meddler {
 public:
  using Meddler::Meddler;

 private:
  void outgoing(NodeId to, const PeerMessage& message) override {
    PeerMessage changed = message;
    if (auto* filed = std::get_if<SignedReport>(&changed)) {
      Report& report = filed->report;
      report.height = on_far_side(to, report.attempt) ? BlockHeight{} : report.height + 3;
      filed->signature = venue_.sign(host_.keys.signing, report);
    }
    send(to, changed);
  }

  bool meddle(ConsensusBlock& block) override {
    block.ranges.clear();
    return !block.failovers.empty();
  }
};

// It boasts of a long log and a new snapshot, and changes a byte in whatever it serves.
class FalseArchive final : public Traitor {
 public:
  using Traitor::Traitor;

 private:
  void outgoing(NodeId to, const PeerMessage& message) override {
    PeerMessage changed = message;
    Bytes bytes;
    if (auto* status = std::get_if<Status>(&changed)) {
      status->height = status->height + 1000;
      if (on_far_side(to, 0)) status->snapshot = status->height;
    }
    if (auto* piece = std::get_if<Piece>(&changed); piece != nullptr && !piece->bytes.empty()) {
      bytes.assign_range(piece->bytes);
      if (world_.random.below(piece->size) < 2 * bytes.size()) bytes[world_.random.below(bytes.size())] ^= 1U;
      piece->bytes = bytes;
    }
    send(to, changed);
  }
};

// It signs a second end of the epoch, which some nodes get first, and some in place of the true one.
class TwoRecords final : public Traitor {
 public:
  using Traitor::Traitor;

 private:
  void outgoing(NodeId to, const PeerMessage& message) override {
    if (const auto* handoff = std::get_if<Handoff>(&message); handoff != nullptr && on_far_side(to, 0)) {
      HandoffRecord other = handoff->record;
      other.state_root.front() ^= 1U;
      send(to, Handoff{.record = other,
                       .signatures = {
                           {.voter = host_.id(), .signature = venue_.sign(host_.keys.signing, other)}}});
      if (on_far_side(to, 1)) return;
    }
    send(to, message);
  }
};

// As leader it leaves the Go out, to hold a handoff that is ready.
class Holder final : public Meddler {
 public:
  using Meddler::Meddler;

 private:
  bool meddle(ConsensusBlock& block) override { return std::exchange(block.go, std::nullopt).has_value(); }
};

// With each message of a later epoch it sends one of the first epoch's votes, as if it were that epoch's.
class OldVotes final : public Traitor {
 public:
  using Traitor::Traitor;

 private:
  void outgoing_vote(NodeId to, const Speech& speech) override {
    send_vote(to, speech);
    if (epoch_ == Epoch{} && speech.vote) said_.push_back(speech);
    if (epoch_ != Epoch{} && !said_.empty()) send_vote(to, said_[world_.random.below(said_.size())]);
  }

  std::vector<Speech> said_;
};

class DoubleVoter final : public Traitor {
 public:
  using Traitor::Traitor;

 private:
  void outgoing_vote(NodeId to, const Speech& speech) override {
    if (speech.vote && speech.vote->say != Say::give_up) {
      Voice other = *speech.vote;
      other.block[0] ^= 1U;
      if (other.say == Say::confirm && !speech.is_sumeragi && on_far_side({}, 0)) other.say = Say::give_up;
      send_vote(to, cast(venue_, host_.keys, other, speech.is_sumeragi));
    }
    send_vote(to, speech);
  }
};

// Some voters get its certificates, some get none, and some get one for another block. Some of its votes
// spoil the sum that they go into.
class LyingCollector final : public Traitor {
 public:
  using Traitor::Traitor;

 private:
  void outgoing_vote(NodeId to, const Speech& speech) override {
    sumeragi::Message message = sumeragi::open(speech.bytes).value();
    if (auto* vote = std::get_if<sumeragi::SignedVote>(&message); vote != nullptr && world_.random.percent(2))
      vote->signature = host_.keys.aggregates->sign(host_.keys.voting, Hash{});
    if (auto* one = std::get_if<sumeragi::Announcement>(&message);
        one != nullptr && on_far_side(to, one->certificate.vote.round)) {
      if (world_.random.percent(70)) return;
      one->certificate.vote.block[0] ^= 1U;
      one->signature = venue_.sign(host_.keys.signing, one->certificate);
    }
    send_vote(to, {.bytes = sumeragi::enclose(message)});
  }
};

class SliceSpoiler final : public Traitor {
 public:
  using Traitor::Traitor;

 private:
  void outgoing_vote(NodeId to, const Speech& speech) override {
    Speech changed = speech;
    if (std::holds_alternative<sumeragi::Slice>(sumeragi::open(speech.bytes).value()))
      changed.bytes.back() ^= 1U;
    send_vote(to, changed);
  }
};

// Besides its real messages it sends mangled ones, old ones, ones from far ahead, and floods, all well
// tagged.
class Babbler final : public Traitor {
 public:
  using Traitor::Traitor;

 private:
  void outgoing_vote(NodeId to, const Speech& speech) override {
    outgoing(to, ConsensusMessage{epoch_, speech.bytes});
  }

  void outgoing(NodeId to, const PeerMessage& message) override {
    Random& random = world_.random;
    send(to, message);
    said_[random.below(said_.size())] = encode(message);
    Bytes bytes = said_[random.below(said_.size())];
    if (bytes.empty() || !random.percent(30)) return;
    for (u32 changes = random.below(3); changes > 0; --changes)
      bytes[random.below(std::min<size_t>(bytes.size(), random.percent(60) ? 48 : 2000))] =
          random.percent(40) ? 0xff : static_cast<u8>(random.below(256));
    const NodeId victim{static_cast<u8>(random.below(venue_.genesis().nodes.size()))};
    const auto mangled = decode<PeerMessage>(bytes);
    for (u32 left = random.below(100) == 0 ? 300 : 1; left > 0 && mangled; --left) send(victim, *mangled);
  }

  std::array<Bytes, 64> said_;
};

}  // namespace

std::unique_ptr<Traitor> make_lying_voter(World& world, Host& host, Treason treason) {
  switch (treason) {
    case Treason::equivocating_leader: return std::make_unique<EquivocatingLeader>(world, host);
    case Treason::forged_certificates: return std::make_unique<CertificateForger>(world, host);
    case Treason::retired_key: return std::make_unique<RetiredKey>(world, host);
    case Treason::false_reports: return std::make_unique<FalseReporter>(world, host);
    case Treason::false_archive: return std::make_unique<FalseArchive>(world, host);
    case Treason::two_records: return std::make_unique<TwoRecords>(world, host);
    case Treason::no_go: return std::make_unique<Holder>(world, host);
    case Treason::old_votes: return std::make_unique<OldVotes>(world, host);
    case Treason::double_votes: return std::make_unique<DoubleVoter>(world, host);
    case Treason::lying_collector: return std::make_unique<LyingCollector>(world, host);
    case Treason::false_slices: return std::make_unique<SliceSpoiler>(world, host);
    case Treason::garbage: return std::make_unique<Babbler>(world, host);
    default: return std::make_unique<VoterWithoutData>(world, host);
  }
}

}  // namespace sunbook::sim
