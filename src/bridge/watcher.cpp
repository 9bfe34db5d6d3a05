#include "bridge/duty.hpp"
#include "ethereum/event_scan.hpp"
#include "runtime/clock.hpp"

namespace sunbook::bridge {

namespace {

constexpr size_t events_in_an_item = 256;
constexpr Duration attest_again = seconds(2);

class Watcher final : public Duty {
 public:
  explicit Watcher(Station& station) : station_(station), scan_(station.contract) {}

  void turn() override {
    if (station_.contract.number("events()", {}, ethereum::finalized) <= applied_) return;
    const BridgeStatus status = station_.node().bridge_status();
    if (scan_.last_read() <= status.state.events && (status.state.events > applied_ || !has_begun_))
      scan_.skip_to(status.state.events, status.state.block);
    has_begun_ = true;
    applied_ = status.state.events;
    std::erase_if(waiting_, [&](const chain::BridgeEvent& event) { return event.number <= applied_; });
    scan_.read(station_.rpc.block(ethereum::finalized).number, events_in_an_item, waiting_);

    const chain::Attest attest{{std::from_range, waiting_ | std::views::take(events_in_an_item)}};
    if (attest.events.empty() ||
        (attest.events.back().number == attested_ && clock_now() < attested_at_ + attest_again))
      return;
    station_.say(status, attest);
    attested_ = attest.events.back().number;
    attested_at_ = clock_now();
  }

 private:
  Station& station_;
  ethereum::EventScan scan_;
  bool has_begun_ = false;
  u64 applied_ = 0;
  std::vector<chain::BridgeEvent> waiting_;
  u64 attested_ = 0;
  Time attested_at_;
};

}  // namespace

std::unique_ptr<Duty> make_watcher(Station& station) { return std::make_unique<Watcher>(station); }

}  // namespace sunbook::bridge
