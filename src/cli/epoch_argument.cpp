#include "cli/epoch_argument.hpp"

#include "cli/terminal.hpp"
#include "epoch/plan.hpp"
#include "runtime/clock.hpp"

namespace sunbook {

u8 leap_second_argument(const Genesis& genesis, Epoch epoch, bool wanted) {
  const Time start = Schedule(genesis, {}, {}).start_of(epoch);
  if (wanted && start != start_of(date_of(start)))
    throw InputError("--leap-second is for an epoch that begins at midnight UTC");
  return static_cast<u8>(wanted);
}

void run_reassignment(const Venue& venue, const Reassigner::Authority& authority, std::span<const Url> nodes,
                      const chain::Reassign& wish, bool json) {
  const auto call = [&](size_t node, const HttpRequest& request) {
    return http_call(nodes[node], request, seconds(10)).transform_error([&](const auto& why) {
      return fmt::format("{}: {}", nodes[node].text(), why);
    });
  };
  const auto done = Reassigner(venue, authority, {.nodes = nodes.size(), .call = call, .now = clock_now})
                        .run(wish.abandoned, wish.home);
  print_report({{"epoch", done.epoch.value},
                {"home", venue.genesis().name_of(done.home)},
                {"blocks_carried", done.blocks_carried},
                {"nodes_told", done.nodes_told}},
               json);
}

}  // namespace sunbook
