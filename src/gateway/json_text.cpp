#include "gateway/json_text.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "gateway/params.hpp"

namespace sunbook {

JsonText& JsonText::add(std::string_view name, std::string_view value) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (!std::ranges::all_of(value, is_plain)) return add_json(name, to_text(value));
  add_json(name, "\"").text_.append(value).push_back('"');
  return *this;
}

JsonText& JsonText::add_json(std::string_view name, std::string_view json) {
  constexpr size_t usual_size = 600;
  const bool first = text_.empty();
  if (first) text_.reserve(usual_size);
  text_.append(first ? "{\"" : ",\"").append(name).append("\":").append(json);
  return *this;
}

}  // namespace sunbook
