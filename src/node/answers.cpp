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

std::optional<std::string_view> query_text(std::string_view target, std::string_view name) {
  const size_t mark = target.find('?');
  if (mark == std::string_view::npos) return std::nullopt;
  const std::string prefix = std::string(name) + '=';
  std::optional<std::string_view> last;
  for (const auto part : std::views::split(target.substr(mark + 1), '&')) {
    if (const auto text = after(std::string_view(part), prefix)) last = text;
  }
  return last;
}

std::optional<u64> query_number(std::string_view target, std::string_view name, u64 usual, u64 most) {
  const auto text = query_text(target, name);
  if (!text) return usual;
  const auto number = number_from<u64>(*text);
  return number && *number <= most ? number : std::nullopt;
}

}  // namespace sunbook
