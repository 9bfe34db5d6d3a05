#include "cli/value_argument.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "crypto/ethereum.hpp"

namespace sunbook {

u64 number_argument(std::string_view what, const std::string& text, u64 most) {
  const auto number = number_from<u64>(text);
  if (!number || *number > most)
    throw InputError(fmt::format("{} must be a whole number from 0 to {}, not {:?}", what, most, text));
  return *number;
}

Decimal decimal_argument(std::string_view what, const std::string& text) {
  const auto number = parse_decimal(text);
  if (!number)
    throw InputError(fmt::format("{} must be a plain number such as 12 or 0.25, not {:?}", what, text));
  return *number;
}

Amount units_argument(std::string_view what, const std::optional<Decimal>& number, const AssetInfo& asset) {
  const auto units = number ? to_units(*number, asset.decimals) : std::nullopt;
  if (!units || units->zero()) {
    throw InputError(
        fmt::format("{} must be a positive multiple of {}, the asset's smallest unit, and fit in 128 bits",
                    what, format_units({1}, asset.decimals)));
  }
  return *units;
}

Amount amount_argument(const std::string& text, const AssetInfo& asset) {
  return units_argument("the amount", decimal_argument("the amount", text), asset);
}

Symbol symbol_argument(const std::string& text) {
  const auto symbol = Symbol::from(text);
  if (!symbol || text.contains('/')) throw InputError("a symbol has 1 to 16 bytes, and no slash");
  return *symbol;
}

EvmAddress evm_argument(std::string_view what, const std::string& text) {
  const auto address = parse_evm_address(text);
  if (!address)
    throw InputError(
        fmt::format("{} must be 0x and 40 hexadecimal digits, in one case or with a true checksum", what));
  return *address;
}

u16 parameter_argument(const std::string& name) {
  const auto names = chain::parameter_names();
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    throw InputError(fmt::format("there is no parameter {:?}; they are {}", name, fmt::join(names, ", ")));
  return static_cast<u16>(found - names.begin());
}

}  // namespace sunbook
