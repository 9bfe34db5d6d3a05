#pragma once

#include <map>
#include "replica/tip.hpp"
#include "storage/journal.hpp"

namespace sunbook {

// What a voter has promised, in any epoch, kept in its one journal. Rounds rise from epoch to epoch, so the
// journal lets go of them in order.
class VoterMemory {
 public:
  // Where a voter stands in a window. It is never both armed and fenced, which is why an epoch cannot both
  // open and be reassigned.
  enum class Stand : u8 { free, armed, fenced };

  struct Pledge {
    Epoch epoch;
    Stand stand{};
    std::optional<Reassignment> reassignment;  // that it has signed
  };

  // What an earlier process left for one epoch.
  struct Inheritance {
    Memory consensus;
    std::vector<std::pair<u64, Block>> blocks;  // by round
  };

  VoterMemory(Disk& disk, const Hash& venue, const Journal::Options& options);

  // For the epoch of that tip, once. What is older is let go.
  Inheritance inherit(const Tip& tip, NodeId self);
  [[nodiscard]] u64 journal_id() const { return journal_.id(); }
  void note(Epoch epoch, u64 round, ByteView consensus_note);
  void keep(u64 round, const Chain& blocks) { journal_.keep(round, blocks); }
  void sync() { journal_.sync(); }
  void release(u64 round) { journal_.release(round); }

  // These return once it is on the disk, where it stays until `round` is released. The first throws Failure
  // if the voter has signed another record for that epoch.
  void promise(const HandoffRecord& record, u64 round);
  void promise(const Pledge& pledge, u64 round);
  [[nodiscard]] Pledge pledge(Epoch epoch) const;

  // Why the old journal was set aside, if it was.
  [[nodiscard]] const std::string& damage() const { return recovered_.damage; }

 private:
  struct ConsensusNote {
    Epoch epoch;
    Bytes bytes;
  };
  using Note = std::variant<ConsensusNote, HandoffRecord, Pledge>;

  Journal::Recovered recovered_;
  Journal journal_;
  std::map<Epoch, Inheritance> inheritances_;
  std::optional<HandoffRecord> handoff_;  // the latest
  std::map<Epoch, Pledge> pledges_;
};

}  // namespace sunbook
