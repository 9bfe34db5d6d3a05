// Random logs. The generator watches the answers, so that most of what it sends next makes sense.
#pragma once

#include <set>

#include "core/random.hpp"
#include "twins.hpp"

namespace sunbook::test {

// The character of a log. Chances are in percent.
struct Profile {
  Limits limits = roomy_limits;
  u32 accounts = 4;
  u32 books = 3;
  u32 spread = 6;       // how many prices each side of a book uses
  u32 scattered = 0;    // a price from anywhere in the range instead
  u32 aggressive = 30;  // an order that is priced to trade, with any flags
  u32 amendments = 35;  // a message about an order that exists
  u32 controls = 15;    // an entry that is not a packet
  u32 windows = 5;      // among those entries, the start of a window
  u32 purges = 100;     // going ahead with something that takes out all of a session's orders
  u32 poor = 30;        // an account with little of an asset
  u32 slow = 20;        // a session with a low rate
  u32 extreme = 0;      // a quantity, an amount or a book's terms at the edge of what is allowed
  u32 mistakes = 2;     // for each field, a value that is likely wrong
};

// What the logs so far have brought about.
struct Reach {
  std::set<Reason> rejects;
  std::set<Reason> outcomes;
  std::set<RecordKind> kinds;
  std::set<Cause> fills;
  std::set<Cause> outs;
  size_t most_events = 0;  // of one entry
  u64 largest_auction = 0;
  bool reused_slot = false;
  std::set<Reason> window_rejects;
  bool window_without_reference = false;  // an order began a book's auction
  bool window_with_halted_book = false;
};

class Traffic {
 public:
  // Sets up accounts, assets, books, funds and sessions.
  Traffic(Twins& twins, const Profile& profile, u64 seed, Reach& reach);

  // Logs an entry, or a few that belong together.
  void step();

 private:
  struct LiveOrder {
    SessionId session;
    OrderId id;
    BookId book;
    Side side;
    Ticks price;
    Lots open;
  };
  struct BookView {
    Ticks centre;
    bool halted = false;
    bool collecting = false;
  };

  Applied observe(Applied applied);
  void follow(const Event& event);
  Reason act(AccountId signer, const Action& action);

  // Entries, in traffic.cpp.
  void log_control();
  void log_garbage();
  void move_auction_on();
  void log_window();
  void review_books();
  void open_session(AccountId account);
  void create_asset();
  void create_book();
  Bytes any_packet();

  // Values, in traffic_values.cpp.
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[random_.below(choices.size())];
  }
  bool mistake() { return random_.percent(profile_.mistakes); }
  bool extreme() { return random_.percent(profile_.extreme); }
  u32 any_id(size_t count);
  u32 any_magnitude();
  AccountId any_account() { return {any_id(profile_.accounts)}; }
  AssetId any_asset() { return {static_cast<u16>(any_id(assets_))}; }
  BookId any_book() { return {static_cast<u16>(any_id(books_.size()))}; }
  SessionId any_session();
  BookView view_of(BookId book) const;
  Amount any_amount();
  BookLimits any_limits();
  BookSpec any_spec();
  Ticks any_centre();
  Ticks any_price(BookId book, Side side, bool aggressive);
  Lots any_qty();
  Message any_order();
  Message any_amendment(SessionId session);
  Message any_message(SessionId session);

  Twins& twins_;
  Profile profile_;
  Random random_;
  Reach& reach_;
  u32 assets_ = 0;
  u32 next_order_ = 0;
  std::vector<BookView> books_;
  std::map<SessionId, AccountId> sessions_;  // open
  std::vector<LiveOrder> orders_;
};

}  // namespace sunbook::test
