// Protocol code returns its errors. What ends a command or a node is thrown.
#pragma once

#include <expected>
#include <source_location>
#include <stdexcept>
#include <string_view>

namespace sunbook {

// The error is a fixed phrase, so that refusing bad input allocates nothing.
template <class T = void>
using Result = std::expected<T, std::string_view>;

constexpr std::unexpected<std::string_view> refuse(std::string_view why) { return std::unexpected(why); }

// The user gave bad arguments or a bad file: exit status 2.
struct InputError : std::runtime_error {
  using runtime_error::runtime_error;
};

// A run or a check failed: exit status 1.
struct Failure : std::runtime_error {
  using runtime_error::runtime_error;
};

[[noreturn]] void broken_invariant(std::source_location where);

// Checked in every build. Never for what a peer or a client sent.
inline void invariant(bool holds, std::source_location where = std::source_location::current()) {
  if (!holds) broken_invariant(where);
}

}  // namespace sunbook
