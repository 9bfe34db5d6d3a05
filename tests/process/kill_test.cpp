#include <fmt/format.h>

#include <csignal>

#include "core/random.hpp"
#include "devnet/layout.hpp"
#include "process/program.hpp"
#include "runtime/clock.hpp"

namespace sunbook::test {
namespace {

// An id is used only once, so that a message applied twice would show as a reject or a second fill.
std::string random_script(Random& random, u32 rows) {
  std::string script = "op,account,id,side,price,qty,tif\n";
  u32 account = 0;
  for (u32 row = 1; row <= rows; ++row) {
    if (random.below(150) == 0) account = random.below(4);
    if (random.percent(35)) {
      script += fmt::format("{},t{},{},,,1\n", random.percent(80) ? "cancel" : "reduce", account,
                            row - random.below(std::min(row, 30U)));
    } else {
      script +=
          fmt::format("new,t{},{},{},{},{},{}\n", account, row, random.percent(50) ? "buy" : "sell",
                      random.between(990, 1010), random.between(1, 50), random.percent(10) ? "ioc" : "");
    }
  }
  return script;
}

class Kills : public Program {
 protected:
  // With small segments and frequent snapshots, so that kills also hit those.
  void start_with_busy_storage() {
    start_devnet();
    stop_devnet();
    for (const auto& node : manifest["nodes"]) {
      std::string text = read_file(node["config"].get<std::string>());
      text.insert(text.find("keep_log_mb"), "segment_mb = 1\nsnapshot_mb = 1\n");
      write_file(node["config"].get<std::string>(), text);
    }
    start_devnet({});
  }

  void kill_node(size_t index) {
    if (restarted[index]) {
      EXPECT_FALSE(restarted[index]->process().wait()) << restarted[index]->errors();
      restarted[index].reset();
      return;
    }
    const int pid = manifest["nodes"][index]["pid"];
    ASSERT_EQ(kill(pid, SIGKILL), 0);
    eventually([&] { return kill(pid, 0) != 0; });
  }

  void start_node(size_t index) {
    restarted[index].emplace(scratch.path(), Command{"node", "--config", manifest["nodes"][index]["config"]});
  }

  nlohmann::json replay(size_t index, const Command& options = {},
                        const std::string& program = SUNBOOK_PROGRAM) {
    Command command{"replay", "--json", "--config", manifest["nodes"][index]["config"]};
    command.append_range(options);
    Child child(scratch.path(), command, program);
    EXPECT_EQ(child.finish(), 0) << child.errors();
    return nlohmann::json::parse(child.out());
  }

  std::array<std::optional<Child>, 2> restarted;
};

TEST_F(Kills, NothingFinalIsLostOrAppliedTwice) {
  const char* asked = std::getenv("SUNBOOK_KILLS");
  const u32 kills = asked != nullptr ? static_cast<u32>(std::stoul(asked)) : 12;
  Random random(kills);
  const u32 rows = kills * 12'000;
  const std::string script = file("load.csv", random_script(random, rows));
  start_with_busy_storage();

  Child sender(scratch.path(), {"send", script, "--dir", dir, "--rate", "25000"});
  for (u32 done = 0; done < kills; ++done) {
    // Waiting for events makes every kill hit a venue that is under load.
    const size_t printed = sender.out().size();
    eventually([&] { return sender.out().size() > printed + 1000 || sender.process().wait(); });
    sleep_for(micros(random.below(150'000)));
    const u32 victims = done < 3 ? done + 1 : random.between(1, 3);
    for (const size_t node : {0U, 1U}) {
      if ((victims >> node & 1U) != 0) kill_node(node);
    }
    sleep_for(micros(random.below(50'000)));
    for (const size_t node : {0U, 1U}) {
      if ((victims >> node & 1U) != 0) start_node(node);
    }
  }
  ASSERT_EQ(sender.finish(), 0) << sender.errors();
  EXPECT_TRUE(by_account(sender.out()) == by_account(succeed({"match", script})));

  // The root of a live node, which came through restarts and snapshots, against both logs replayed whole.
  const auto status = DevnetLayout(dir).client(seconds(30)).get("/v1/status");
  EXPECT_GT(status.value("tenure", 0), 3);
  stop_devnet();
  for (std::optional<Child>& node : restarted) node.reset();
  const Command to_root{"--height", status.at("root_height").dump()};
  for (const size_t node : {0U, 1U})
    EXPECT_EQ(replay(node, to_root).value("state_root", "?"), status.value("state_root", ""));

  const nlohmann::json whole = replay(1);
  EXPECT_GT(whole.value("snapshots_checked", 0), 0);
  if (const char* other = std::getenv("SUNBOOK_OTHER_BUILD")) {
    EXPECT_EQ(replay(1, {}, other), whole);
  }
}

}  // namespace
}  // namespace sunbook::test
