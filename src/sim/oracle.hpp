#pragma once

#include "reference/engine.hpp"
#include "sim/chain_checker.hpp"
#include "sim/world.hpp"

namespace sunbook::sim {

// The one final history, and what the reference engine makes of it. Every call throws Violation for what
// contradicts it, now or once the history has come that far.
class Oracle {
 public:
  explicit Oracle(const World& world);

  // What honest nodes hold to be final.
  void see(const Tip& tip);
  void see(const Commit& commit);
  void see_root(Height height, const Hash& root);
  void see(const HandoffRecord& record);
  // What a client was told is final.
  void see(GroupId group, SessionId session, RecordSeq number, const Record& record);

  [[nodiscard]] const Tip& tip() const { return tip_; }
  [[nodiscard]] std::pair<Epoch, BlockHeight> final_block(GroupId group) const {
    return groups_[group.value].final_block;
  }
  [[nodiscard]] std::vector<Row> rows(GroupId group = first_group) const {
    return groups_[group.value].engine.rows();
  }
  // Null outside chain mode.
  [[nodiscard]] ChainChecker* chain() const { return chain_.get(); }
  [[nodiscard]] u64 failovers() const { return failovers_; }
  [[nodiscard]] const Decision& last_seal() const { return last_seal_; }
  [[nodiscard]] u64 forced_seals() const { return forced_seals_; }
  [[nodiscard]] u64 forced_openings() const { return forced_openings_; }
  // Each epoch's first commit, in order.
  [[nodiscard]] const std::vector<Commit>& openings() const { return openings_; }
  [[nodiscard]] std::optional<Outcome> outcome(const Transaction& transaction) const;
  // Whether all that the trader sent is applied, and it has been told all that came of it.
  [[nodiscard]] bool is_even_with(const Trader& trader) const;

 private:
  struct Stream {
    std::map<RecordSeq, Record> records;  // from whoever named each first
    u64 issued = 0;
    size_t applied = 0;  // messages
    PacketSeq next{1};
  };

  struct Group {
    GroupId id;
    reference::Engine engine;
    std::pair<Epoch, BlockHeight> final_block;
    Time last_stamp;
    std::map<SessionId, Stream> streams;
    chain::Inbox inbox;
  };

  void see(Height height, const Hash& id);
  void apply(const Commit& commit);
  void apply(Group& group, const Entry& entry);
  void apply_chained(const Commit& commit);
  void count_messages(Group& group, const Request& request, bool from_window) const;
  void count_endings(const ConsensusBlock& block);
  void check_stamp(Group& group, const Entry& entry) const;
  [[nodiscard]] Hash root() const;
  void cut_root();

  const World& world_;
  std::vector<Group> groups_;
  std::unique_ptr<ChainChecker> chain_;
  std::set<chain::SessionKey> excluded_;
  Directory directory_;
  Tip tip_;

  Decision last_seal_;
  u64 failovers_ = 0;
  u64 forced_seals_ = 0;
  u64 forced_openings_ = 0;
  std::map<Epoch, HandoffRecord> handoffs_;
  std::vector<Commit> openings_;
  std::map<Height, Hash> ids_;
  std::map<Height, Hash> roots_;
  std::map<Height, Commit> early_;

  std::map<Turn, Outcome> outcomes_;
};

// Throws Violation unless each asset's balances add up to what was credited.
void check_money(const std::vector<Row>& rows);

}  // namespace sunbook::sim
