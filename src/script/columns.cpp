#include "script/columns.hpp"

#include <algorithm>
#include <cctype>
#include <ranges>
#include <string>

namespace sunbook {
namespace {

// By column, as `squeezed` leaves them.
constexpr std::array<std::array<std::string_view, 4>, column_names.size()> spellings{{
    {"op", "operation"},
    {"account"},
    {"id", "orderid"},
    {"side"},
    {"price"},
    {"qty", "quantity"},
    {"tif", "timeinforce"},
    {"postonly"},
    {"stp", "stpmode", "selftrade", "selftradeprevention"},
}};

std::string squeezed(std::string_view heading) {
  std::string letters;
  for (const char c : heading) {
    if (!std::string_view(" \n-_").contains(c))
      letters += static_cast<char>(std::tolower(static_cast<u8>(c)));
  }
  return letters;
}

// A slip adds, drops or changes a letter, or swaps two neighbours.
bool within_slips(std::string_view a, std::string_view b, size_t slips) {
  const auto same = static_cast<size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
  a.remove_prefix(same);
  b.remove_prefix(same);
  if (a.empty() || b.empty()) return a.size() + b.size() <= slips;
  if (slips == 0) return false;
  const auto skipping = [&](size_t of_a, size_t of_b) {
    return within_slips(a.substr(of_a), b.substr(of_b), slips - 1);
  };
  const bool swapped = a.size() > 1 && b.size() > 1 && a[0] == b[1] && a[1] == b[0];
  return skipping(1, 0) || skipping(0, 1) || skipping(1, 1) || (swapped && skipping(2, 2));
}

bool has_word(std::string_view heading, std::string_view name) {
  std::string words(heading);
  std::ranges::replace_if(words, [](u8 c) { return std::isalnum(c) == 0; }, ' ');
  return std::ranges::any_of(std::views::split(words, ' '),
                             [&](const auto& word) { return squeezed(std::string_view(word)) == name; });
}

}  // namespace

std::optional<size_t> column_named(std::string_view heading) {
  const std::string letters = squeezed(heading);
  for (size_t column = 0; column < spellings.size() && !letters.empty(); ++column) {
    if (std::ranges::contains(spellings[column], letters)) return column;
  }
  return std::nullopt;
}

bool resembles(std::string_view heading, size_t column) {
  const std::string letters = squeezed(heading);
  return std::ranges::any_of(spellings[column], [&](std::string_view name) {
    // A short name turns up by chance inside other words, as "tif" does in "identifier".
    if (name.size() >= 8) return within_slips(letters, name, 2) || letters.contains(name);
    return !name.empty() && (within_slips(letters, name, 1) || has_word(heading, name));
  });
}

bool is_header(std::span<const std::string_view> cells) {
  return std::ranges::any_of(cells, [](std::string_view cell) { return column_named(cell) == 0U; }) &&
         std::ranges::any_of(cells, [](std::string_view cell) { return column_named(cell) > 0U; });
}

}  // namespace sunbook
