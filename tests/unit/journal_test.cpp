#include "storage/journal.hpp"

#include <gtest/gtest.h>

#include <set>

#include "sim/memory_disk.hpp"

namespace sunbook::test {
namespace {

constexpr Hash journals_venue{1};
constexpr u64 file_size = 8192;
const std::array<std::string, 2> files{"00000000000000000000.journal", "00000000000000000001.journal"};

// It begins with its round, and is up to two sectors long.
Bytes note_of(u64 round, u64 most = 700) {
  Bytes bytes(sizeof round + round * 389 % most);
  expand({encode(round)}, bytes);
  encode_at(bytes.data(), round);
  return bytes;
}

class Journals : public testing::Test {
 protected:
  Journal open() {
    recovered = {};
    return {disk, journals_venue, {.file_size = file_size, .page_size = 512, .salt_seed = ++runs}, recovered};
  }

  void write(Journal& journal, u64 round) {
    journal.keep(round, note_of(round + 1000, most));
    journal.note(round, note_of(round, most));
    journal.sync();
    synced.insert(round);
  }

  void write_rounds(u64 first, u64 last) {
    Journal journal = open();
    for (u64 round = first; round <= last; ++round) write(journal, round);
  }

  // Whether what was recovered holds each synced note that it does not say is forgotten, and nothing false.
  [[nodiscard]] testing::AssertionResult remembers(bool bulk_too = true) const {
    if (!recovered.damage.empty()) return testing::AssertionFailure() << recovered.damage;
    for (const Bytes& note : recovered.notes) {
      if (note != note_of(load<u64>(note.data()), most)) return testing::AssertionFailure() << "a false note";
    }
    for (const auto& [round, bytes] : recovered.bulk) {
      if (bytes != encode(note_of(round + 1000, most))) return testing::AssertionFailure() << "false bulk";
    }
    for (const u64 round : synced) {
      if (round <= recovered.forgotten) continue;
      if (std::ranges::count(recovered.notes, note_of(round, most)) != 1)
        return testing::AssertionFailure() << "the note of round " << round << " is not there once";
      if (bulk_too && !std::ranges::contains(recovered.bulk, round, &Journal::Bulk::round))
        return testing::AssertionFailure() << "the bulk of round " << round << " is lost";
    }
    return testing::AssertionSuccess();
  }

  // Writes until the disk fails, cuts the power, and returns whether it had finished by then.
  bool crash_after(u64 steps, u64 rounds) {
    Journal journal = open();
    bool finished = true;
    disk.steps_left = steps;
    try {
      for (; rounds > 0; --rounds) {
        write(journal, ++last_round);
        journal.release(last_round - std::min<u64>(last_round, 3));
      }
    } catch (const Failure&) {
      finished = false;
    }
    disk.cut_power(random);
    open();
    EXPECT_TRUE(remembers()) << "after " << steps << " steps";
    EXPECT_LE(recovered.forgotten, last_round - std::min<u64>(last_round, 3));
    return finished;
  }

  void expect_set_aside(std::string_view why) {
    open();
    EXPECT_TRUE(recovered.damage.contains(why)) << recovered.damage;
    EXPECT_TRUE(recovered.notes.empty() && recovered.bulk.empty());
    EXPECT_TRUE(disk.files.contains(files[0] + ".aside") || disk.files.contains(files[1] + ".aside"));
    synced.clear();
    write_rounds(50, 51);
    open();
    EXPECT_TRUE(remembers());
    disk.files.clear();
  }

  Bytes& content(const std::string& name) { return disk.files.at(name)->current; }

  sim::MemoryDisk disk;
  Random random{1};
  Journal::Recovered recovered;
  std::set<u64> synced;
  u64 most = 700;
  u64 runs = 0;
  u64 last_round = 0;
};

TEST_F(Journals, OnlyWhatWasSyncedComesBackAndInOrder) {
  Journal journal = open();
  EXPECT_TRUE(recovered.notes.empty() && recovered.damage.empty());
  journal.note(2, Bytes{1});
  journal.note(1, Bytes{2});
  journal.sync();
  journal.note(2, Bytes{3});
  journal.sync();
  journal.note(3, Bytes{4});
  open();
  EXPECT_EQ(recovered.notes, (std::vector<Bytes>{{1}, {2}, {3}}));
}

TEST_F(Journals, APowerCutAtAnyStepLosesNoSyncedNote) {
  for (int round = 0; round < 10 && !HasFailure(); ++round) {
    bool finished = false;
    for (u64 steps = 0; !finished && !HasFailure(); ++steps) {
      disk.files.clear();
      synced.clear();
      last_round = 0;
      finished = crash_after(steps, 20);
      crash_after(random.below(4), 5);  // over what the first cut tore
      crash_after(~u64{0}, 2);
    }
    EXPECT_GT(recovered.forgotten, 0U);
  }
}

TEST_F(Journals, OneFlippedBitLosesNoNoteSilently) {
  most = 40;
  crash_after(~u64{0}, 31);
  ASSERT_GT(recovered.forgotten, 0U);
  sim::MemoryDisk sound;
  sound.copy_from(disk);
  for (const std::string& name : files) {
    for (size_t at = 0; at < file_size; ++at) {
      disk.copy_from(sound);
      content(name)[at] ^= static_cast<u8>(1U << random.below(8));
      open();
      // Only a header has no second copy.
      if (at < 512 && !recovered.damage.empty()) continue;
      ASSERT_TRUE(remembers(false)) << name << " at " << at;
      ASSERT_LE(recovered.forgotten, 28U) << name << " at " << at;
    }
  }
}

TEST_F(Journals, LosingBothCopiesOfANoteIsDamage) {
  most = 40;
  write_rounds(1, 3);
  std::fill_n(&content(files[0])[1024], 512, 0);
  expect_set_aside("both copies");
}

TEST_F(Journals, AShortOrMissingFileIsDamage) {
  for (const std::string& name : files) {
    for (const size_t size : {0U, 70U, 512U, 8191U}) {
      write_rounds(1, 3);
      content(name).resize(size);
      expect_set_aside(name + ": offset ");
    }
    write_rounds(1, 3);
    disk.remove(name);
    expect_set_aside(name + ": offset 0: the file is missing");
  }
}

TEST_F(Journals, ReleasedRoundsMakeRoomAndAreSaidToBeForgotten) {
  most = 40;
  crash_after(~u64{0}, 500);
  EXPECT_GT(recovered.forgotten, 460U);
  for (const std::string& name : files) EXPECT_EQ(content(name).size(), file_size);
  for (const Bytes& note : recovered.notes) EXPECT_GT(load<u64>(note.data()), recovered.forgotten);
}

TEST_F(Journals, AFileGrowsRatherThanForgetWhatIsNotReleased) {
  Journal journal = open();
  for (u64 round = 1; round <= 100; ++round) {
    write(journal, round);
    journal.release(2);
  }
  open();
  EXPECT_EQ(recovered.forgotten, 0U);
  EXPECT_TRUE(remembers());
}

TEST_F(Journals, AnotherVenuesIsRefusedAndLeftAlone) {
  write_rounds(1, 3);
  EXPECT_THROW(Journal(disk, Hash{2}, {}, recovered), Failure);
  open();
  EXPECT_TRUE(remembers());
}

}  // namespace
}  // namespace sunbook::test
