#pragma once

#include "chain/step.hpp"

namespace sunbook::chain {

// What a group has done in one commit.
struct GroupReport {
  Height obeyed;  // the last dispatch's
  std::vector<Remittance> remittances;
  BlockHeight block;  // its last
  Time time;
  bool sealed{};
};

// The keys whose rows have changed, for the balance tree.
struct Changes {
  std::set<AccountId> accounts;
  std::set<SessionKey> sessions;
  std::set<Hash> receipts;  // among other keys of that size
};

// A chain's own state: a pure function of the final log, and of what the groups' engines make of it.
class Ledger {
 public:
  // Throws InputError if the genesis lists an asset or a book that cannot be.
  Ledger(const Venue& venue, Directory& directory);

  // After the commit's blocks have run. Returns what each group must do.
  std::vector<Dispatch> apply(const Commit& commit, const Place& place, std::span<const GroupReport> reports);
  // One that was cut at the last commit. It cannot be in the state whose root it holds, so it comes with the
  // next.
  void record(const StateCommit& commit);
  // The last that was cut, once its trees are hashed.
  void publish(const Post& post);

  Hash root();
  void save(Bytes& out) const;
  // Any bytes are safe, as long as nothing but the root is asked for until that has been checked.
  void restore(Reader& reader);

  [[nodiscard]] const State& state() const { return state_; }
  News take_news() { return std::exchange(news_, {}); }
  std::vector<Lapse> take_lapses() { return std::exchange(news_.lapses, {}); }
  // As of the last `root`.
  Changes take_changes() { return std::exchange(changes_, {}); }

 private:
  void found(Step& step);
  void follow_blocks(Step& step, const Commit& commit, std::span<const GroupReport> reports);
  void apply(Step& step, const Item& item, u32 index);
  void keep_receipt(const Hash& id, const ItemReceipt& receipt);
  void forget_old(Step& step);

  const Venue& venue_;
  Directory& directory_;
  State state_;
  std::vector<std::vector<Directive>> directives_;  // by group; between commits, only the genesis's
  LatticeHash sum_;
  News news_;
  Changes changes_;
};

}  // namespace sunbook::chain
