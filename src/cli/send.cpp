#include "devnet/send.hpp"

#include <iostream>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "runtime/system.hpp"

namespace sunbook {

void add_send(Arguments program) {
  struct SendFlags {
    std::string script;
    std::string directory{default_devnet};
    u64 group = 0;
    u64 rate = 0;
    u64 timeout = 60;
  };
  const auto options = std::make_shared<SendFlags>();
  Arguments command = program.command("send", "Trade an order script on a devnet and print the final events",
                                      "sunbook send examples/orders.csv --dir demo");
  command.required("script", options->script, "A CSV order script, or - for standard input");
  command.text("--dir", options->directory, "The devnet's directory");
  command.number("--group", options->group, 0, max_groups - 1, "The group whose test book it trades");
  command.number("--rate", options->rate, 1, 1'000'000'000, "At most this many messages a second");
  command.number("--timeout", options->timeout, 1, 86'400,
                 "Give up after this many seconds without progress");
  command.on_run([options] {
    // Read whole, so that a faulty row stops it before anything is traded.
    const LoadedScript script = LoadedScript::read(ScriptFile(options->script).reader());
    EventWriter writer(std::cout);
    ProgressLine progress("row", true);
    catch_stop_signals();
    send_script(script, DevnetLayout(options->directory),
                {.group = {static_cast<u16>(options->group)},
                 .rate = options->rate,
                 .patience = seconds(options->timeout),
                 .progress = [&](size_t sent) { progress.show(sent, script.rows.size()); }},
                writer);
  });
}

}  // namespace sunbook
