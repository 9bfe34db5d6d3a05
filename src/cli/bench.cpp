#include <cmath>
#include <nlohmann/json.hpp>

#include "benchmarks.hpp"
#include "cli/commands.hpp"
#include "cli/terminal.hpp"

namespace sunbook {
namespace {

struct BenchFlags {
  std::string name;
  std::string script;
  std::string workload;
  std::string part = "all";
  u64 seed = 1;
  u64 scale = 100;
  u64 seconds = 0;
  u64 rate = bench::Settings{}.rate;
  u64 data_nodes = 0;
  u64 voters = bench::Settings{}.voters;
  bool json = false;
};

void run(const BenchFlags& options) {
  bench::Settings settings{.seed = options.seed,
                           .percent = options.scale,
                           .seconds = options.seconds,
                           .rate = options.rate,
                           .data_nodes = static_cast<u32>(options.data_nodes),
                           .voters = static_cast<u32>(options.voters),
                           .only = options.workload,
                           .part = options.part};
  if (!options.script.empty()) settings.script = LoadedScript::read(ScriptFile(options.script).reader());
  if (options.workload == "real" && !settings.script) throw InputError("the real workload needs --script");

  bench::Figures figures;
  {
    ProgressLine progress("figures measured:");
    figures.on_add = [&] { progress.show(figures.values.size(), 0); };
    if (options.name == "book") bench::book(settings, figures);
    if (options.name == "engine") bench::engine(settings, figures);
    if (options.name == "auction") bench::auction(settings, figures);
    if (options.name == "cluster") bench::cluster(settings, figures);
    if (options.name == "handoff") bench::handoff(settings, figures);
    if (options.name == "lanes") bench::lanes(settings, figures);
    if (options.name == "overload") bench::overload(settings, figures);
    if (options.name == "gateway") bench::gateway(settings, figures);
    if (options.name == "commit") bench::commit(settings, figures);
    if (options.name == "chain") bench::chain_mode(settings, figures);
    if (options.name == "bridge") bench::bridge_mode(settings, figures);
    if (options.name == "sumeragi") bench::sumeragi_engine(settings, figures);
    if (options.name == "udp") bench::udp(settings, figures);
  }
  nlohmann::ordered_json report = nlohmann::ordered_json::object();
  for (const auto& [name, value] : figures.values) {
    const double rounded = std::round(value * 100) / 100;
    report[name] = rounded;
    if (rounded == std::floor(rounded)) report[name] = static_cast<u64>(rounded);
  }
  print_report(report, options.json);
}

}  // namespace

void add_bench(Arguments program) {
  const auto options = std::make_shared<BenchFlags>();
  options->workload = "all";
  Arguments command = program.command("bench", "Run a benchmark", "sunbook bench engine --json");
  command.choice("name", options->name,
                 {"book", "engine", "auction", "udp", "cluster", "handoff", "lanes", "overload", "gateway",
                  "commit", "chain", "bridge", "sumeragi"},
                 "Which one");
  command.choice("--workload", options->workload, {"all", "quote", "taker", "deep", "real"},
                 "For book, engine and lanes");
  command.text("--script", options->script, "An order script, for the real workload");
  command.number("--seed", options->seed, 0, ~u64{0}, "Of the generated workloads");
  command.number("--scale", options->scale, 1, 400, "The workloads' size, in percent");
  command.choice(
      "--part", options->part,
      {"all", "failover", "finality", "throughput", "million", "rest", "fix", "history", "tags", "post",
       "sync", "big", "sumeragi", "simplex"},
      "For cluster, chain, bridge, sumeragi and gateway; for handoff, million is a book of that many orders");
  command.number("--rate", options->rate, 1000, 10'000'000,
                 "For handoff, and for sumeragi with four voters: messages a second");
  command.number("--data-nodes", options->data_nodes, 0, max_data_nodes,
                 "For cluster: under load, it has a data tier");
  command.number("--voters", options->voters, 4, 100,
                 "For sumeragi: the voters with which it and Simplex are timed");
  command.number("--seconds", options->seconds, 1, 86'400,
                 "For cluster, chain, sumeragi, handoff, overload and gateway: how long the load lasts");
  command.flag("--json", options->json, "Print JSON");
  command.on_run([options] { run(*options); });
}

}  // namespace sunbook
