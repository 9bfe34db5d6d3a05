#include "cli/ops_desk.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include "cli/terminal.hpp"
#include "devnet/layout.hpp"
#include "runtime/clock.hpp"
#include "runtime/system.hpp"

namespace sunbook {

namespace {

// A devnet's voters come first, since only they have much to tell.
NodeClient node_to_ask(const OpsTarget& target) {
  if (!target.url.empty()) return NodeClient({url_argument(target.url)}, seconds(target.timeout));
  const DevnetLayout layout(target.directory);
  const NodeClient any = layout.client(seconds(target.timeout));
  const Json crew = NodeClient(any).get("/v1/schedule").at("now").at("nodes");
  std::vector<NodeConfig> configs = layout.configs();
  std::erase_if(configs, [&](const NodeConfig& one) {
    return !target.node.empty() && one.identity.name.view() != target.node;
  });
  if (configs.empty()) throw InputError(fmt::format("there is no node {:?}", target.node));
  std::ranges::stable_partition(configs, [&](const NodeConfig& one) {
    return one.identity.role == Role::voter && std::ranges::contains(crew, Json(one.identity.name.view()));
  });
  std::vector<Url> urls;
  urls.reserve(configs.size());
  for (const NodeConfig& one : configs) urls.push_back(url_argument(one.http.text()));
  return NodeClient(std::move(urls), seconds(target.timeout), any.venue().id());
}

void flatten_into(const Json& view, const std::string& prefix, Json& lines, Json& tables) {
  for (const auto& [name, value] : view.items()) {
    const std::string key = prefix + name;
    if (value.is_object()) {
      flatten_into(value, key + ".", lines, tables);
    } else if (!value.is_array()) {
      lines[key] = value.is_null() ? Json("-") : value;
    } else if (!value.empty() && value.front().is_object()) {
      tables[key] = value;
    } else {
      lines[key] =
          value.empty() ? "none" : fmt::format("{}", fmt::join(value.get<std::vector<std::string>>(), " "));
    }
  }
}

}  // namespace

Arguments add_ops_command(Arguments parent, const std::string& name, const std::string& about,
                          const std::string& example, OpsTarget& target,
                          std::function<void(NodeClient&)> run) {
  Arguments command = parent.command(name, about, fmt::format("sunbook {} --dir demo", example));
  command.text("--dir", target.directory, "A devnet's directory");
  command.text("--node", target.node, "Its node to ask, if not the first voter that answers");
  command.text("--url", target.url, "Or the HTTP address of any node");
  command.number("--timeout", target.timeout, 1, 86'400, "Seconds to wait for the venue");
  command.flag("--json", target.json, "Print JSON");
  command.on_run([&target, run = std::move(run)] {
    NodeClient node = node_to_ask(target);
    run(node);
  });
  return command;
}

void print_tree(const Json& view, bool json) {
  if (json) return print_report(view, true);
  Json lines = Json::object();
  Json tables = Json::object();
  flatten_into(view, "", lines, tables);
  print_report(lines, false);
  for (const auto& [title, rows] : tables.items()) {
    std::vector<std::string> columns;
    for (const auto& column : rows.front().items()) columns.push_back(column.key());
    print_section(title, rows, columns);
  }
}

void settle_filing(NodeClient& node, const OpsTarget& target, const std::string& route, const Json& body) {
  for (const Time deadline = clock_now() + seconds(target.timeout);; sleep_for(millis(50))) {
    const Json answer = node.post("/v1/sumeragi/" + route, body);
    if (answer.is_object() && answer.value("status", "") == "final") return;
    if (clock_now() >= deadline || stop_requested())
      throw Failure("it is not final yet, and may still take effect; is a quorum of voters up?");
  }
}

}  // namespace sunbook
