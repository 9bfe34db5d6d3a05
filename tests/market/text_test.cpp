// Users' text stays text in what is written by hand.
#include <gtest/gtest.h>
#include <quickfix/Message.h>

#include <nlohmann/json.hpp>

#include "gateway/fix_draft.hpp"
#include "gateway/fix_messages.hpp"
#include "gateway/json_text.hpp"

namespace sunbook::test {
namespace {

TEST(Text, StaysAStringInJson) {
  for (const std::string name : {"plain", R"(","x":")", "back\\", "line\n\1", "円"}) {
    EXPECT_EQ(nlohmann::json::parse(JsonText().add("name", name).add("n", -1).add("b", true).text()),
              (nlohmann::json{{"name", name}, {"n", -1}, {"b", true}}));
  }
}

TEST(Text, AnOrderThatEndedInAGapIsNotCalledCancelled) {
  EXPECT_EQ(fix::status_of({.total = {5}, .filled = {2}}), FIX::OrdStatus_DONE_FOR_DAY);
  EXPECT_EQ(fix::status_of({.total = {5}, .filled = {2}, .ending = Cause::ioc}), FIX::OrdStatus_CANCELED);
  EXPECT_EQ(fix::status_of({.total = {5}, .filled = {5}}), FIX::OrdStatus_FILLED);
}

TEST(Text, StaysOneFieldInFix) {
  const FIX::Message message(fix::Draft("5").add(58, "a\00111=b").text("c\00156=d", 7, 1'700'000'000'123'456),
                             true);
  EXPECT_EQ(message.getField(58), "a 11=b");
  EXPECT_EQ(message.getHeader().getField(56), "c 56=d");
  EXPECT_EQ(message.getHeader().getField(52), "20231114-22:13:20.123");
}

}  // namespace
}  // namespace sunbook::test
