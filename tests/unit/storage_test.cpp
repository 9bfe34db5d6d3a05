#include "core/codec.hpp"
#include "errors.hpp"
#include "sim/memory_disk.hpp"
#include "storage/log_store.hpp"
#include "storage/snapshot_store.hpp"

namespace sunbook::test {
namespace {

constexpr Hash stored_venue{1};
constexpr LogStore::Options options{.segment_size = 4096};
const std::string first_file = "00000000000000000001.log";

// From empty to three sectors long.
Bytes payload(Height height) {
  Bytes bytes((height.value - 1) * 389 % 1500);
  expand({encode(height)}, bytes);
  return bytes;
}

void fill(LogStore& log, Height end) {
  while (log.end() < end) {
    log.append(payload(log.end()));
    log.sync();
  }
}

class Storage : public ::testing::Test {
 protected:
  LogStore open() { return {disk, stored_venue, options}; }
  Bytes& content(const std::string& name = first_file) { return disk.files.at(name)->current; }

  void write_up_to(Height end) {
    LogStore log = open();
    fill(log, end);
  }

  // Reads all that is there, and returns the end.
  Height read_back() {
    LogStore log = open();
    for (Height height = log.first(); height < log.end(); ++height)
      EXPECT_EQ(log.read(height), payload(height));
    return log.end();
  }

  Damage damage_found() {
    try {
      read_back();
    } catch (const Damage& damage) {
      return damage;
    }
    throw std::logic_error("no damage was found");
  }

  size_t files_aside() {
    return static_cast<size_t>(
        std::ranges::count_if(disk.list(), [](const std::string& name) { return name.ends_with(".aside"); }));
  }

  // In the first file.
  static u64 offset_of(Height height) {
    u64 offset = SegmentIndex::first_offset;
    for (Height before{1}; before < height; ++before)
      offset += SegmentIndex::record_header_size + payload(before).size();
    return offset;
  }

  static std::string at(u64 offset) { return first_file + ": offset " + std::to_string(offset) + ": "; }

  // Appends until the disk fails, cuts the power, and returns whether the log was finished by then.
  bool crash_after(u64 steps, Height end, Random& random) {
    LogStore log = open();
    Height synced = log.end();
    disk.steps_left = steps;
    const bool failed = static_cast<bool>(fails_with<Failure>("the disk failed", [&] {
      while (log.end() < end) {
        log.append(payload(log.end()));
        if (random.percent(60)) continue;
        log.sync();
        synced = log.end();
      }
    }));
    disk.cut_power(random);
    EXPECT_GE(read_back(), synced) << "after " << steps << " steps";
    EXPECT_LE(read_back(), log.end() + 1) << "after " << steps << " steps";
    return !failed;
  }

