// Faults of processes and their files, each while `send` runs.
#include <csignal>

#include "process/cluster.hpp"

namespace sunbook::test {
namespace {

namespace fs = std::filesystem;

class Kills : public Cluster {
 protected:
  void survive(const std::function<void()>& fault) {
    trade(10'000, fault);
    await_ready();
  }

  void crash(const std::vector<NodeId>& victims) {
    kill_nodes(victims);
    for (const NodeId node : victims) restart(node);
  }

  void trade_until_a_snapshot(NodeId node) {
    await("a snapshot", [&] {
      trade(30'000);
      return !files_of(node, ".snapshot").empty();
    });
  }

  void damage(NodeId voter, const std::function<void(const fs::path&)>& spoil) {
    survive([&] {
      kill_nodes({voter});
      for (const char* extension : {".log", ".journal", ".snapshot"}) {
        for (const fs::path& path : files_of(voter, extension)) spoil(path);
      }
      restart(voter);
    });
  }

  nlohmann::json replay(NodeId node, const Command& options = {},
                        const std::string& program = SUNBOOK_PROGRAM) {
    Command command{"replay", "--json", "--config", config(node).file};
    command.append_range(options);
    Child child(scratch.path(), command, program);
    EXPECT_EQ(child.finish(), 0) << child.errors();
    return nlohmann::json::parse(child.out());
  }

  // The root of live nodes, which came through restarts and snapshots, against logs that are replayed whole.
  void expect_one_history(const std::vector<NodeId>& replayed) {
    expect_the_events_of_match();
    const Json agreed = await_one_root();
    running.reset();
    for (const NodeId node : replayed) {
      EXPECT_EQ(replay(node, {"--height", agreed.at("root_height").dump()}).value("state_root", "?"),
                agreed.value("state_root", ""));
    }
  }
};

TEST_F(Kills, NothingFinalIsLostOrAppliedTwice) {
  start();
  const NodeId voter = voters().front();
  trade_until_a_snapshot(voter);
  const u32 kills = wanted("SUNBOOK_KILLS", 6);
  for (u32 done = 0; done < kills; ++done) {
    const u64 tenure = figure(voter, "tenure");
    const std::array<std::vector<NodeId>, 3> victims{{{sequencer()}, {voters()[random.below(4)]}, nodes()}};
    survive([&] { crash(victims[done % 3]); });
    if (done % 3 != 1) await("a new tenure", [&] { return figure(voter, "tenure") > tenure; });
  }
  expect_one_history({nodes().front(), voter, nodes().back()});

  const nlohmann::json whole = replay(voter);
  EXPECT_GT(whole.value("snapshots_checked", 0), 0);
  if (const char* other = std::getenv("SUNBOOK_OTHER_BUILD")) {
    EXPECT_EQ(replay(voter, {}, other), whole);
  }
}

TEST_F(Kills, AStoppedSequencerComesBackAsStandby) {
  start();
  for (int round = 0; round < 2; ++round) {
    survive([&] {
      const NodeId stopped = sequencer();
      const NodeId successor = stopped == nodes().front() ? nodes().back() : nodes().front();
      ASSERT_EQ(kill(running->pid(stopped), SIGSTOP), 0);
      await("a successor", [&] { return status(successor).at("role") == "sequencer"; });
      ASSERT_EQ(kill(running->pid(stopped), SIGCONT), 0);
      await("a standby", [&] { return status(stopped).at("role") == "standby"; });
    });
  }
  expect_one_history({nodes().front()});
}

TEST_F(Kills, AVoterRepairsItsFilesAndVotesAgain) {
  start();
  const std::vector<NodeId> all = voters();
  for (const NodeId voter : all) {
    if (files_of(voter, ".snapshot").empty()) trade_until_a_snapshot(voter);
  }
  damage(all[0], [](const fs::path& path) { fs::remove(path); });
  damage(all[1], [&](const fs::path& path) {
    fs::resize_file(path, read_file(path).find_last_not_of('\0') * random.between(30, 99) / 100);
  });
  damage(all[2], [&](const fs::path& path) {
    std::string bytes = read_file(path);
    // Files are made at their full size, and a flip in the unused part would do nothing.
    char& byte = bytes[random.below(bytes.find_last_not_of('\0') + 1)];
    byte = static_cast<char>(byte ^ 0x10);
    write_file(path, bytes);
  });

  // Now there is no quorum without all three.
  kill_nodes({all[3]});
  trade(2000);
  restart(all[3]);
  expect_one_history({all[0], all[1], all[2]});
}

TEST_F(Kills, ADamagedSnapshotPastTheEndOfTheLogIsNotKept) {
  start();
  const NodeId voter = voters().front();
  trade_until_a_snapshot(voter);
  await_one_root();  // a later one, or the votes for the last would have it write the same snapshot again
  kill_nodes({voter});
  for (const fs::path& path : files_of(voter, ".snapshot")) fs::resize_file(path, fs::file_size(path) - 1);
  const std::vector<fs::path> log = files_of(voter, ".log");
  fs::resize_file(log.front(), 10'000);
  for (size_t i = 1; i < log.size(); ++i) fs::remove(log[i]);
  restart(voter);
  expect_one_history({voter});
}

}  // namespace
}  // namespace sunbook::test
