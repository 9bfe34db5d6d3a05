#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <boost/unordered/unordered_node_map.hpp>
#include <deque>
#include <functional>
#include <set>

#include "market/showcase.hpp"
#include "protocol/packet.hpp"
#include "replica/witness.hpp"

namespace sunbook {

// Joins the engine's records to the messages that caused them, and tells each commit as a chronicle.
class Tracker final : public Witness {
 public:
  // Where an earlier one stopped. The default is before the log.
  struct Start {
    Height height;
    u64 last_order{};
    std::map<BookId, u64> last_trades;
    std::map<BookId, u64> phases_since_us;
    std::vector<OrderInfo> open_orders;
    std::set<std::pair<BookId, u64>> busted_trades;
  };
  using Sink = std::function<void(Chronicle)>;

  Tracker(const Venue& venue, GroupId group, const Start& start, Sink sink);

  [[nodiscard]] GroupId group() const override { return group_; }
  [[nodiscard]] Height height() const override { return height_; }
  bool begin(const Replica& replica) override;
  void end(const Replica& replica) override;
  void see(const Entry& entry, std::span<const Event> events, const std::optional<Outcome>& outcome,
           const EngineState& state) override;

 private:
  struct Live {
    OrderInfo info;
    bool resting = false;
  };

  struct Held {
    HoldRow hold;
    u64 trade{};
  };

  // In tracker.cpp.
  void resume(const Replica& replica);
  void resume_orders(const EngineState& state);
  void see_control(const Entry& entry, const std::optional<Outcome>& outcome);
  void see_listings(bool changed);
  void touch(AccountId account, AssetId asset);
  [[nodiscard]] u64 utc_of(Time time) const;

  // In tracker_holds.cpp, for a chain.
  void resume_holds();
  void note_holds(size_t first_print);
  void end_holds(bool busted);
  void touch_payees();

  // In tracker_orders.cpp. Each takes its records off `events_`.
  void see_message(SessionId session, const Message& message);
  void enter(SessionId session, const Message& message);
  void replace(SessionId session, const Message& message);
  void execute(Live& taker);
  void uncross();
  void take_record();
  const Event& next_event();
  Live& order_of(const Event& event);
  void fill(Live& order, const Fill& fill);
  void tell(OrderStep step, Live& order, const Fill& fill = {});

  const Venue& venue_;
  GroupId group_;
  Sink sink_;
  Height height_;
  bool resumed_ = false;
  u64 last_order_;
  std::map<BookId, u64> last_trades_;
  std::map<BookId, u64> phases_since_us_;        // at the start
  boost::unordered_node_map<u64, Live> orders_;  // by place
  size_t accounts_told_ = 0;
  std::set<std::pair<BookId, u64>> busted_trades_;  // at the start
  std::deque<Held> held_;                           // as the engine has them

  Chronicle chronicle_;
  Showcase showcase_{chronicle_};
  boost::unordered_flat_set<u64> touched_;  // balances
  std::map<u64, Time> unsettled_;           // on a chain, with the stamp that last touched each
  Time stamp_;
  Duration leap_;
  const EngineState* state_ = nullptr;
  std::span<const Event> events_;
  u64 time_us_ = 0;
};

}  // namespace sunbook
