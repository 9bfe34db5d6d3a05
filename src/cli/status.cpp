#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "devnet/layout.hpp"
#include "node/views.hpp"

namespace sunbook {
namespace {

constexpr u64 notable_lag = 10;  // commits

struct StatusFlags {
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

// With the start of each root, and whatever is amiss in words.
Json summaries(Json nodes) {
  for (Json& node : nodes) {
    if (node.contains("error")) continue;
    std::vector<std::string> notes;
    if (!node.value("ready", true)) notes.emplace_back("not ready");
    if (const u64 stalled = node.value("stalled_ms", u64{}); stalled > 0)
      notes.push_back(fmt::format("nothing final for {} s", stalled / 1000));
    const Json handoff = node.value("handoff", Json::object());
    if (handoff.value("held", false))
      notes.push_back(
          fmt::format("a handoff is held; the next attempt is to {}", handoff.value("next_home", "")));
    if (handoff.value("window_ms", u64{}) >= 1000) {
      notes.push_back(fmt::format("epoch {} has not opened in {} ({}{}{})", handoff.value("next_epoch", 0U),
                                  handoff.value("next_home", ""), handoff.value("stage", ""),
                                  handoff.contains("stand") ? ", " : "", handoff.value("stand", "")));
    }
    for (const Json& group : node.value("groups", Json::array())) {
      if (const u64 stalled = group.value("stalled_ms", u64{}); stalled > 0)
        notes.push_back(
            fmt::format("group {} has had no block for {} s", group.value("group", 0), stalled / 1000));
    }
    if (node.value("gate_closed", false)) notes.emplace_back("trading is halted");
    for (const Json& peer : node.value("peers", Json::array())) {
      const std::string name = peer.value("name", "");
      if (peer.value("link", "") != "up") {
        notes.push_back(fmt::format("{} {}", name, peer.value("link", "")));
      } else if (const u64 lag = peer.value("lag", u64{});
                 lag >= notable_lag && peer.value("home", "") == node.value("home", "")) {
        notes.push_back(fmt::format("{} lags by {}", name, lag));
      }
      if (peer.contains("root_differs")) notes.push_back(name + " has another root");
      if (peer.contains("evidence")) notes.push_back(name + " signed contradictions");
    }
    const Json drops = node.value("drops", Json::object());
    for (const auto& [reason, count] : drops.items()) {
      if (count != 0)
        notes.push_back(fmt::format("dropped from peers as {} since its start: {}", reason, count.dump()));
    }
    node["notes"] = fmt::format("{}", fmt::join(notes, ", "));
    node["state_root"] = node.value("state_root", "").substr(0, 16);
  }
  return nodes;
}

void run(const StatusFlags& options) {
  Json nodes = Json::array();
  for (const std::string& url : options.urls) nodes.push_back(status_of(url, url_argument(url)));
  if (options.urls.empty()) {
    for (const NodeConfig& node : DevnetLayout(options.directory).configs()) {
      nodes.push_back(status_of(std::string(node.identity.name.view()), url_argument(node.http.text())));
    }
  }
  if (options.json) {
    print_report({{"nodes", nodes}}, true);
  } else {
    print_table(summaries(nodes),
                {"name", "role", "home", "epoch", "book_home", "tenure", "view", "final_height",
                 "finality_us", "gate_halts", "failovers", "root_height", "state_root", "notes"});
  }
  for (const Json& node : nodes) {
    if (node.contains("error"))
      throw Failure(fmt::format("no status from {}: {}", node.value("http", ""), node.value("error", "")));
  }
}

}  // namespace

void add_status(Arguments program) {
  const auto options = std::make_shared<StatusFlags>();
  Arguments command = program.command("status", "Show each node's role, epoch, final height and state root",
                                      "sunbook status --dir demo");
  command.text("--dir", options->directory, "A devnet's directory");
  command.list("--url", options->urls, "Or the HTTP addresses of nodes");
  command.flag("--json", options->json, "Print JSON");
  command.on_run([options] { run(*options); });
}

}  // namespace sunbook
