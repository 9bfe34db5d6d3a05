#pragma once

#include "reference/engine.hpp"
#include "sim/world.hpp"

namespace sunbook::sim {

// The one final history, and what the reference engine makes of it. Every call throws Violation for what
// contradicts it, now or once the history has come that far.
class Oracle {
 public:
  explicit Oracle(const World& world) : world_(world), engine_(world.venue), directory_(world.venue) {}

  // What honest nodes hold to be final.
  void see(const Tip& tip);
  void see(const Commit& commit);
  void see_root(Height height, const Hash& root);
  // What a client was told is final.
  void see(SessionId session, RecordSeq number, const Record& record);

  [[nodiscard]] const Tip& tip() const { return tip_; }
  [[nodiscard]] BlockHeight final_block() const { return final_block_; }
  [[nodiscard]] std::optional<Outcome> outcome(const Transaction& transaction) const;
  // Whether all that the trader sent is applied, and it has been told all that came of it.
  [[nodiscard]] bool is_even_with(const Trader& trader) const;

 private:
  struct Stream {
    std::map<RecordSeq, Record> records;  // from whoever named each first
    u64 issued = 0;
    size_t applied = 0;  // messages
  };

  void apply(const Commit& commit);
  void apply(const Entry& entry);
  void count_messages(const Request& request);
  void cut_root();

  const World& world_;
  reference::Engine engine_;
  Directory directory_;
  Tip tip_;
  BlockHeight final_block_;
  std::map<Height, Hash> ids_;
  std::map<Height, Hash> roots_;
  std::map<Height, Commit> early_;
  std::map<SessionId, Stream> streams_;
  std::map<Turn, Outcome> outcomes_;
};

// Throws Violation unless each asset's balances add up to what was credited.
void check_money(const std::vector<Row>& rows);

}  // namespace sunbook::sim
