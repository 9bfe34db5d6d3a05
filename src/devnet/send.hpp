#pragma once

#include <functional>

#include "devnet/layout.hpp"
#include "script/event_writer.hpp"
#include "script/script.hpp"

namespace sunbook {

// A whole script of messages, with its accounts numbered.
struct LoadedScript {
  struct Row {
    u32 account;
    Message message;
  };

  // Refuses the steps that only `match` takes.
  static LoadedScript read(ScriptReader& script);

  std::vector<std::string> accounts;
  std::vector<Row> rows;
};

struct SendOptions {
  GroupId group;
  u64 rate = 0;  // messages a second; 0 for as fast as they are taken
  Duration patience = seconds(60);
  std::function<void(size_t sent)> progress;
};

// Trades a script on a devnet's test book, and writes each account's events once they are final. An account
// keeps its session from one call to the next, and so its orders too.
void send_script(const LoadedScript& script, const DevnetLayout& layout, const SendOptions& options,
                 EventWriter& writer);

}  // namespace sunbook
