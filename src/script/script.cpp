#include "script/script.hpp"

#include <fmt/ranges.h>

#include <charconv>

#include "script/columns.hpp"

namespace sunbook {
namespace {

using namespace std::string_view_literals;

constexpr u64 most_title_lines = 100;
constexpr std::string_view separators = ",;\t|";
constexpr std::array ops{"new"sv,        "cancel"sv,  "reduce"sv,  "replace"sv,
                         "cancel_all"sv, "auction"sv, "uncross"sv, "roll"sv};

// Letter case does not matter, and a space or a hyphen may stand for an underscore.
bool same_word(std::string_view written, std::string_view word) {
  return std::ranges::equal(written, word, [](char c, char wanted) {
    return c == wanted || (wanted == '_' ? c == ' ' || c == '-' : c == wanted - 'a' + 'A');
  });
}

std::optional<size_t> find_word(std::string_view written, std::span<const std::string_view> words) {
  for (size_t i = 0; i < words.size(); ++i) {
    if (same_word(written, words[i])) return i;
  }
  return std::nullopt;
}

// The names of an enum's values, in order.
template <class Enum>
constexpr auto words_of = []<template <class...> class List, class... Value>(List<Value...>) {
  return std::array{std::string_view(Value::name)...};
}(boost::describe::describe_enumerators<Enum>{});

static_assert(column_names.size() == ScriptReader::columns);

}  // namespace

ScriptReader::ScriptReader(std::istream& input, std::string name) : csv_(input), name_(std::move(name)) {
  // Line by line, so that a stray quote in a title cannot swallow the header.
  while (csv_.line() < most_title_lines && checked(csv_.next_line())) {
    for (const char separator : separators) {
      csv_.split(separator);
      if (!is_header(csv_.cells())) continue;
      separator_ = separator;
      checked(csv_.finish_row(separator_));
      read_header();
      return;
    }
  }
  throw InputError(fmt::format("{}: no header in the first {} lines; expected one such as {}", name_,
                               most_title_lines, fmt::join(column_names, ",")));
}

template <class T>
T ScriptReader::checked(const Result<T>& read) const {
  if (!read) throw InputError(fmt::format("{}: line {}: {}", name_, csv_.line(), read.error()));
  return *read;
}

void ScriptReader::read_header() {
  const auto cells = csv_.cells();
  std::vector<size_t> unknown;
  for (size_t place = 0; place < cells.size(); ++place) {
    if (cells[place].empty()) {
      if (width_ > 0) unnamed_.push_back(place);
      continue;
    }
    width_ = place + 1;
    const auto column = column_named(cells[place]);
    if (!column) {
      unknown.push_back(place);
    } else if (std::exchange(places_[*column], place)) {
      fail(static_cast<Column>(*column), "the header has this column twice");
    }
  }
  // To ignore a misspelt column would change orders without a word.
  for (const size_t place : unknown) {
    for (size_t column = 0; column < columns; ++column) {
      if (places_[column] || !resembles(cells[place], column)) continue;
      fail_at(place,
              fmt::format("{0:?} looks like {1}; rename it, or add a column {1} if it means something else",
                          cells[place].substr(0, 80), column_names[column]));
    }
    ignored_.emplace_back(cells[place]);
  }
}

void ScriptReader::check_width() const {
  const auto cells = csv_.cells();
  // A stray separator, as in 1,000, would shift the cells after it into the wrong columns.
  for (size_t place = width_; place < cells.size(); ++place) {
    if (!cells[place].empty()) fail_at(place, "the row has more cells than the header");
  }
  for (const size_t place : unnamed_) {
    if (place < cells.size() && !cells[place].empty()) fail_at(place, "the header gives this column no name");
  }
}

std::optional<ScriptRow> ScriptReader::next() {
  do {
    if (!checked(csv_.next_line())) return std::nullopt;
    checked(csv_.finish_row(separator_));
  } while (std::ranges::all_of(csv_.cells(), [](std::string_view text) { return text.empty(); }));
  check_width();

  const std::string_view verb = ops[choice(op, ops)];
  if (verb == "uncross") return ScriptRow{.step = Step::uncross};
  if (verb == "roll") return ScriptRow{.step = Step::roll};
  if (verb == "auction") {
    return ScriptRow{.step = Step::auction, .message = {.price = {cell(price).empty() ? 0 : number(price)}}};
  }

  ScriptRow row{.account = required(account)};
  if (!Name::from(row.account)) fail(account, "a name has at most 64 bytes, and no control characters");
  if (verb == "cancel_all") {
    row.message = Message::cancel_all();
    return row;
  }
  const OrderId order{number(id)};
  if (verb == "cancel") {
    row.message = Message::cancel(order);
  } else if (verb == "reduce") {
    row.message = Message::reduce(order, {number(qty)});
  } else {
    const OrderFlags order_flags = verb == "new" ? flags() : OrderFlags{};
    const Ticks limit{number(price)};
    const Lots lots{number(qty)};
    row.message = verb == "new" ? Message::new_order({}, order, order_flags, limit, lots)
                                : Message::replace(order, limit, lots);
  }
  return row;
}

OrderFlags ScriptReader::flags() const {
  const auto optional_choice = [&](Column column, std::span<const std::string_view> words) {
    return cell(column).empty() ? 0 : choice(column, words);
  };
  const auto chosen_side = static_cast<Side>(choice(side, words_of<Side>));
  const auto chosen_tif = static_cast<TimeInForce>(optional_choice(tif, words_of<TimeInForce>));
  const bool passive = optional_choice(post_only, std::array{"false"sv, "true"sv}) == 1;
  const auto chosen_stp = static_cast<SelfTrade>(optional_choice(stp, words_of<SelfTrade>));
  return OrderFlags::of(chosen_side, chosen_tif, passive, chosen_stp);
}

std::string_view ScriptReader::cell(Column column) const {
  const std::optional<size_t> place = places_[column];
  return place && *place < csv_.cells().size() ? csv_.cells()[*place] : "";
}

std::string_view ScriptReader::required(Column column) const {
  const std::string_view text = cell(column);
  if (text.empty()) fail(column, places_[column] ? "a value is needed" : "the header has no such column");
  return text;
}

u32 ScriptReader::number(Column column) const {
  const std::string_view text = required(column);
  u32 value = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), value);
  // A spreadsheet may add ".00". Three zeros could as well be a thousand, so they are refused.
  constexpr std::array harmless{""sv, ".0"sv, ".00"sv, ",0"sv, ",00"sv};
  if (error != std::errc{} || !std::ranges::contains(harmless, std::string_view(stop, text.end()))) {
    fail(column,
         fmt::format("{:?} is not a whole number from 0 to 4294967295, in plain digits", text.substr(0, 80)));
  }
  return value;
}

size_t ScriptReader::choice(Column column, std::span<const std::string_view> words) const {
  const std::string_view text = required(column);
  const auto found = find_word(text, words);
  if (!found) fail(column, fmt::format("{:?} is not one of {}", text.substr(0, 80), fmt::join(words, ", ")));
  return *found;
}

void ScriptReader::fail_at(size_t place, std::string_view why) const {
  throw InputError(fmt::format("{}: line {}, column {}: {}", name_, csv_.line(), place + 1, why));
}

void ScriptReader::fail(Column column, std::string_view why) const {
  const std::optional<size_t> place = places_[column];
  const std::string where =
      place ? fmt::format("{} ({})", *place + 1, column_names[column]) : std::string(column_names[column]);
  throw InputError(fmt::format("{}: line {}, column {}: {}", name_, csv_.line(), where, why));
}

}  // namespace sunbook
