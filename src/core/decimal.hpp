// Amounts as people write them, without floating point.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/types.hpp"

namespace sunbook {

// `digits` divided by ten to the power of `places`.
struct Decimal {
  u128 digits{};
  u32 places{};
};

// Takes digits with at most one point among them, such as "12" or "0.25".
std::optional<Decimal> parse_decimal(std::string_view text);
std::optional<Decimal> multiply(Decimal a, Decimal b);

// In units of 10^-decimals. Fails if that is not a whole number, or too large.
std::optional<Amount> to_units(Decimal number, u32 decimals);
std::string format_units(Amount amount, u32 decimals);

}  // namespace sunbook
