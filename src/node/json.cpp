#include "node/json.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace sunbook {

// The counts bound its nesting, and the members of an object, which take quadratic time to add.
Json parse_json(std::string_view text) {
  if (std::ranges::count(text, '[') + std::ranges::count(text, '{') > 32 ||
      std::ranges::count(text, ':') > 256)
    return {};
  Json json = Json::parse(text, nullptr, false);
  return json.is_discarded() ? Json() : json;
}

}  // namespace sunbook
