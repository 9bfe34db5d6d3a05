#include "node/answers.hpp"

namespace sunbook {

// Names are bytes, and need not be UTF-8.
HttpResponse answer(const Json& json, u32 status) {
  return {.status = status, .body = json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n"};
}

HttpResponse error(u32 status, std::string_view why) { return answer({{"error", why}}, status); }

HttpResponse binary(ByteView bytes) {
  return {.body = std::string(text_of(bytes)), .type = "application/octet-stream"};
}

std::optional<std::string_view> after(std::string_view text, std::string_view prefix) {
  return text.starts_with(prefix) ? std::optional(text.substr(prefix.size())) : std::nullopt;
}

std::optional<u64> query_number(std::string_view target, std::string_view name, u64 usual, u64 most) {
  const size_t mark = target.find('?');
  if (mark == std::string_view::npos) return usual;
  const std::string prefix = std::string(name) + '=';
  u64 value = usual;
  for (const auto part : std::views::split(target.substr(mark + 1), '&')) {
    const auto text = after(std::string_view(part), prefix);
    if (!text) continue;
    const auto number = number_from<u64>(*text);
    if (!number || *number > most) return std::nullopt;
    value = *number;
  }
  return value;
}

}  // namespace sunbook
