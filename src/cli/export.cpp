#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "market/exporter.hpp"
#include "market/tracker.hpp"
#include "node/config.hpp"
#include "node/recovery.hpp"
#include "runtime/files.hpp"

namespace sunbook {
namespace {

namespace fs = std::filesystem;

struct ExportFlags {
  std::string config;
  std::string out;
  u64 group = max_groups;  // that is, none is given
  u64 first = 0;
  u64 last = 0;
  bool json = false;
};

// It has its name only once it is whole.
class Output {
 public:
  explicit Output(fs::path path) : path_(std::move(path)) {
    if (fs::exists(path_)) throw InputError(path_.string() + " exists, and an export overwrites nothing");
    stream.open(unfinished());
    if (!stream)
      throw InputError(fmt::format("{}: {}", path_.string(), std::system_category().message(errno)));
  }
  ~Output() {
    std::error_code ignored;
    fs::remove(unfinished(), ignored);
  }
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  void finish() {
    stream.close();
    if (!stream) throw Failure(path_.string() + " could not be written");
    fs::rename(unfinished(), path_);
  }

  std::ofstream stream;

 private:
  [[nodiscard]] fs::path unfinished() const { return fs::path(path_) += ".part"; }

  fs::path path_;
};

GroupId group_of(const ExportFlags& options, const Genesis& genesis) {
  if (options.group == max_groups && genesis.group_count == 1) return first_group;
  if (options.group >= genesis.group_count)
    throw InputError(fmt::format("--group is needed, from 0 to {}", genesis.group_count - 1));
  return {static_cast<u16>(options.group)};
}

void run(const ExportFlags& options) {
  const NodeConfig config = read_config(options.config);
  const Venue venue(config.genesis);
  const GroupId group = group_of(options, config.genesis);
  DirectoryDisk disk(config.data, DirectoryDisk::Access::visitor);
  Archive archive(disk, venue.id(), {});
  if (archive.log.end() == Height{1}) throw Failure(config.data.string() + " holds no log");
  const Height last = options.last == 0 ? archive.log.end() - 1 : Height{options.last};
  if (options.first > last.value)
    throw InputError(fmt::format("--from must not be past height {}", last.value));

  std::error_code ignored;  // opening a file will say why
  fs::create_directories(options.out, ignored);
  Output orders(fs::path(options.out) / "orders.csv");
  Output trades(fs::path(options.out) / "trades.csv");
  Output balances(fs::path(options.out) / "balances.csv");
  Exporter exporter({.orders = orders.stream, .trades = trades.stream, .balances = balances.stream},
                    {options.first}, config.genesis.chain.has_value());
  Tracker tracker(venue, group, {}, [&](const Chronicle& chronicle) {
    if (chronicle.follows_gap && options.first != 0 && options.first <= chronicle.height.value)
      throw Failure(fmt::format("this log can be exported only from height {}", chronicle.height.value + 1));
    exporter.add(chronicle);
  });
  ProgressLine progress("height");
  const AuditReport report =
      audit(venue, {.engine = {.hash_seed = random_u64()}, .witness = &tracker}, archive, last,
            [&](Height done) { progress.show(done.value, last.value); });
  exporter.finish();
  for (Output* output : {&orders, &trades, &balances}) output->finish();
  print_report({{"first_height", std::max(options.first, report.first.value)},
                {"final_height", last.value},
                {"order_events", exporter.counts().order_events},
                {"trades", exporter.counts().trades},
                {"balance_changes", exporter.counts().balance_changes},
                {"state_root", to_hex(report.state_root)}},
               options.json);
}

}  // namespace

void add_export(Arguments program) {
  const auto options = std::make_shared<ExportFlags>();
  Arguments command =
      program.command("export", "Write the orders, trades and balance changes of a node's log as CSV",
                      "sunbook export --config demo/tyo-voter-0/node.toml --out report");
  command.required("--config", options->config, "The node's TOML file");
  command.required("--out", options->out, "The directory for orders.csv, trades.csv and balances.csv");
  command.number("--from", options->first, 1, ~u64{0},
                 "The first height; the oldest that is stored unless given");
  command.number("--to", options->last, 1, ~u64{0}, "The last height; the newest unless given");
  command.number("--group", options->group, 0, max_groups - 1,
                 "The group of books, in a venue that has several");
  command.flag("--json", options->json, "Print JSON");
  command.on_run([options] { run(*options); });
}

}  // namespace sunbook
