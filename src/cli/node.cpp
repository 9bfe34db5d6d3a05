#include "cli/commands.hpp"
#include "gateway/gateway.hpp"

namespace sunbook {

void add_node(Arguments program) {
  const auto file = std::make_shared<std::string>();
  Arguments command =
      program.command("node", "Run one node", "sunbook node --config demo/tyo-voter-0/node.toml");
  command.required("--config", *file, "The node's TOML file");
  command.on_run([file] {
    const NodeConfig config = read_config(*file);
    run_node(config, config.gateway ? make_gateway(config).get() : nullptr);
  });
}

}  // namespace sunbook
