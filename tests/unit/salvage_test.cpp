#include "replication/salvage.hpp"

#include <gtest/gtest.h>

#include "chain.hpp"
#include "core/random.hpp"

namespace sunbook::test {
namespace {

// A stream is written as text: a letter is an entry, and '|' the header that closes a block.
class Salvaging : public testing::Test {
 protected:
  // What a voter reports once it has received this much.
  [[nodiscard]] Chain holding(std::string_view stream) const {
    Chain chain;
    GroupTip tip = parent;
    Bytes entries;
    Time stamp;
    for (const char symbol : stream) {
      stamp = stamp + Duration{10};
      if (symbol == '|') {
        add_block(venue, tip, chain, std::exchange(entries, {}));
      } else {
        add_entry(entries, {.stamp = stamp, .payload = Bytes(4, static_cast<u8>(symbol))});
      }
    }
    if (auto cut = cut_block(tip, entries)) chain.push_back(std::make_shared<const Block>(std::move(*cut)));
    return chain;
  }

  // The entries that are saved, which must be in blocks that a voter would take.
  [[nodiscard]] std::string saved(const std::vector<std::string>& streams, size_t support) const {
    std::vector<Holding> holdings;
    holdings.reserve(streams.size());
    for (const std::string& stream : streams) holdings.push_back({holding(stream)});
    const Salvage result = salvage(venue, parent, holdings, support);
    EXPECT_TRUE(result.complete);
    std::string text;
    for (GroupTip tip = parent; const BlockPtr& block : result.blocks) {
      EXPECT_EQ(verdict(check_entries(*block)), "valid");
      EXPECT_EQ(verdict(check_link(tip, *block)), "valid");
      tip.advance(venue, block->header);
      ByteView rest = block->entries;
      while (const auto entry = take_entry(rest)) text += static_cast<char>(entry->payload[0]);
    }
    return text;
  }

  // The entries of the longest prefix that enough of the streams have.
  static std::string model(const std::vector<std::string>& streams, size_t support) {
    std::string longest;
    for (std::string prefix : streams) {
      const auto has_it = [&](const std::string& stream) { return stream.starts_with(prefix); };
      while (std::cmp_less(std::ranges::count_if(streams, has_it), support)) prefix.pop_back();
      if (prefix.size() > longest.size()) longest = prefix;
    }
    std::erase(longest, '|');
    return longest;
  }

  Venue venue = venue_with_voters(4);
  GroupTip parent{.term = {.tenure = {1}}};
};

TEST_F(Salvaging, SavesWhatEnoughVotersHold) {
  EXPECT_EQ(saved({"", "", ""}, 2), "");
  EXPECT_EQ(saved({"ab|c|", "", ""}, 2), "");
  EXPECT_EQ(saved({"ab|c"}, 1), "abc");
  EXPECT_EQ(saved({"ab|c|d|", "ab|c|", "ab|"}, 2), "abc");
  EXPECT_EQ(saved({"ab||c|", "", "ab||c|"}, 2), "abc");
}

TEST_F(Salvaging, CutsABlockThatTooFewHoldWhole) {
  EXPECT_EQ(saved({"a|bcd|e", "a|bc", "a|b"}, 2), "abc");
  EXPECT_EQ(saved({"ab|c", "ab", ""}, 2), "ab");
}

TEST_F(Salvaging, StopsWhereTheHoldingsPart) {
  EXPECT_EQ(saved({"a|bc|d|", "a|bx|d|", "a|"}, 2), "ab");
  EXPECT_EQ(saved({"xyz|xyz|", "a|b|", "a|b|"}, 2), "ab");
  EXPECT_EQ(saved({"a|c|", "b|c|", "x|c|"}, 2), "");
}

TEST_F(Salvaging, IgnoresBlocksThatFollowAnotherParent) {
  const Chain chain = holding("a|b|");
  parent.header = {1};
  EXPECT_TRUE(salvage(venue, parent, {Holding{chain}, Holding{chain}}, 2).blocks.empty());
}

TEST_F(Salvaging, VotersThatAreEquallyFarBehindDoNotShortenIt) {
  EXPECT_EQ(saved({"ab|c|", "ab|c|", "a", "a"}, 2), "abc");
  EXPECT_EQ(saved({"a", "a", "ab|c|", "ab|c|"}, 2), "abc");
  EXPECT_EQ(saved({"ab", "ab", "ab|c|", "ab|c|"}, 2), "abc");
  EXPECT_EQ(saved({"abc", "abcd", "a", "a"}, 2), "abc");
}

TEST_F(Salvaging, LeavesForALaterCommitWhatOneCannotHold) {
  Chain chain;
  for (GroupTip tip = parent; chain.size() < 8;) {
    Bytes entries;
    for (u64 i = 1; i <= 1900; ++i)
      add_entry(entries, {.stamp = tip.time + Duration{i}, .payload = Bytes(512)});
    add_block(venue, tip, chain, entries);
  }
  const Salvage first = salvage(venue, parent, {Holding{chain}, Holding{chain}}, 2);
  EXPECT_FALSE(first.complete);
  ASSERT_EQ(first.blocks.size(), 6U);
  parent.advance(venue, first.blocks.back()->header);
  chain.erase(chain.begin(), chain.begin() + 6);
  const Salvage second = salvage(venue, parent, {Holding{chain}, Holding{chain}}, 2);
  EXPECT_TRUE(second.complete);
  EXPECT_EQ(second.blocks, chain);
}

class SalvagingAtRandom : public Salvaging {
 protected:
  // Each honest voter holds some of one stream, and each liar goes on from there in capitals.
  void compare_with_model(bool every_voter_reports) {
    Random random(1);
    for (int round = 0; round < 2000; ++round) {
      const u32 faults = random.below(4);
      std::string stream;
      for (char letter = 'a'; letter < 'k'; ++letter) stream += random.percent(30) ? '|' : letter;
      std::vector<std::string> streams((every_voter_reports ? 3 : 2) * faults + 1);
      for (u32 liars = faults; std::string& one : streams) {
        one = stream.substr(0, random.below(stream.size() + 1));
        if (liars == 0 || random.percent(70)) continue;
        --liars;
        one += "X|Y";
      }
      ASSERT_EQ(saved(streams, faults + 1), model(streams, faults + 1)) << testing::PrintToString(streams);
    }
  }
};

TEST_F(SalvagingAtRandom, AgreesWithAPlainModelForABareQuorum) { compare_with_model(false); }
TEST_F(SalvagingAtRandom, AgreesWithAPlainModelForAllVoters) { compare_with_model(true); }

}  // namespace
}  // namespace sunbook::test
