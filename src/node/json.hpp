#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string_view>

namespace sunbook {

using Json = nlohmann::ordered_json;

// A client's JSON, within a limit of nesting. Null if it is not that.
Json parse_json(std::string_view text);

}  // namespace sunbook
