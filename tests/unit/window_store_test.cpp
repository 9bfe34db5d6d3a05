#include "handoff/window_store.hpp"

#include <gtest/gtest.h>

#include "sim/memory_disk.hpp"

namespace sunbook::test {
namespace {

class WindowStores : public testing::Test {
 protected:
  WindowStores() {
    for (u8 height = 1; height <= 12; ++height) {
      const Chain blocks{std::make_shared<const Block>(BlockHeader{}, Bytes(100, height))};
      commits.push_back(std::make_shared<const Commit>(
          Commit{.decision = {.block = {.height = {height}}}, .blocks = blocks}));
    }
  }

  // As a new process would.
  WindowStore::Saved reload(const Hash& anchor = {1}) {
    return store.emplace(disk, Hash{}, 1200, random.next()).load(anchor);
  }

  // Whatever is found is a prefix of what was saved, and the next save makes it whole.
  size_t expect_a_prefix_and_mend() {
    const WindowStore::Saved saved = reload();
    EXPECT_EQ(saved.start.anchor, start.anchor);
    EXPECT_LE(saved.commits.size(), commits.size());
    for (size_t i = 0; i < saved.commits.size(); ++i)
      EXPECT_EQ(encode(saved.commits[i]), encode(commits.at(i)));
    store->save(start, commits);
    disk.cut_power(random);
    EXPECT_EQ(encode(reload().commits), encode(commits));
    return saved.commits.size();
  }

  Random random{1};
  sim::MemoryDisk disk;
  std::optional<WindowStore> store;
  WindowStart start{.anchor = {1}};
  std::vector<CommitPtr> commits;
};

TEST_F(WindowStores, KeepOneWindowUntilTheNextIsSaved) {
  EXPECT_TRUE(reload().commits.empty());
  EXPECT_TRUE(disk.files.empty());
  store->save(start, std::span(commits).first(5));
  store->save(start, std::span(commits).first(7));
  EXPECT_TRUE(reload({2}).commits.empty());
  EXPECT_EQ(expect_a_prefix_and_mend(), 7U);

  store->save({.anchor = {2}}, std::span(commits).first(1));
  EXPECT_TRUE(reload({1}).commits.empty());
  EXPECT_EQ(reload({2}).commits.size(), 1U);
}

TEST_F(WindowStores, AReassignmentBeginsAfresh) {
  expect_a_prefix_and_mend();
  start.reassignments = {{.record = {.abandoned = {1}}}};
  start.carried = commits[0]->blocks;
  store->save(start, {});
  EXPECT_EQ(encode(reload().start), encode(start));
  EXPECT_EQ(expect_a_prefix_and_mend(), 0U);
}

TEST_F(WindowStores, DamageCostsOnlyWhatThePeersStillHave) {
  for (int round = 0; round < 600 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    disk.files.clear();
    expect_a_prefix_and_mend();
    ASSERT_GT(disk.files.size(), 2U);
    const auto file = std::next(disk.files.begin(), random.below(disk.files.size()));
    Bytes& bytes = file->second->current;
    if (round % 3 == 0) bytes[random.below(bytes.size())] ^= static_cast<u8>(1U << random.below(8));
    if (round % 3 == 1) bytes.resize(random.below(bytes.size()));
    file->second->synced = bytes;
    if (round % 3 == 2) disk.files.erase(file);
    expect_a_prefix_and_mend();
  }
}

TEST_F(WindowStores, APowerCutInASaveLosesNothingOfTheLast) {
  for (u64 steps = 0; steps < 40 && !HasFailure(); ++steps) {
    disk.files.clear();
    reload();
    store->save(start, std::span(commits).first(4));
    disk.steps_left = steps;
    try {
      store->save(start, commits);
    } catch (const Failure& failure) {
      EXPECT_TRUE(std::string_view(failure.what()).contains(sim::MemoryDisk::failed));
    }
    disk.steps_left = ~u64{0};
    disk.cut_power(random);
    EXPECT_GE(expect_a_prefix_and_mend(), 4U) << steps;
  }
}

}  // namespace
}  // namespace sunbook::test
