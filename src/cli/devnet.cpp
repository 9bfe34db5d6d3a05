#include "devnet/devnet.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "cli/commands.hpp"
#include "cli/consensus_argument.hpp"
#include "devnet/dashboard.hpp"
#include "runtime/clock.hpp"

namespace sunbook {
namespace {

struct DevnetFlags {
  std::string directory{default_devnet};
  std::string mode;
  ProtocolOptions protocol;
  u64 voters = 0;
  u64 reference_voters = 0;
  u64 standbys = 1;
  u64 observers = 0;
  u64 data_nodes = 0;
  u64 homes = 0;
  u64 groups = 0;
  u64 epoch_seconds = 0;
  u64 lanes = 0;
  u64 duration = 0;
  bool no_bots = false;
  bool no_gateway = false;
  bool only_ethereum = false;
};

DevnetShape shape_of(const DevnetFlags& options) {
  const bool is_chain = options.mode == "chain";
  if (is_chain &&
      ((options.voters != 0 && options.voters != chain::seats) || options.lanes > 1 || options.standbys != 1))
    throw InputError("a chain has five voters and five sequencers in each home, and one lane");
  const DevnetShape shape{.chain = is_chain,
                          .protocol = options.protocol.chosen().value_or(Protocol::simplex),
                          .homes = options.homes == 3 ? 3U : 1U,
                          .epoch_seconds = options.epoch_seconds == 0
                                               ? usual_epoch_seconds
                                               : static_cast<u32>(options.epoch_seconds),
                          .groups = std::max(static_cast<u32>(options.groups), 1U),
                          .voters = options.voters == 0 ? (is_chain ? chain::seats : DevnetShape{}.voters)
                                                        : static_cast<u32>(options.voters),
                          .reference_voters = static_cast<u32>(options.reference_voters),
                          .standbys = is_chain ? chain::seats - 1U : static_cast<u32>(options.standbys),
                          .observers = static_cast<u32>(options.observers),
                          .data_nodes = static_cast<u32>(options.data_nodes),
                          .gateways = options.no_gateway ? 0U : 1U,
                          .lanes = std::max(static_cast<u32>(options.lanes), 1U),
                          .archive = is_chain};
  if (options.homes == 2) throw InputError("--homes must be 1 or 3");
  const DevnetLayout layout(options.directory);
  if (std::filesystem::exists(layout.genesis_file())) {
    const Genesis genesis = layout.genesis();
    if (!options.mode.empty() && is_chain != genesis.chain.has_value())
      throw InputError(fmt::format("--mode is {}, but the devnet in {} is of the other mode", options.mode,
                                   options.directory));
    if (options.protocol.chosen() && shape.protocol != genesis.protocol)
      throw InputError(fmt::format("the devnet in {} began with {}; see: sunbook admin epoch --help",
                                   options.directory, name_of(genesis.protocol)));
    const auto agrees = [&](std::string_view option, u64 given, u64 found) {
      if (given != 0 && given != found)
        throw InputError(
            fmt::format("{} is {}, but the devnet in {} has {}", option, given, options.directory, found));
    };
    const auto in_each_home = [&](Role role) {
      return static_cast<u64>(std::ranges::count(genesis.nodes, role, &NodeIdentity::role)) /
             genesis.homes.size();
    };
    agrees("--voters", options.voters, in_each_home(Role::voter));
    agrees("--data-nodes", options.data_nodes, in_each_home(Role::data) / genesis.group_count);
    agrees("--groups", options.groups, genesis.group_count);
    agrees("--lanes", options.lanes, layout.configs().front().lanes.count);
    agrees("--homes", options.homes, genesis.homes.size());
    agrees("--epoch-seconds", options.epoch_seconds, genesis.epoch_seconds);
  }
  if (u64{shape.homes} *
              (shape.voters + shape.observers + shape.groups * (1 + shape.standbys + shape.data_nodes)) +
          shape.gateways >
      max_nodes)
    throw InputError(fmt::format("a devnet has at most {} nodes", max_nodes));
  if (shape.reference_voters > shape.voters)
    throw InputError("--reference-voters must not be more than --voters");
  return shape;
}

// A chain ends a session that is busted, or whose client has missed an epoch.
void renew_sessions(Devnet& devnet, std::optional<Bots>& bots, Dashboard& dashboard) {
  try {
    if (bots) bots->renew(devnet.layout(), devnet.venue());
    if (!devnet.renew_api_keys()) return;
    devnet.publish();
    dashboard.notice("An API key's session had ended. Its successor is in devnet.json.");
  } catch (const Failure& failure) {
    if (!stop_requested()) dashboard.notice(fmt::format("Cannot renew sessions yet: {}", failure.what()));
  }
}

void run_ethereum(const DevnetFlags& options) {
  const DevnetLayout layout(options.directory);
  if (!layout.genesis().chain) throw InputError("--only-ethereum is for a chain's devnet");
  LockFile lock(layout.directory() / "devnet.lock");
  if (!lock.try_lock())
    throw Failure(fmt::format("a devnet is running in {} already", layout.directory().string()));
  layout.prepare({});
  Anvil anvil(layout, own_program());
  fmt::println("Ethereum is at http://{}, and no operator runs. Ctrl-C stops it.", layout.ethereum().text());
  std::fflush(stdout);
  const Time end = options.duration == 0 ? never : clock_now() + seconds(options.duration);
  while (!stop_requested() && clock_now() < end) {
    if (anvil.process.wait(millis(200))) throw Failure("anvil has ended");
  }
}

void run(const DevnetFlags& options) {
  catch_stop_signals();
  if (options.only_ethereum) return run_ethereum(options);
  Devnet devnet(options.directory, own_program(), shape_of(options));
  const DevnetLayout& layout = devnet.layout();
  const Time end = options.duration == 0 ? never : clock_now() + seconds(options.duration);
  for (const NodeConfig& node : layout.configs())
    fmt::println("{:<15} http://{}", node.identity.name.view(), node.http.text());
  if (devnet.venue().is_chain()) fmt::println("{:<15} http://{}", "ethereum", layout.ethereum().text());
  // The part after the # never leaves the browser.
  for (const auto& [account, key] : devnet.api_keys())
    fmt::println("The console, as {}: {}/#key={}&secret={}", account, layout.gateway_url().text(), key.key,
                 key.secret);
  fmt::println("The devnet in {} takes orders. Ctrl-C stops it.", layout.directory().string());

  std::optional<Bots> bots;
  if (!options.no_bots) bots.emplace(layout, devnet.venue());
  Dashboard dashboard(layout, devnet.venue().find_book(demo_book).value(), isatty(STDOUT_FILENO) != 0);
  devnet.publish();
  for (Time renew_at; !stop_requested() && clock_now() < end;) {
    for (const std::string& death : devnet.deaths()) dashboard.notice(death);
    if (devnet.venue().is_chain() && clock_now() >= renew_at) {
      renew_sessions(devnet, bots, dashboard);
      renew_at = clock_now() + seconds(5);
    }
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
  const auto options = std::make_shared<DevnetFlags>();
  Arguments command = program.command("devnet", "Create or resume a whole venue on this machine",
                                      "sunbook devnet --dir demo");
  command.text("--dir", options->directory, "Where it keeps its keys, configuration and data");
  command.number("--voters", options->voters, 1, 100, "Voters in each home of a new devnet; 4 unless given");
  command.number("--reference-voters", options->reference_voters, 0, 100,
                 "How many of them run the reference engine");
  command.number("--standbys", options->standbys, 0, 4, "Standbys in each home and group of a new devnet");
  command.number("--observers", options->observers, 0, 16, "Observers of a new devnet");
  command.number("--data-nodes", options->data_nodes, 0, max_data_nodes,
                 "Data nodes in each home and group of a new devnet");
  command.number("--groups", options->groups, 1, max_groups,
                 "Groups of books in a new devnet, each on its own sequencer; 1 unless given");
  options->protocol.declare(command, "How a new devnet's voters agree; simplex unless given");
  command.number("--homes", options->homes, 1, 3,
                 "Homes of a new devnet; 1 unless given. Three are a WAN's delay apart");
  command.number("--epoch-seconds", options->epoch_seconds, shortest_epoch_seconds, longest_epoch_seconds,
                 "Between a new devnet's handoffs; 8 hours unless given");
  command.number("--lanes", options->lanes, 1, max_lanes,
                 "Lanes of a new devnet's sequencers and standbys; 1 unless given");
  command.choice("--mode", options->mode, {"base", "chain"},
                 "Who runs a new devnet: one firm, unless given, or five bonded operators");
  command.number("--duration", options->duration, 1, 1'000'000'000, "Stop after this many seconds");
  command.flag("--no-gateway", options->no_gateway,
               "A new devnet has no gateway, and so no REST, FIX or console");
  command.flag("--only-ethereum", options->only_ethereum,
               "Run a chain's Ethereum without its operators, to try an escape");
  command.flag("--no-bots", options->no_bots, "Leave the demo book to you");
  command.on_run([options] { run(*options); });
}

}  // namespace sunbook
