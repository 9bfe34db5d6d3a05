// A devnet's assets and books.
#pragma once

#include "protocol/founding.hpp"
#include "protocol/transaction.hpp"

namespace sunbook {

inline constexpr std::string_view demo_book = "BTC/USDT";
inline constexpr std::string_view test_book = "TEST/USD";

BookSpec demo_spec(AssetId btc, AssetId usdt, AccountId fee_account);

// All but the operators and the addresses on Ethereum. Every group has both books, and USDT pays bonds and
// fees.
chain::Founding devnet_founding(u16 groups);

}  // namespace sunbook
