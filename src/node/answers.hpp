// What the HTTP routes share in reading a request and in answering it.
#pragma once

#include "core/decimal.hpp"
#include "node/http.hpp"
#include "node/views.hpp"

namespace sunbook {

HttpResponse answer(const Json& json, u32 status = 200);
HttpResponse error(u32 status, std::string_view why);
HttpResponse binary(ByteView bytes);

inline std::string_view path_of(std::string_view target) { return target.substr(0, target.find('?')); }

// What follows the prefix, if the text has it.
std::optional<std::string_view> after(std::string_view text, std::string_view prefix);

std::optional<std::string_view> query_text(std::string_view target, std::string_view name);
// The number that the target's query has under that name, or `usual` if it has none. Nothing for a bad one.
std::optional<u64> query_number(std::string_view target, std::string_view name, u64 usual,
                                u64 most = ~u64{0});

// What a node makes of a transaction or an item that has no receipt.
struct Screening {
  std::string_view status;
  Reason reason = Reason::ok;
  bool forward = false;

  [[nodiscard]] Json view(const Hash& id) const {
    Json shown{{"id", to_hex(id)}, {"status", status}};
    if (reason != Reason::ok) shown["reason"] = reason_text(reason);
    return shown;
  }
};

}  // namespace sunbook
