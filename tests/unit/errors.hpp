#pragma once

#include <gtest/gtest.h>

namespace sunbook::test {

// Whether the call throws an `Error` whose message has this text in it.
template <class Error, class Call>
::testing::AssertionResult fails_with(std::string_view text, Call call) {
  try {
    static_cast<void>(call());
  } catch (const Error& error) {
    if (std::string_view(error.what()).contains(text)) return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << "expected [" << text << "] in [" << error.what() << ']';
  }
  return ::testing::AssertionFailure() << "expected [" << text << "], but nothing failed";
}

}  // namespace sunbook::test
