#include "devnet/listings.hpp"

namespace sunbook {

// A tick of 0.10 USDT and a lot of 0.0001 BTC.
BookSpec demo_spec(AssetId btc, AssetId usdt, AccountId fee_account) {
  return {.base = btc,
          .quote = usdt,
          .lot_size = {10'000},
          .tick_value = 10,
          .maker_fee_ppm = 100,
          .taker_fee_ppm = 400,
          .fee_account = fee_account,
          .limits = {.max_qty = {1'000'000}, .collar_ppm = 100'000}};
}

chain::Founding devnet_founding(u16 groups) {
  // Scripts and people both wait for a devnet.
  chain::Founding founding{.parameters = {.item_rate = 100, .post_seconds = 5, .checkpoint_seconds = 60},
                           .l1_chain_id = 31337};
  const auto asset = [&](std::string_view symbol, u8 decimals, u64 dollars) {
    founding.assets.push_back(
        {.symbol = *Symbol::from(symbol), .decimals = decimals, .worth = dollars * million});
    return AssetId{static_cast<u16>(founding.assets.size())};
  };
  const AssetId usdt = asset("USDT", 6, 1);
  const AssetId btc = asset("BTC", 8, 100'000);
  const AssetId test = asset("TEST", 0, 1000);
  const AssetId usd = asset("USD", 0, 1);
  for (GroupId group; group.value < groups; ++group.value) {
    founding.books.push_back({.group = group, .spec = demo_spec(btc, usdt, {})});
    founding.books.push_back({.group = group, .spec = {.base = test, .quote = usd}});
  }
  return founding;
}

}  // namespace sunbook
