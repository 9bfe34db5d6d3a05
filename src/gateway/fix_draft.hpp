#pragma once

#include <string>

#include "core/types.hpp"

namespace sunbook::fix {

inline constexpr const char* version = "FIX.4.4";
inline constexpr const char* venue_name = "SUNBOOK";

// A message on its way out, written straight as text, which costs a fraction of a FIX::Message.
class Draft {
 public:
  explicit Draft(const char* type) : type_(type) {}

  // Each tag once. An empty value adds nothing, a long one is cut, and a delimiter in one becomes a space.
  Draft& add(int tag, std::string_view value);
  Draft& add(int tag, char value) { return add(tag, std::string_view(&value, 1)); }
  Draft& add_number(int tag, u64 value) { return add(tag, std::to_string(value)); }
  Draft& add_time(int tag, u64 time_us);

  // With its header and trailer.
  [[nodiscard]] std::string text(std::string_view client, int number, u64 time_us) const;

 private:
  const char* type_;
  std::string body_;
};

}  // namespace sunbook::fix
