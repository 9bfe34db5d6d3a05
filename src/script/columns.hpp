// What the headings of a script may be called. A column is its place in `column_names`.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "core/types.hpp"

namespace sunbook {

inline constexpr std::array<std::string_view, 9> column_names{"op",  "account", "id",        "side", "price",
                                                              "qty", "tif",     "post_only", "stp"};

// By its name or a synonym, whatever the letter case, spaces, hyphens and underscores.
std::optional<size_t> column_named(std::string_view heading);

// Whether a heading is a slip of the keys away from one of the column's names, or has one among its words.
bool resembles(std::string_view heading, size_t column);

// A header has `op` and another known column. A title may well have one of them.
bool is_header(std::span<const std::string_view> cells);

}  // namespace sunbook
