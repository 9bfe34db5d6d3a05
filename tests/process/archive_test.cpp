// A chain's archive, and nodes that start from one.
#include "archive/chain_archive.hpp"
#include "process/bridged.hpp"

namespace sunbook::test {

namespace {

namespace fs = std::filesystem;

class Archives : public Bridged {
 protected:
  Json sync() { return run("archive sync --snapshot-minutes 0 --archive " + copy); }
  void trade_until_a_new_snapshot() {
    const Json before = venue().get("/v1/log").at("snapshots");
    await("a snapshot", [&] {
      trade(8000);
      return venue().get("/v1/log").at("snapshots") != before;
    });
  }

  const std::string copy = path("copy");
};

TEST_F(Archives, ANewNodeStartsFromAStrangersCopyOnlyIfItIsTrue) {
  open();
  sync();
  trade_until_a_new_snapshot();
  await_post(0);
  skip(devnet_challenge_seconds);
  const Json synced = sync();
  EXPECT_EQ(synced.at("snapshots"), 1);
  const Command verify{
      "archive", "verify", "--json", "--archive", copy, "--ethereum", layout().ethereum().text()};
  const Json verified = Json::parse(succeed(verify));
  EXPECT_EQ(std::tuple(verified.at("first_height"), verified.at("last_height"), verified.at("anchored")),
            std::tuple(1, synced.at("last_height"), true));

  const NodeId fresh = voters().back();
  kill_nodes({fresh});
  const Command restore{"archive", "restore", "--json", "--archive", copy, "--config", config(fresh).file};
  fail(2, "holds a log already", restore);
  fs::remove_all(config(fresh).data);
  {
    ChainArchive archive(copy, layout().genesis());
    const Height height = archive.snapshots().back();
    const Bytes snapshot = archive.snapshot(height);
    Bytes changed = snapshot;
    changed[changed.size() - 40] ^= 1U;
    archive.add_snapshot(height, changed);
    fail(1, "is refused", restore);
    fail(1, "is refused", verify);
    archive.add_snapshot(height, snapshot);

    const ArchiveSegment segment = archive.segment(archive.segments().back());
    ArchiveSegment forged = segment;
    forged.commits.back().decision.block.annex->items.emplace_back();
    archive.add(forged);
    fail(1, "is false at height", verify);
    forged = segment;
    ++forged.end.venue_nonce;
    archive.add(forged);
    fail(1, "has another end", verify);
    archive.add(segment);
  }
  EXPECT_GT(Json::parse(succeed(restore)).at("first_height"), 1);
  restart(fresh);
  await_ready();
  await_one_root();

  const fs::path first = fs::path(copy) / "00000000000000000001.segment";
  write_file(first, read_file(first).substr(0, fs::file_size(first) - 1));
  fail(1, "is damaged", verify);
}

TEST_F(Archives, AMirrorStoresNothingFalseAndCanBeginAtASnapshot) {
  open(pruned_storage);
  const LyingNode liar(url(voters().front()), [](const std::string& target, std::string& body) {
    if (target.contains("log/order")) body[body.size() / 2] ^= 1;
  });
  Child misled(scratch.path(), {"archive", "sync", "--url", liar.url(), "--archive", path("misled")});
  EXPECT_EQ(misled.finish(), 1);

  await("a pruned log", [&] {
    trade(8000);
    return venue().get("/v1/log").at("first_height") > 1;
  });
  const Json synced = sync();
  const Json verified = Json::parse(succeed({"archive", "verify", "--json", "--archive", copy}));
  EXPECT_GT(verified.at("first_height"), 1);
  EXPECT_EQ(verified.at("last_height"), synced.at("last_height"));
}

TEST_F(Archives, ANodeKeepsItsLastHoursWhateverTheirSize) {
  const DevnetLayout fresh = layout();
  fs::create_directories(dir);
  fresh.prepare({.chain = true});
  const fs::path keeper = fresh.configs().back().file;
  write_file(keeper, boost::replace_first_copy(read_file(keeper), "keep_log_hours = 0\n", ""));
  open(pruned_storage);
  const auto first_height = [&](NodeId node) {
    return NodeClient({url(node)}).get("/v1/log").at("first_height");
  };
  await("a pruned log", [&] {
    trade(8000);
    return first_height(voters().front()) > 1;
  });
  trade_until_a_new_snapshot();
  EXPECT_EQ(first_height(nodes().back()), 1);
}

}  // namespace

}  // namespace sunbook::test
