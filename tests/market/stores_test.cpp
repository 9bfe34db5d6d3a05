#include <gtest/gtest.h>

#include "core/random.hpp"
#include "gateway/desk_store.hpp"
#include "gateway/fix_store.hpp"
#include "gateway/name_store.hpp"
#include "runtime/files.hpp"

namespace sunbook::test {
namespace {

class Desk : public testing::Test {
 protected:
  ScratchDirectory scratch;
  DeskStore desk{scratch.path() / "desk", Database::Mode::lazy, bytes_of("test")};
  Random random{1};
};

TEST_F(Desk, ANameKeepsItsLastMeaningThroughSweepsAndRestarts) {
  std::optional<NameStore> names(std::in_place, desk.database(), 40);
  std::map<std::pair<u32, std::string>, u64> model;
  for (u64 step = 1; step < 20'000; ++step) {
    const std::pair name(random.between(1, 3), std::to_string(random.below(2000)));
    ASSERT_EQ(names->find({name.first}, name.second).value_or(NameStore::Naming{}).time_us, model[name]);
    names->add({name.first}, name.second, {.time_us = model[name] = step});
    if (!random.percent(20)) continue;
    names->save();
    if (random.percent(3)) names.emplace(desk.database(), 40);
  }
  EXPECT_LT(desk.database().number("SELECT count(*) FROM new_names"), 100);
}

TEST_F(Desk, AResendHasJustTheMessagesAskedFor) {
  FixStore store(desk.database(), {1}, {});
  FixStore other(desk.database(), {2}, {});
  other.set(1, "another's");
  other.save();
  for (u32 number = 1; number < 500; ++number) {
    store.set(static_cast<int>(number), std::to_string(number));
    if (random.percent(20)) store.save();
    const u32 first = random.between(1, number);
    const u32 last = random.between(first, number + 5);
    std::vector<std::string> expected;
    for (u32 i = first; i <= std::min(last, number); ++i) expected.push_back(std::to_string(i));
    std::vector<std::string> found;
    store.get(static_cast<int>(first), static_cast<int>(last), found);
    ASSERT_EQ(found, expected);
  }
}

TEST_F(Desk, AnotherVenuesFileIsRefused) {
  EXPECT_THROW(DeskStore(scratch.path() / "desk", Database::Mode::lazy, bytes_of("other")), Failure);
}

}  // namespace
}  // namespace sunbook::test
