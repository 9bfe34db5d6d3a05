#include "devnet/devnet.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "cli/commands.hpp"
#include "devnet/dashboard.hpp"
#include "runtime/clock.hpp"

namespace sunbook {
namespace {

struct Options {
  std::string directory{default_devnet};
  std::string mode = "base";
  u64 voters = 1;
  u64 homes = 1;
  u64 lanes = 1;
  u64 duration = 0;
  bool no_bots = false;
};

void run(const Options& options) {
  catch_stop_signals();
  Devnet devnet(options.directory, own_program());
  const DevnetLayout& layout = devnet.layout();
  const Time end = options.duration == 0 ? never : clock_now() + seconds(options.duration);
  for (const NodeConfig& node : layout.configs())
    fmt::println("{:<12} http://{}", node.identity().name.view(), node.http.text());
  fmt::println("The devnet in {} takes orders. Ctrl-C stops it.", layout.directory().string());

  std::optional<Bots> bots;
  if (!options.no_bots) bots.emplace(layout, devnet.venue());
  Dashboard dashboard(layout, devnet.venue().find_book(demo_book).value(), isatty(STDOUT_FILENO) != 0);
  devnet.publish();
  while (!stop_requested() && clock_now() < end) {
    for (const std::string& death : devnet.deaths()) dashboard.notice(death);
    dashboard.refresh(bots ? &bots->figures() : nullptr);
    if (bots) {
      bots->trade_until(clock_now() + millis(200));
    } else {
      sleep_for(millis(200));
    }
  }
}

}  // namespace

void add_devnet(Arguments program) {
  const auto options = std::make_shared<Options>();
  Arguments command = program.command("devnet", "Create or resume a whole venue on this machine",
                                      "sunbook devnet --dir demo");
  command.text("--dir", options->directory, "Where it keeps its keys, configuration and data");
  command.number("--voters", options->voters, 1, 1, "Voters");
  command.number("--homes", options->homes, 1, 1, "Homes");
  command.number("--lanes", options->lanes, 1, 1, "Lanes of the sequencer");
  command.choice("--mode", options->mode, {"base"}, "One firm runs the venue");
  command.number("--duration", options->duration, 1, 1'000'000'000, "Stop after this many seconds");
  command.flag("--no-bots", options->no_bots, "Leave the demo book to you");
  command.on_run([options] { run(*options); });
}

}  // namespace sunbook
