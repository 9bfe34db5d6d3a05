#pragma once

#include "committee/briefing.hpp"

namespace sunbook::chain {

// Checks the committee's tags, with the keys that one voter holds.
class Judge {
 public:
  // Whose blocks are judged.
  struct Case {
    KeyId key;
    Time began;        // the epoch
    bool knows_all{};  // the replay has reached what the block follows, so an unknown session is nobody's
  };

  explicit Judge(const Venue& venue)
      : venue_(venue), length_(chain_length(venue.genesis())), slots_(venue.genesis().group_count) {}

  void brief(Briefing& briefing);
  // The first bad packet of each session, ascending. Nothing while a session or a committee key is not known.
  std::optional<std::vector<Exclusion>> judge(const Block& block, const Case& of);
  // Moves a few sessions' chains on to that interval, so that a failover finds them ready. False once all
  // are.
  bool keep_warm(Epoch epoch, u32 interval);
  // Null if this voter does not hold it.
  [[nodiscard]] const Secret* secret(const KeyId& id) const;

 private:
  // The keys of an interval and its two neighbours.
  struct Ring {
    KeyId key;
    u32 interval = 0;
    std::array<TagKey, 3> keys{};
  };
  struct Known {
    SessionId session;
    Ring ring;
    PublicKey key{};
    std::map<KeyId, HashChain> chains;
  };

  Known* find(GroupId group, SessionId session);
  bool turn_ring(Known& known, const KeyId& id, u32 interval);

  const Venue& venue_;
  u32 length_;
  std::map<KeyId, Secret> secrets_;
  std::vector<std::vector<Known>> slots_;  // by group
  std::pair<Epoch, u32> warming_;
  SlotKey next_to_warm_;
};

}  // namespace sunbook::chain
