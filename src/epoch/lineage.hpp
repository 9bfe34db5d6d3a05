#pragma once

#include "consensus/roster.hpp"

namespace sunbook {

// For a crew whose nodes the venue knows.
Charter charter_of(const Venue& venue, Epoch epoch, const Crew& crew);

// Whose keys speak for each home, as certificates alone can show it from the genesis on. Only a passage that
// brings a home new keys or stakes is kept, since the others prove nothing more.
class Lineage {
 public:
  explicit Lineage(const Venue& venue);

  // The next passage of a log that was checked.
  void add(const Passage& passage);
  // The same for one that was not.
  Result<> prove(const Passage& passage);

  // By the keys that the home has now.
  template <class T>
  [[nodiscard]] bool certifies(HomeId home, const T& value,
                               const std::vector<VoterSignature>& signatures) const {
    return home.value < homes_.size() && certifies(homes_[home.value], value, signatures);
  }

  // The latest of each home.
  [[nodiscard]] const std::vector<Charter>& charters() const { return homes_; }
  [[nodiscard]] const std::vector<Passage>& passages() const { return passages_; }
  // Of the charters, as a chain's state commits have it.
  [[nodiscard]] Hash digest() const { return derive("sunbook v1 charters", {encode(homes_)}); }
  // False for one that would bring retired keys back.
  [[nodiscard]] bool extends(const Lineage& earlier) const;

 private:
  template <class T>
  [[nodiscard]] bool certifies(const Charter& charter, const T& value,
                               const std::vector<VoterSignature>& signatures) const {
    return Roster::of(charter).is_quorum(signatures) &&
           std::ranges::all_of(signatures, [&](const VoterSignature& one) {
             const auto member = std::ranges::find(charter.members, one.voter, &Charter::Member::node);
             return venue_.verify(member->signing_key, value, one.signature);
           });
  }

  const Venue& venue_;
  std::vector<Charter> homes_;
  std::vector<Passage> passages_;
};

}  // namespace sunbook
