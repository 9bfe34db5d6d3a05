#pragma once

#include <deque>

#include "engine/lanes/depth.hpp"
#include "engine/lanes/quiet.hpp"

namespace sunbook {

// Makes the trades for all lanes. It runs while they wait, looks only at the orders that might trade, and
// leaves its rulings for the lanes to settle.
class Matcher {
 public:
  Matcher(const EngineState& state, std::span<Docket> dockets);

  [[nodiscard]] const QuietPrices& quiet(BookId book) const { return quiet_[book.value]; }
  // After any change to the books that was not a round's.
  void forget_quiet_prices();

  // On the lane's thread, once it has run ahead: readies what the matcher is likely to want of it.
  void prepare(size_t lane);
  void begin_round(LaneSet prepared);
  // Takes the orders that the lane wants examined.
  void hear(size_t lane);
  // Every lane must have been heard up to there.
  void run_until(Position end);
  // The lane has settled all its steps and rulings.
  void forget(size_t lane);
  // At the position that it has run until.
  Reason check(BookId id, const Terms& terms);

  // Calls `visit(book, last trade)` for each that it has looked at in this round.
  void for_each_book(auto visit) const {
    for (const OpenBook* book : open_) visit(book->id, book->last_trade);
  }
  // The lanes that have rulings to settle, or had.
  [[nodiscard]] LaneSet ruled() const { return ruled_; }
  [[nodiscard]] std::span<const Record> trades() const { return trades_; }
  // Once all lanes have settled.
  void end_round();

  [[nodiscard]] u64 examined() const { return examined_; }
  [[nodiscard]] u64 recalled() const { return bench_.recalled; }

 private:
  class Makers;

  struct OpenBook {
    explicit OpenBook(Bench& bench) : sides{Depth(bench, Side::buy), Depth(bench, Side::sell)} {}
    Depth& operator[](Side side) { return sides[static_cast<size_t>(side)]; }

    std::array<Depth, 2> sides;
    BookId id;
    alignas(apart) Ticks last_trade;
    bool open = false;  // it has been looked at in this round
  };

  OpenBook& open(BookId id);
  void examine(Offer taker);
  void rule(const Offer& order, Ruling ruling);
  void recall_all(OpenBook& book);

  const EngineState& state_;
  std::vector<QuietPrices> quiet_;  // by book
  std::vector<OpenBook*> lately_;   // those that were open in the last round
  alignas(apart) Bench bench_;
  std::deque<OpenBook> pool_;
  std::vector<OpenBook*> spare_;
  std::vector<OpenBook*> by_id_;  // null unless it is open, or was lately
  std::vector<OpenBook*> open_;
  LaneSet prepared_;
  LaneSet ruled_;
  u32 turn_ = 0;
  std::vector<Record> trades_;
  u64 examined_ = 0;
};

}  // namespace sunbook
