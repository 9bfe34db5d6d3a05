#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include "archive/mirror.hpp"
#include "cli/chain_desk.hpp"
#include "cli/terminal.hpp"
#include "devnet/layout.hpp"
#include "node/recovery.hpp"
#include "runtime/clock.hpp"
#include "runtime/system.hpp"

namespace sunbook {

namespace {

struct ArchiveFlags {
  ChainTarget target;
  std::string directory;
  std::string config;
  bool follow = false;
  u64 segment_seconds = 60;
  u64 snapshot_minutes = 60;
  u64 keep_hours = 0;
};

void sync_archive(ChainDesk& desk, const ArchiveFlags& options) {
  if (options.directory.empty() && !options.target.is_devnet())
    throw InputError("--archive is needed: the directory to keep it in");
  catch_stop_signals();
  ChainArchive archive(options.directory.empty() ? DevnetLayout(options.target.directory).archive_directory()
                                                 : std::filesystem::path(options.directory),
                       desk.venue().venue().genesis());
  // It must not wait long for a node while it has commits to store.
  NodeClient node(desk.urls(), seconds(options.follow ? 2 : options.target.timeout), archive.id());
  ArchiveMirror mirror(archive, node,
                       {.segment = seconds(options.segment_seconds),
                        .snapshot = seconds(60) * options.snapshot_minutes,
                        .keep = seconds(3600) * options.keep_hours});
  for (std::string complaint; !stop_requested(); sleep_for(millis(500))) {
    try {
      mirror.catch_up();
      mirror.flush(false);
      complaint.clear();
    } catch (const Failure& failure) {
      mirror.flush(true);
      if (!options.follow) throw;
      if (std::exchange(complaint, failure.what()) != failure.what()) spdlog::warn("{}", complaint);
      node.try_another();
    }
    if (!options.follow) break;
  }
  mirror.flush(true);
  print_report({{"last_height", mirror.height().value},
                {"segments", archive.segments().size()},
                {"snapshots", archive.snapshots().size()}},
               options.target.json);
}

// Keys that were retired long ago could sign a whole false history for free. The contract knows the true one.
bool check_anchor(const ArchiveFlags& options, ArchiveReplay& replay) {
  chain::LightClient client(replay.venue());
  if (options.target.ethereum.empty() && !client.is_stale(clock_now())) return false;
  OwnKeys none(options.target);
  const ethereum::AnchorPost anchor = EthereumDesk(options.target, *replay.venue().genesis().chain, none)
                                          .contract.anchor(ethereum::finalized);
  if (anchor.id == Hash{}) return false;
  const auto proof = prove_post(replay.state(), anchor.number, replay.replica().lineage().passages());
  if (!proof)
    throw Failure(
        fmt::format("the archive does not reach post {}, which is the contract's anchor", anchor.number));
  if (const auto anchored = client.anchor(anchor.id, *proof, clock_now()); !anchored)
    throw Failure(fmt::format("the archive is not of the contract's chain: {}", anchored.error()));
  return true;
}

std::vector<Height> starts_of(const ChainArchive& archive) {
  std::vector<Height> starts = archive.starts();
  if (starts.empty()) throw Failure("the archive has no state to start from");
  return starts;
}

void report_replay(const ArchiveFlags& options, ArchiveReplay& replay, Height start, bool anchored) {
  print_report({{"genesis_id", to_hex(replay.venue().id())},
                {"first_height", start.value + 1},
                {"last_height", replay.height().value},
                {"state_root", to_hex(replay.replica().state_root())},
                {"posts", replay.state().bridge.cuts},
                {"anchored", anchored}},
               options.target.json);
}

void verify_archive(const ArchiveFlags& options) {
  const ChainArchive archive(options.directory);
  if (!options.target.genesis_id.empty() && options.target.genesis_id != to_hex(archive.id()))
    throw Failure("the archive is of another chain than --genesis-id");
  const std::vector<Height> starts = starts_of(archive);
  ArchiveReplay replay(archive, starts.front());
  for (ProgressLine progress("height"); replay.step() != nullptr; progress.show(replay.height().value, 0)) {
    if (std::ranges::binary_search(starts, replay.height()) &&
        ArchiveReplay(archive, replay.height()).replica().state_root() != replay.replica().state_root())
      throw Failure(fmt::format("the snapshot of height {} is not the state that the log gives",
                                replay.height().value));
  }
  report_replay(options, replay, starts.front(), check_anchor(options, replay));
}

// Nothing is written until all is checked, since a node trusts its own disk.
void restore_node(const ArchiveFlags& options) {
  const NodeConfig config = read_config(options.config);
  const ChainArchive archive(options.directory);
  if (Venue(config.genesis).id() != archive.id())
    throw InputError("the archive is of another chain than the node's genesis");
  DirectoryDisk disk(config.data, DirectoryDisk::Access::owner);
  Archive own(disk, archive.id(), {.segment_size = config.storage.segment_bytes, .salt_seed = random_u64()});
  if (own.log.end() != Height{1} || !own.snapshot_heights.empty())
    throw InputError(config.data.string() + " holds a log already");
  const std::vector<Height> starts = starts_of(archive);
  // A gateway's history is made from the log.
  const Height start = config.storage.keeps_whole_log() ? starts.front() : starts.back();
  const Bytes snapshot = start == Height{} ? Bytes{} : archive.snapshot(start);
  ArchiveReplay replay(archive, start, snapshot);
  const ScratchDirectory staging(config.data);
  DirectoryDisk staged(staging.path(), DirectoryDisk::Access::owner);
  Archive copy(staged, archive.id(),
               {.segment_size = config.storage.segment_bytes, .salt_seed = random_u64()});
  if (start != Height{}) copy.snapshots.write(start, snapshot);
  copy.log.restart_at(start + 1, false);
  {
    ProgressLine progress("height");
    while (const Commit* commit = replay.step()) {
      copy.log.append(encode(*commit));
      progress.show(replay.height().value, 0);
    }
  }
  copy.log.sync();
  const bool anchored = check_anchor(options, replay);
  for (const std::string& name : staged.list() | std::views::filter([](const std::string& name) {
                                   return name.ends_with(".log") || name.ends_with(".snapshot");
                                 }) | std::ranges::to<std::set>())
    disk.rename(staging.path().filename() / name, name);
  report_replay(options, replay, start, anchored);
}

}  // namespace

void add_archive(Arguments program) {
  const auto options = std::make_shared<ArchiveFlags>();
  Arguments parent =
      program.command("archive", "Keep, check or start from a compressed copy of a chain's public log",
                      "sunbook archive verify --archive demo/archive");
  parent.needs_a_command();
  Arguments syncing = add_chain_command(
      parent, "sync", "Copy the log and snapshots from any node, checking them",
      "sunbook archive sync --url http://10.0.0.7:8000 --genesis-id ID --archive copy --follow", Needs::chain,
      options->target, [options](ChainDesk& desk) { sync_archive(desk, *options); });
  syncing.text("--archive", options->directory, "Its directory, if not a devnet's own");
  syncing.flag("--follow", options->follow, "Go on until stopped");
  syncing.number("--segment-seconds", options->segment_seconds, 1, 3600,
                 "The longest that a commit waits to be stored");
  syncing.number("--snapshot-minutes", options->snapshot_minutes, 0, 525'600,
                 "The least between two snapshots");
  syncing.number("--keep-hours", options->keep_hours, 1, 1'000'000,
                 "Remove what is older, unless an escape would need it; all is kept unless given");

  Arguments verifying =
      parent.command("verify", "Replay all of an archive, and check every certificate and snapshot",
                     "sunbook archive verify --archive demo/archive");
  verifying.text("--genesis-id", options->target.genesis_id, "The chain's id");
  Arguments restoring = parent.command(
      "restore", "Give a new node the newest snapshot and the log after it, once they are checked",
      "sunbook archive restore --archive copy --config node.toml");
  restoring.required("--config", options->config, "The node's TOML file");
  for (auto [command, run] : {std::pair{verifying, verify_archive}, {restoring, restore_node}}) {
    command.required("--archive", options->directory, "Its directory");
    add_ethereum_option(command, options->target);
    command.flag("--json", options->target.json, "Print JSON");
    // NOLINTNEXTLINE(modernize-type-traits): there is no trait here
    command.on_run([options, run] {
      options->target.directory.clear();
      run(*options);
    });
  }
}

}  // namespace sunbook
