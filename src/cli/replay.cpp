#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "node/state_part.hpp"
#include "runtime/files.hpp"
#include "runtime/thread_team.hpp"

namespace sunbook {
namespace {

struct ReplayFlags {
  std::string config;
  std::string data;
  u64 height = 0;
  u64 lanes = 0;
  bool json = false;
};

AuditReport replay(const ReplayFlags& options) {
  NodeConfig config = read_config(options.config);
  if (!options.data.empty()) config.data = options.data;
  if (options.lanes > 1 && config.engine == EngineKind::reference)
    throw InputError("--lanes is for the fast engine, and this node has the reference");
  if (options.lanes != 0) config.replay_lanes = static_cast<u32>(options.lanes);
  ThreadTeam team({.lanes = config.replay_lanes});
  const Venue venue(config.genesis);
  DirectoryDisk disk(config.data, DirectoryDisk::Access::visitor);
  Archive archive(disk, venue.id(), {});
  if (archive.log.end() == Height{1}) throw Failure(config.data.string() + " holds no log");
  const Height last = options.height == 0 ? archive.log.end() - 1 : Height{options.height};
  ProgressLine progress("height");
  return audit(venue, replica_options(config, random_u64(), team), archive, last,
               [&](Height done) { progress.show(done.value, last.value); });
}

}  // namespace

void add_replay(Arguments program) {
  const auto options = std::make_shared<ReplayFlags>();
  Arguments command = program.command(
      "replay", "Check a node's stored log and certificates, replay it, and print the state root",
      "sunbook replay --config demo/tyo-voter-0/node.toml");
  command.required("--config", options->config, "The node's TOML file");
  command.text("--data", options->data, "A copy of its files, such as a backup, in place of its own");
  command.number("--height", options->height, 1, ~u64{0},
                 "Stop at this final height, such as a status's root_height");
  command.number("--lanes", options->lanes, 1, max_lanes, "Lanes to run on, if not the node's own");
  command.flag("--json", options->json, "Print JSON");
  command.on_run([options] {
    const AuditReport report = replay(*options);
    print_report({{"first_height", report.first.value},
                  {"final_height", report.tip.height.value},
                  {"blocks", report.blocks},
                  {"entry_bytes", report.bytes},
                  {"snapshots_checked", report.snapshots},
                  {"torn_bytes", report.torn_bytes},
                  {"state_root", to_hex(report.state_root)}},
                 options->json);
  });
}

}  // namespace sunbook
