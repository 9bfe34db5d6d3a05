#include "process/cluster.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "runtime/clock.hpp"

namespace sunbook::test {
namespace {

constexpr std::string_view script_header = "op,account,id,side,price,qty,tif\n";

// An id is used only once, so that a message applied twice would show as a reject or a second fill.
std::string random_row(Random& random, u32 account, u32 row) {
  if (random.percent(35)) {
    return fmt::format("{},t{},{},,,1\n", random.percent(80) ? "cancel" : "reduce", account,
                       row - random.below(std::min(row, 30U)));
  }
  return fmt::format("new,t{},{},{},{},{},{}\n", account, row, random.percent(50) ? "buy" : "sell",
                     random.between(990, 1010), random.between(1, 50), random.percent(10) ? "ioc" : "");
}

std::string without_header(const std::string& events) { return events.substr(events.find('\n') + 1); }

}  // namespace

void Cluster::TearDown() {
  if (!HasFailure()) return;
  for (const NodeConfig& node : configs_) {
    const std::string log = read_file(node.file.parent_path() / "node.log");
    fmt::println("{}: {}\n{}", node.identity.name.view(), running ? running->status(node.self).dump() : "",
                 log.substr(log.size() - std::min<size_t>(log.size(), 2000)));
  }
}

void Cluster::start(std::string_view storage, const DevnetShape& shape) {
  const DevnetLayout layout(dir);
  std::filesystem::create_directories(dir);
  layout.prepare(shape);
  for (const NodeConfig& node : layout.configs()) {
    std::string text = read_file(node.file);
    boost::replace_first(text, "keep_log_mb = 1024\n", storage);
    write_file(node.file, text);
  }
  configs_ = layout.configs();
  running.emplace(dir, SUNBOOK_PROGRAM).publish();
}

void Cluster::kill_nodes(const std::vector<NodeId>& victims) {
  for (const NodeId node : victims) running->kill(node);
  size_t ended = 0;
  eventually([&] {
    for (const std::string& death : running->deaths()) {
      if (!death.contains("was ended by signal 9\n")) throw std::runtime_error(death);
      ++ended;
    }
    return ended == victims.size();
  });
}

std::vector<NodeId> Cluster::nodes_where(const std::function<bool(const NodeIdentity&)>& test) const {
  std::vector<NodeId> found;
  for (const NodeConfig& node : configs_) {
    if (test(node.identity)) found.push_back(node.self);
  }
  return found;
}

std::vector<std::filesystem::path> Cluster::files_of(NodeId node, std::string_view extension) const {
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(config(node).data)) {
    if (entry.path().extension() == extension) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

void Cluster::await(std::string_view what, const std::function<bool()>& condition) {
  eventually(
      [&] {
        if (const auto deaths = running->deaths(); !deaths.empty()) throw std::runtime_error(deaths.front());
        return condition();
      },
      what);
}

Cluster::Json Cluster::status(NodeId node) {
  Json answer;
  await("a status", [&] { return !(answer = running->status(node)).is_null(); });
  return answer;
}

NodeId Cluster::sequencer() {
  std::vector<NodeId> leaders;
  await("a sequencer", [&] {
    leaders =
        nodes_where([&](const NodeIdentity& node) { return can_sequence(node.role) && node.group == group; });
    std::erase_if(leaders, [&](NodeId node) { return status(node).at("role") != "sequencer"; });
    return leaders.size() == 1;
  });
  return leaders.front();
}

void Cluster::await_ready() {
  for (const NodeId node : nodes()) await("readiness", [&] { return status(node).at("ready") == true; });
}

Cluster::Json Cluster::await_one_root() {
  u64 height = 0;
  for (const NodeId node : nodes()) height = std::max(height, figure(node, "final_height"));
  std::map<u64, std::map<NodeId, Json>> roots;  // by height
  Json agreed;
  await("a root that every node has", [&] {
    return std::ranges::any_of(nodes(), [&](NodeId node) {
      agreed = status(node);
      const u64 at = agreed.at("root_height");
      roots[at][node] = agreed.at("state_root");
      return at >= height && roots[at].size() == configs_.size();
    });
  });
  for (const auto& [at, by_node] : roots) {
    for (const auto& [node, root] : by_node) EXPECT_EQ(root, by_node.begin()->second) << "at height " << at;
  }
  return agreed;
}

void Cluster::trade(u32 rows, const std::function<void()>& fault) {
  std::string part;
  // Every account has a turn, since `send` hears the fills of only those that its script names.
  const u32 turn = std::min(400U, rows / 4);
  for (u32 i = 0; i < rows; ++i) part += random_row(random, i / turn % 4, ++rows_);
  scripts_[group] += part;
  Command command{"send",    file("part.csv", std::string(script_header) + part),
                  "--dir",   dir,
                  "--group", std::to_string(group.value)};
  if (fault) command.append_range(Command{"--rate", "20000"});
  Child sender(scratch.path(), command);
  if (fault) {
    await("events", [&] { return sender.out().size() > 1000 || sender.process().wait(); });
    sleep_for(micros(random.below(100'000)));
    fault();
  }
  if (sender.finish() != 0) throw std::runtime_error(sender.errors());
  events_[group] += without_header(sender.out());
}

void Cluster::expect_the_events_of_match() {
  const std::string matched =
      succeed({"match", file("whole.csv", std::string(script_header) + scripts_[group])});
  auto sent = by_account(events_[group]);
  for (const auto& [account, expected] : by_account(without_header(matched))) {
    const std::string got = std::exchange(sent[account], {});
    const size_t line = expected.rfind('\n', static_cast<size_t>(std::ranges::mismatch(expected, got).in1 -
                                                                 expected.begin())) +
                        1;
    EXPECT_EQ(got.substr(std::min(line, got.size()), 400), expected.substr(line, 400))
        << "from byte " << line << " of " << expected.size() << "; send has " << got.size();
  }
  for (const auto& [account, rest] : sent) EXPECT_EQ(rest, "");
}

}  // namespace sunbook::test
