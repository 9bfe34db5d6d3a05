#include "bridge/duty.hpp"

#include <spdlog/spdlog.h>
#include <future>
#include "runtime/clock.hpp"
#include "runtime/system.hpp"

namespace sunbook::bridge {

namespace {

constexpr Duration least_slow_poll = seconds(1);
constexpr Duration complaint_interval = seconds(60);

struct Shift {
  std::string_view name;
  std::unique_ptr<Duty> (*make)(Station&);
  Duration every;
  std::unique_ptr<Duty> duty;
  Time due;
  std::string complaint;
  Time complained;

  void take_turn() {
    try {
      duty->turn();
      if (!std::exchange(complaint, {}).empty()) spdlog::info("the {} works again", name);
    } catch (const std::exception& fault) {
      if (stop_requested() || (complaint == fault.what() && clock_now() < complained + complaint_interval))
        return;
      complaint = fault.what();
      complained = clock_now();
      spdlog::warn("the {} will try again: {}", name, complaint);
    }
  }
};

// A provider that has stopped following Ethereum, or is far behind it, still answers.
class Lookout final : public Duty {
 public:
  explicit Lookout(Station& station) : rpc_(station.rpc) {}

  void turn() override {
    const auto head = rpc_.block(ethereum::latest);
    const bool stands = std::exchange(head_, head.number) == head.number;
    // With short polls, one that is well can be at the same block twice.
    if (Time{} + seconds(head.time) + seconds(stands ? 60 : 600) >= clock_now()) return;
    rpc_.try_another();
    throw Failure(stands ? fmt::format("the provider is still at block {}", head_)
                         : "the provider is over ten minutes behind");
  }

 private:
  ethereum::Rpc& rpc_;
  u64 head_ = 0;
};

void work(const Config& config, std::vector<Shift> shifts) {
  Station station(config);
  shifts.push_back({"lookout",
                    [](Station& own) -> std::unique_ptr<Duty> { return std::make_unique<Lookout>(own); },
                    config.poll * 30});
  for (Shift& shift : shifts) shift.duty = shift.make(station);
  while (!stop_requested()) {
    Shift& next = *std::ranges::min_element(shifts, {}, &Shift::due);
    if (const Time now = clock_now(); now < next.due) {
      sleep_for(std::min(next.due - now, millis(200)));
      continue;
    }
    next.take_turn();
    next.due = clock_now() + next.every;
  }
  for (Shift& shift : shifts) shift.duty.reset();
}

}  // namespace

// Nonces go by the clock, so that none need be remembered.
void Station::say(const BridgeStatus& status, const chain::Action& action) {
  for (const Secret& key : config.bridge_keys) {
    const auto own = std::ranges::find(status.signers, evm_address(key).value());
    if (own == status.signers.end()) continue;
    nonce_ = std::max(nonce_ + 1, clock_now().value);
    const auto signer = chain::Signer::bridge_of(static_cast<u32>(own - status.signers.begin()));
    return node().offer(chain::sign_item_evm(
        node().venue(), key, {.signer = signer, .nonce = nonce_, .action = encode_action(action)}));
  }
  throw Failure("no operator of the chain has this bridge key");
}

namespace {

// No error, since a rotation may be on its way and Ethereum may be down.
void warn_of_strange_keys(const Config& config) {
  try {
    const chain::BridgeKeys known = Station(config).contract.keys();
    for (const auto& [own, listed, kind] : {std::tuple{&config.bridge_keys, known.signers, "bridge"},
                                            {&config.guardian_keys, known.guardians, "guardian"}}) {
      if (!own->empty() && std::ranges::find_first_of(*own, listed, {}, evm_address) == own->end())
        spdlog::error("{}_key is not one of the contract's {} keys", kind, kind);
    }
  } catch (const Failure& failure) {
    spdlog::warn("the keys cannot be compared with the contract's: {}", failure.what());
  }
}

}  // namespace

void run_duties(const Config& config) {
  catch_stop_signals();
  const Duration slow = std::max(config.poll, least_slow_poll);
  std::array<Shift, 4> shifts{{{"watcher", make_watcher, config.poll},
                               {"signer", make_signer, slow},
                               {"guardian", make_guardian, slow},
                               {"relayer", make_relayer, slow}}};
  warn_of_strange_keys(config);
  std::vector<std::future<void>> threads;
  const auto start = [&](const std::vector<Secret>& keys, std::string_view kind, size_t first, size_t count) {
    for (const Secret& key : keys)
      spdlog::info("the {} key is {}", kind, evm_address_text(evm_address(key).value()));
    if (!keys.empty())
      threads.push_back(std::async(
          std::launch::async, work, std::cref(config),
          std::vector(std::from_range, std::span(shifts).subspan(first, count) | std::views::as_rvalue)));
  };
  start(config.bridge_keys, "bridge", 0, 2);
  // The guardian has a thread to itself, so that nothing holds up a veto.
  start(config.guardian_keys, "guardian", 2, 1);
  start(config.relayer_keys, "relayer", 3, 1);
  for (std::future<void>& thread : threads) thread.get();
}

}  // namespace sunbook::bridge
