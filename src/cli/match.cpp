#include "script/match.hpp"

#include <iostream>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "runtime/thread_team.hpp"

namespace sunbook {

void add_match(Arguments program) {
  struct MatchFlags {
    std::string script;
    u64 lanes = 1;
  };
  const auto options = std::make_shared<MatchFlags>();
  Arguments command = program.command("match", "Run an order script through the engine and print its events",
                                      "sunbook match examples/orders.csv");
  command.required("script", options->script, "A CSV order script, or - for standard input");
  command.number("--lanes", options->lanes, 1, max_lanes, "Lanes to run on; the events are the same");
  command.on_run([options] {
    ScriptFile script(options->script);
    EventWriter writer(std::cout);
    ProgressLine progress("row", true);
    const auto lanes = static_cast<u32>(options->lanes);
    ThreadTeam team({.lanes = lanes});
    match_script(script.reader(), writer,
                 {.hash_seed = random_u64(), .lanes = {.count = lanes}, .team = &team},
                 [&](u64 rows) { progress.show(rows, 0); });
  });
}

}  // namespace sunbook
