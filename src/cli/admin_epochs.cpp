// The admin's commands for the schedule and the nodes.
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "cli/admin_desk.hpp"
#include "cli/consensus_argument.hpp"
#include "cli/epoch_argument.hpp"
#include "cli/node_argument.hpp"
#include "cli/terminal.hpp"
#include "epoch/plan.hpp"
#include "node/reassigner.hpp"
#include "node/views.hpp"
#include "runtime/clock.hpp"

namespace sunbook {
namespace {

struct EpochFlags {
  AdminTarget target;
  u64 epoch = 0;
  u64 version = 0;
  std::string home;
  std::vector<std::string> nodes;
  bool skip = false;
  bool leap_second = false;
  EnrolmentOptions enrolment;
  ProtocolOptions protocol;
  std::string name;
  std::string value;
  std::string owner;
  std::string voter;
};

NodeSet members_of(const Venue& venue, const std::vector<std::string>& names) {
  NodeSet members;
  for (const std::string& name : names) members.add(node_named(venue, name));
  return members;
}

Epoch epoch_of(const EpochFlags& options) {
  if (options.epoch == 0) throw InputError("--epoch is needed; `sunbook admin schedule` shows the next one");
  return {static_cast<u32>(options.epoch)};
}

void configure(AdminDesk& desk, const EpochFlags& options) {
  const Venue& venue = desk.venue().venue();
  const Epoch epoch = epoch_of(options);
  const HomeId usual{static_cast<u8>(epoch.value % venue.genesis().homes.size())};

  desk.submit(
      ConfigureEpoch{.epoch = epoch,
                     .home = options.home.empty() ? usual : home_argument(venue.genesis(), options.home),
                     .skip = static_cast<u8>(options.skip),
                     .leap_second = leap_second_argument(venue.genesis(), epoch, options.leap_second),
                     .version = static_cast<u32>(options.version),
                     .members = members_of(venue, options.nodes),
                     .protocol = options.protocol.chosen()});
}

void enrol(AdminDesk& desk, const EpochFlags& options) {
  desk.submit(
      EnrolNode{enrolment_argument(options.enrolment, desk.venue().venue().genesis(), options.target.group)});
}

void grant_stake(AdminDesk& desk, const EpochFlags& options) {
  if (options.owner.empty() && options.name.empty())
    throw InputError("--owner is needed, or on a devnet --account");
  desk.submit(Decree{grant_argument(desk.venue().venue(), desk.owner_key(options.owner, options.name),
                                    options.value, options.voter)});
}

void tune(AdminDesk& desk, const EpochFlags& options) {
  desk.submit(Decree{tune_argument(options.name, options.value)});
}

void pardon(AdminDesk& desk, const EpochFlags& options) {
  desk.submit(Decree{pardon_argument(options.name)});
}

void show_schedule(AdminDesk& desk, const EpochFlags& /*none*/) {
  const Json schedule = desk.venue().get("/v1/schedule");
  if (desk.json()) return print_report(schedule, true);
  Json rows = Json::array();
  const auto add = [&](Json row, std::string_view state) {
    std::vector<std::string> notes{std::string(state)};
    for (const char* flag : {"firm", "held", "skip", "leap_second"}) {
      if (row.value(flag, false)) notes.emplace_back(flag);
    }
    if (row.contains("in_s")) notes.push_back(fmt::format("in {} s", row.at("in_s").get<u64>()));
    row["state"] = fmt::format("{}", fmt::join(notes, ", "));
    row["nodes"] = fmt::format("{}", fmt::join(row.at("nodes").get<std::vector<std::string>>(), " "));
    rows.push_back(row);
  };
  add(schedule.at("now"), "now");
  add(schedule.at("next"), "next");
  for (const Json& row : schedule.at("configured")) {
    const auto is_same = [&](const char* field) { return row.at(field) == schedule.at("next").at(field); };
    if (!std::ranges::all_of(std::array{"epoch", "home", "nodes"}, is_same)) add(row, "configured");
  }
  print_table(rows, {"epoch", "home", "state", "version", "consensus", "nodes"});
}

void show_handoffs(AdminDesk& desk, const EpochFlags& /*none*/) {
  Json handoffs = desk.venue().get("/v1/handoffs");
  if (desk.json()) return print_report({{"handoffs", handoffs}}, true);
  for (Json& handoff : handoffs) {
    for (const char* hash : {"log_hash", "state_root"}) handoff[hash] = handoff.value(hash, "").substr(0, 16);
  }
  print_table(handoffs, {"epoch", "home", "next_epoch", "next_home", "window_us", "queued", "seals",
                         "log_hash", "state_root"});
}

void reassign(AdminDesk& desk, const EpochFlags& options) {
  const Venue& venue = desk.venue().venue();
  if (options.home.empty()) throw InputError("--home is needed: where the book is to go instead");
  std::vector<Url> urls = options.target.url.empty() ? DevnetLayout(options.target.directory).urls()
                                                     : std::vector{url_argument(options.target.url)};
  for (const std::string& url : options.nodes) urls.push_back(url_argument(url));
  run_reassignment(venue, desk.key(), urls, {epoch_of(options), home_argument(venue.genesis(), options.home)},
                   desk.json());
}

}  // namespace

void add_epoch_commands(Arguments parent) {
  const auto options = std::make_shared<EpochFlags>();
  const auto add = [&](const std::string& name, const std::string& about, const std::string& example,
                       void (*run)(AdminDesk&, const EpochFlags&), Signs signs = Signs::yes) {
    return add_admin_command(
        parent, name, about, example, options->target,
        [options, run](AdminDesk& desk) { run(desk, *options); }, signs);
  };

  add("schedule", "Show where the book is, and where it goes", "", show_schedule, Signs::no);
  add("handoffs", "List the latest handoffs", "", show_handoffs, Signs::no);

  Arguments epoch = add("epoch", "Change a later epoch's home, crew or engine, or skip it",
                        "--epoch 7 --home TYO", configure);
  epoch.number("--epoch", options->epoch, 1, most_u32, "Its number; this replaces any earlier change to it");
  epoch.text("--home", options->home, "Its home, if not the usual one");
  epoch.list("--node", options->nodes, "That home's whole crew from then on, once for each node's name");
  epoch.number("--engine-version", options->version, 1, most_u32, "The trading rules from then on");
  options->protocol.declare(epoch, "How the voters of every home agree from then on");
  epoch.flag("--skip", options->skip, "The epoch before goes on instead");
  epoch.flag("--leap-second", options->leap_second, "UTC has a leap second just before it begins");

  Arguments join = add("enrol", "Let a new node follow the log",
                       "LDN/ldn-voter-4=new.key.pub --peer 10.0.1.9:9000", enrol);
  add_enrolment_options(join, options->enrolment);

  Arguments grant = add("grant-stake", "Issue stake to a key", "5000 --account alice", grant_stake);
  grant.required("amount", options->value, "A whole number");
  grant.text("--owner", options->owner, "The staker's public key file, or the key in hex");
  grant.text("--account", options->name, "Or, on a devnet, a name for its key");
  grant.text("--voter", options->voter, "Make the staker this voter's owner, and the stake its bond");

  Arguments tuning =
      add("tune", "Change one of Sumeragi's parameters, from the next handoff on", "collectors.k 2", tune);
  tuning.required("parameter", options->name, "As `sunbook ops sumeragi params` shows it");
  tuning.required("value", options->value, "A whole number");
  add("cancel-penalty", "Spare a voter the slash that evidence has scheduled", "ID", pardon)
      .required("id", options->name, "The evidence's id");

  Arguments move = add("reassign", "Give up an epoch that does not open, and move the book elsewhere",
                       "--epoch 7 --home NYC", reassign);
  move.number("--epoch", options->epoch, 1, most_u32, "The epoch to give up");
  move.text("--home", options->home, "The home that runs the next one");
  move.list(
      "--node", options->nodes,
      "With --url, the HTTP address of each other node: the stranded voters and the whole new crew at least");
}

}  // namespace sunbook
