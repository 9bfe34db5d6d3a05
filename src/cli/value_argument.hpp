// Numbers, amounts, symbols and addresses as they are typed. Each call throws InputError, which begins with
// `what` if that is given.
#pragma once

#include "core/decimal.hpp"
#include "sdk/node_client.hpp"

namespace sunbook {

u64 number_argument(std::string_view what, const std::string& text, u64 most);
Decimal decimal_argument(std::string_view what, const std::string& text);
Amount units_argument(std::string_view what, const std::optional<Decimal>& number, const AssetInfo& asset);
Amount amount_argument(const std::string& text, const AssetInfo& asset);
Symbol symbol_argument(const std::string& text);
EvmAddress evm_argument(std::string_view what, const std::string& text);
// Its index among a chain's.
u16 parameter_argument(const std::string& name);

}  // namespace sunbook
