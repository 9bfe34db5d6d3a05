// Enums that list their values once, for code and for text.
#pragma once

#include <boost/describe/enum.hpp>
#include <boost/describe/enum_from_string.hpp>
#include <boost/describe/enum_to_string.hpp>
#include <optional>
#include <string_view>

#include "core/types.hpp"

// A one-byte enum whose values count from 0. Stored and sent, so only ever add at the end.
#define SUNBOOK_ENUM(Name, ...) BOOST_DEFINE_FIXED_ENUM_CLASS(Name, u8, __VA_ARGS__)

namespace sunbook {

template <class Enum>
std::string_view name_of(Enum value) {
  return boost::describe::enum_to_string(value, "unknown");
}

template <class Enum>
std::optional<Enum> enum_named(std::string_view name) {
  Enum value{};
  return boost::describe::enum_from_string(name, value) ? std::optional(value) : std::nullopt;
}

}  // namespace sunbook
