#include "script/match.hpp"

#include <iostream>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"

namespace sunbook {

void add_match(Arguments program) {
  struct Options {
    std::string script;
    u64 lanes = 1;
  };
  const auto options = std::make_shared<Options>();
  Arguments command = program.command("match", "Run an order script through the engine and print its events",
                                      "sunbook match examples/orders.csv");
  command.required("script", options->script, "A CSV order script, or - for standard input");
  command.number("--lanes", options->lanes, 1, 1, "Lanes to run on");
  command.on_run([options] {
    ScriptFile script(options->script);
    EventWriter writer(std::cout);
    Progress progress("row", true);
    match_script(script.reader(), writer, [&](u64 rows) { progress.show(rows, 0); });
  });
}

}  // namespace sunbook
