#pragma once

#include <concepts>
#include <string>

namespace sunbook {

// A JSON object written straight as text, for the answers that every order gets.
class JsonText {
 public:
  // Each name once, and one that needs no escaping.
  JsonText& add(std::string_view name, std::string_view value);
  JsonText& add(std::string_view name, std::integral auto value) {
    if constexpr (std::same_as<decltype(value), bool>) {
      return add_json(name, value ? "true" : "false");
    } else {
      return add_json(name, std::to_string(value));
    }
  }
  JsonText& add_json(std::string_view name, std::string_view json);

  [[nodiscard]] std::string text() const { return text_.empty() ? "{}" : text_ + '}'; }

 private:
  std::string text_;
};

}  // namespace sunbook
