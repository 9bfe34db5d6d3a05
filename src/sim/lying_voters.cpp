// One small class for each way in which a voter can lie.
#include "sim/traitor.hpp"

namespace sunbook::sim {
namespace {

using simplex::VoteKind;

// It signs everything for any block that it hears of, at once.
class VoterWithoutData : public Traitor {
 public:
  using Traitor::Traitor;

 protected:
  void incoming_vote(const simplex::Message& message) override {
    const auto* block = std::get_if<ConsensusBlock>(&message);
    if (block == nullptr) return;
    for (const NodeId voter : voters_) {
      if (voter != host_.id()) endorse(voter, *block);
    }
  }

  void endorse(NodeId to, const ConsensusBlock& block) {
    for (const VoteKind kind : simplex::vote_kinds) {
      if (kind != VoteKind::nullify || on_far_side(to, block.round)) send_vote(to, sign(kind, block));
    }
  }
};

// Some voters get its proposal, and the others a rival: an empty block, or one on the grandparent.
class EquivocatingLeader final : public VoterWithoutData {
 public:
  using VoterWithoutData::VoterWithoutData;

 private:
  void outgoing_vote(NodeId to, const simplex::Message& message) override {
    const auto* proposal = std::get_if<ConsensusBlock>(&message);
    if (proposal == nullptr) {
      if (!std::holds_alternative<simplex::SignedVote>(message) || world_.random.percent(50))
        send_vote(to, message);
      return;
    }
    ConsensusBlock block = *proposal;
    if (const auto parent = parents_.find(block.height - 1);
        block.round % 3 == 0 && parent != parents_.end()) {
      block = {.epoch = epoch_, .height = parent->first, .round = block.round, .parent = parent->second};
    } else if (on_far_side(to, block.round)) {
      block = {.epoch = epoch_, .height = block.height, .round = block.round, .parent = block.parent};
    }
    send_vote(to, block);
    endorse(to, block);
  }

  void incoming_vote(const simplex::Message& message) override {
    if (const auto* block = std::get_if<ConsensusBlock>(&message)) parents_[block->height] = block->parent;
    VoterWithoutData::incoming_vote(message);
  }

  std::map<Height, Hash> parents_;
};

// It declares an empty block final, by its own signature over and over, or by those of nodes that are no
// voters.
class CertificateForger final : public Traitor {
 public:
  using Traitor::Traitor;

 private:
  void outgoing_vote(NodeId to, const simplex::Message& message) override {
    const auto* proposal = std::get_if<ConsensusBlock>(&message);
    if (proposal == nullptr || !world_.random.percent(20)) {
      send_vote(to, message);
      return;
    }
    const ConsensusBlock block{
        .epoch = epoch_, .height = proposal->height, .round = proposal->round, .parent = proposal->parent};
    const auto [vote, signature] = sign(VoteKind::finalize, block);
    simplex::Certificate forged{
        .vote = vote, .signatures = {voters_.size(), {.voter = host_.id(), .signature = signature}}};
    if (world_.random.percent(50)) {
      forged.signatures.clear();
      for (const Host& other : world_.hosts) {
        if (&other == &host_ || other.config.identity.role != Role::voter)
          forged.signatures.push_back(
              {.voter = other.id(), .signature = venue_.sign(other.keys.signing, vote)});
      }
    }
    send_vote(to, block);
    send_vote(to, forged);
    const simplex::Finality proof{.view = vote.view, .height = vote.height, .signatures = forged.signatures};
    for (const NodeId node : sequencers_) send(node, Decision{.block = block, .certificate = encode(proof)});
  }
};

// It has the key of a sequencer whose tenure is over, or yet to come, and signs the last header with that.
class RetiredKey final : public Traitor {
 public:
  using Traitor::Traitor;

 private:
  void outgoing_vote(NodeId to, const simplex::Message& message) override {
    simplex::Message changed = message;
    if (auto* block = std::get_if<ConsensusBlock>(&changed); block != nullptr && !block->ranges.empty()) {
      for (const NodeId node : sequencers_) {
        SignedHeader& last = block->ranges.front().last;
        if (node != host_.node->log().tip().of(last.header.group).term.sequencer)
          last.signature = venue_.sign(world_.hosts[node.value].keys.signing, last.header);
      }
      send_vote(to, sign(VoteKind::notarize, *block));
    }
    send_vote(to, changed);
  }
};

// It reports nothing held, or blocks that nobody has. As leader of a failover it leaves out what is to be
// saved.
class FalseReporter final : public Traitor {
 public:
  using Traitor::Traitor;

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

  void outgoing_vote(NodeId to, const simplex::Message& message) override {
    simplex::Message changed = message;
    if (auto* block = std::get_if<ConsensusBlock>(&changed); block != nullptr && !block->failovers.empty()) {
      block->ranges.clear();
      send_vote(to, sign(VoteKind::notarize, *block));
    }
    send_vote(to, changed);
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
class Holder final : public Traitor {
 public:
  using Traitor::Traitor;

 private:
  void outgoing_vote(NodeId to, const simplex::Message& message) override {
    simplex::Message changed = message;
    if (auto* block = std::get_if<ConsensusBlock>(&changed); block != nullptr && block->go) {
      block->go.reset();
      send_vote(to, sign(VoteKind::notarize, *block));
    }
    send_vote(to, changed);
  }
};

// With each message of a later epoch it sends one of the first epoch's votes, as if it were that epoch's.
class OldVotes final : public Traitor {
 public:
  using Traitor::Traitor;

 private:
  void outgoing_vote(NodeId to, const simplex::Message& message) override {
    send_vote(to, message);
    if (epoch_ == Epoch{} && std::holds_alternative<simplex::SignedVote>(message)) said_.push_back(message);
    if (epoch_ != Epoch{} && !said_.empty()) send_vote(to, said_[world_.random.below(said_.size())]);
  }

  std::vector<simplex::Message> said_;
};

// Besides its real messages it sends mangled ones, old ones, ones from far ahead, and floods, all well
// tagged.
class Babbler final : public Traitor {
 public:
  using Traitor::Traitor;

 private:
  void outgoing_vote(NodeId to, const simplex::Message& message) override {
    outgoing(to, ConsensusMessage{epoch_, encode(message)});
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
    case Treason::garbage: return std::make_unique<Babbler>(world, host);
    default: return std::make_unique<VoterWithoutData>(world, host);
  }
}

}  // namespace sunbook::sim
