#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include "cli/commands.hpp"

int main(int argc, char** argv) {
  using namespace sunbook;
  spdlog::set_default_logger(spdlog::stderr_logger_mt("sunbook"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l: %v", spdlog::pattern_time_type::utc);
  return run_command_line(argc, argv, [](Arguments program) {
    for (const auto add :
         {add_match,  add_devnet, add_send,    add_status, add_admin,  add_ops,       add_stake,
          add_wallet, add_bridge, add_archive, add_audit,  add_apikey, add_node,      add_replay,
          add_export, add_keygen, add_genesis, add_sim,    add_bench,  add_completion}) {
      add(program);
    }
  });
}