  sim::MemoryDisk disk;
};

TEST_F(Storage, APowerCutAtAnyStepLosesNoSyncedRecord) {
  Random random(1);
  for (int round = 0; round < 20 && !HasFailure(); ++round) {
    bool finished = false;
    for (u64 steps = 0; !finished && !HasFailure(); ++steps) {
      disk.files.clear();
      finished = crash_after(steps, {16}, random);
      crash_after(random.below(5), {20}, random);  // while it repairs the first cut
      write_up_to({20});
      EXPECT_EQ(read_back(), Height{20});
    }
  }
}

TEST_F(Storage, ATornTailIsCutByTheNextAppend) {
  for (u64 torn_at = offset_of({3}); torn_at < offset_of({4}); torn_at += 13) {
    for (const size_t size : {torn_at, options.segment_size}) {
      disk.files.clear();
      write_up_to({4});
      content().resize(torn_at);
      content().resize(size);
      const Bytes torn = content();
      EXPECT_EQ(read_back(), Height{3});
      EXPECT_EQ(content(), torn);

      open().append(Bytes{9});
      EXPECT_EQ(open().read({3}), Bytes{9});
      const ByteView rest =
          ByteView(content()).subspan(offset_of({3}) + SegmentIndex::record_header_size + 1);
      EXPECT_TRUE(std::ranges::all_of(rest, [](u8 byte) { return byte == 0; }));
    }
  }
}

TEST_F(Storage, DamageBeforeTheLastRecordNamesTheFileAndOffset) {
  write_up_to({4});
  for (u64 offset = 0; offset < offset_of({3}); ++offset) {
    content()[offset] ^= 0x10U;
    const std::string expected = offset < offset_of({1}) ? first_file + ": offset "
                                                         : at(offset_of({offset < offset_of({2}) ? 1U : 2U}));
    EXPECT_TRUE(fails_with<Failure>(expected, [&] { return open(); })) << offset;
    content()[offset] ^= 0x10U;
  }
}

TEST_F(Storage, ABadRecordIsATornTailUntilALaterOneSaysThatItWasSynced) {
  LogStore log = open();
  fill(log, {2});
  while (log.end() < Height{5}) log.append(payload(log.end()));
  ++content()[offset_of({3}) - 1];
  EXPECT_EQ(read_back(), Height{2});
  EXPECT_GT(open().torn_bytes(), offset_of({4}) - offset_of({2}));

  log.sync();
  log.append(payload(log.end()));
  EXPECT_EQ(damage_found().offset, offset_of({2}));
}

TEST_F(Storage, WholeRecordsBehindATornOneNeverComeBack) {
  LogStore log = open();
  while (log.end() < Height{5}) log.append(payload(log.end()));
  ++content()[offset_of({3}) - 1];
  write_up_to({3});
  EXPECT_EQ(read_back(), Height{3});
}

TEST_F(Storage, CuttingTheTailKeepsAllBeforeTheDamage) {
  for (const auto& [offset, end] : {std::pair{offset_of({4}) - 1, Height{3}}, {u64{9}, Height{1}}}) {
    disk.files.clear();
    write_up_to({20});
    ++content()[offset];
    const Bytes damaged = content();
    const size_t files = disk.files.size();
    LogStore::cut_tail(disk, stored_venue, damage_found());
    EXPECT_EQ(read_back(), end);
    EXPECT_EQ(files_aside(), files);
    EXPECT_EQ(content(first_file + ".aside"), damaged);
    write_up_to({20});
    EXPECT_EQ(read_back(), Height{20});
  }
}

TEST_F(Storage, CuttingTheHeadSparesWhatIsNeeded) {
  write_up_to({30});
  const std::vector<Height> firsts = FileSeries(disk, segment_format, stored_venue).heights();
  ++content(disk.list().at(1)).back();
  const Damage damage = damage_found();
  LogStore log = open();
  EXPECT_FALSE(log.cut_head(damage, firsts.at(2) - 1));
  EXPECT_FALSE(log.cut_head(Damage("in the last file", firsts.back(), 0), {99}));
  EXPECT_EQ(files_aside(), 0U);
  EXPECT_TRUE(log.cut_head(damage, firsts[2]));
  EXPECT_EQ(log.first(), firsts[2]);
  EXPECT_EQ(files_aside(), 2U);
  EXPECT_EQ(read_back(), Height{30});
}

TEST_F(Storage, ARestartedLogBeginsAtTheGivenHeight) {
  for (const bool keep_files : {false, true}) {
    disk.files.clear();
    LogStore log = open();
    fill(log, {20});
    const size_t files = disk.files.size();
    log.restart_at({100}, keep_files);
    EXPECT_EQ(files_aside(), keep_files ? files : 0);
    EXPECT_EQ(open().first(), Height{100});
    EXPECT_EQ(open().end(), Height{100});
    fill(log, {110});
    EXPECT_EQ(read_back(), Height{110});
  }
}

TEST_F(Storage, TheEndOfAnOlderFileIsNeverTakenForATornTail) {
  write_up_to({20});
  content().resize(offset_of({4}) + 5);
  EXPECT_TRUE(fails_with<Failure>(at(offset_of({4})), [&] { return read_back(); }));
}

TEST_F(Storage, AMissingFileIsNoticed) {
  write_up_to({20});
  disk.remove(disk.list().at(1));
  EXPECT_TRUE(fails_with<Failure>("missing before the next file", [&] { return read_back(); }));
}

TEST_F(Storage, DamageAfterOpeningIsFoundOnReading) {
  write_up_to({4});
  LogStore log = open();
  ++content()[offset_of({3}) - 1];
  EXPECT_TRUE(fails_with<Failure>(at(offset_of({2})), [&] { return log.read({2}); }));
}

TEST_F(Storage, RefusesAnotherVenueVersionOrName) {
  write_up_to({2});
  EXPECT_TRUE(fails_with<Failure>("another genesis", [&] { return LogStore(disk, Hash{2}, options); }));
  disk.create("00000000000000000009.log", content());
  EXPECT_TRUE(fails_with<Failure>("the file's name", [&] { return open(); }));
  disk.remove("00000000000000000009.log");
  FileSeries::Format later = segment_format;
  later.version = 2;
  disk.create(first_file, FileSeries(disk, later, stored_venue).header({1}));
  EXPECT_TRUE(fails_with<Failure>(first_file + ": format version 2", [&] { return open(); }));
}

TEST_F(Storage, IgnoresOtherFiles) {
  for (const char* name : {"lock", "9.log", "00000000000000000009.log.new"}) disk.create(name, Bytes{1});
  write_up_to({3});
  EXPECT_EQ(read_back(), Height{3});
}

TEST_F(Storage, PruningKeepsWhatIsNeededAndWhatFits) {
  LogStore log = open();
  fill(log, {60});
  log.prune({60}, ~u64{0});
  EXPECT_EQ(log.first(), Height{1});
  for (Height needed{1}; needed < Height{20}; ++needed) {
    log.prune(needed, 0);
    EXPECT_LT(needed - log.first(), 10U);
  }
  log.prune({60}, 3 * options.segment_size);
  EXPECT_EQ(disk.files.size(), 4U);
  log.prune({60}, 0);
  EXPECT_EQ(disk.files.size(), 1U);
  EXPECT_EQ(read_back(), Height{60});
}

TEST_F(Storage, TheNewestTwoSnapshotsAreKept) {
  SnapshotStore snapshots(disk, stored_venue);
  write_up_to({3});
  for (const u64 height : {2U, 10U, 11U}) snapshots.write({height}, payload({height}));
  EXPECT_EQ(snapshots.heights(), (std::vector<Height>{{10}, {11}}));
  for (const Height height : snapshots.heights()) EXPECT_EQ(snapshots.read(height), payload(height));

  disk.steps_left = 0;
  EXPECT_THROW(snapshots.write({12}, {}), Failure);
  EXPECT_EQ(snapshots.heights().size(), 2U);
  EXPECT_EQ(read_back(), Height{3});
}

TEST_F(Storage, AnyDamageToASnapshotIsRefused) {
  SnapshotStore snapshots(disk, stored_venue);
  snapshots.write({2}, payload({2}));
  const std::string name = disk.list().front();
  const auto refused = [&] {
    return fails_with<Failure>(name + ": offset ", [&] { return snapshots.read({2}); });
  };
  for (u8& byte : content(name)) {
    ++byte;
    EXPECT_TRUE(refused());
    --byte;
  }
  while (!content(name).empty()) {
    content(name).pop_back();
    EXPECT_TRUE(refused());
  }
}

}  // namespace
}  // namespace sunbook::test
