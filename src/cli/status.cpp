#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "devnet/layout.hpp"

namespace sunbook {
namespace {

using Json = nlohmann::ordered_json;

struct Options {
  std::string directory{default_devnet};
  std::vector<std::string> urls;
  bool json = false;
};

Json status_of(const std::string& name, const Url& url) {
  const auto response = http_call(url, {.method = "GET", .target = "/v1/status"}, seconds(2));
  Json status = response ? Json::parse(response->body, nullptr, false) : Json();
  if (!status.contains("final_height")) {
    status = {{"name", name},
              {"role", "down"},
              {"error", response ? "this is not a Sunbook node" : response.error()}};
  }
  status["http"] = url.text();
  return status;
}

void run(const Options& options) {
  Json nodes = Json::array();
  for (const std::string& url : options.urls) nodes.push_back(status_of(url, url_argument(url)));
  if (options.urls.empty()) {
    for (const NodeConfig& node : DevnetLayout(options.directory).configs()) {
      nodes.push_back(status_of(std::string(node.identity().name.view()), url_argument(node.http.text())));
    }
  }
  if (options.json) {
    print_report({{"nodes", nodes}}, true);
  } else {
    print_table(nodes,
                {"name", "role", "home", "epoch", "tenure", "final_height", "root_height", "state_root"});
  }
  for (const Json& node : nodes) {
    if (node.contains("error"))
      throw Failure(fmt::format("no status from {}: {}", node.value("http", ""), node.value("error", "")));
  }
}

}  // namespace

void add_status(Arguments program) {
  const auto options = std::make_shared<Options>();
  Arguments command = program.command("status", "Show each node's role, epoch, final height and state root",
                                      "sunbook status --dir demo");
  command.text("--dir", options->directory, "A devnet's directory");
  command.list("--url", options->urls, "Or the HTTP addresses of nodes");
  command.flag("--json", options->json, "Print JSON");
  command.on_run([options] { run(*options); });
}

}  // namespace sunbook
