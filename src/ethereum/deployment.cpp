// The contracts' code, which the build compiles into the program.
#include "ethereum/contract.hpp"

namespace sunbook::ethereum {

namespace {

constexpr std::string_view bridge_code =
#include "Bridge.inc"
    ;
constexpr std::string_view test_faucet_code =
#include "TestFaucet.inc"
    ;
constexpr std::string_view test_token_code =
#include "TestToken.inc"
    ;

Call creation(std::string_view code, const Abi& arguments) {
  Bytes data = from_hex(code).value();
  data.append_range(arguments.encoded());
  return {.data = std::move(data)};
}

}  // namespace

Call deploy_bridge(const chain::BridgeKeys& keys, std::span<const EvmAddress> tokens, u64 challenge_seconds) {
  Abi listed;
  for (const EvmAddress& token : tokens) listed.address(token);
  return creation(bridge_code, Abi().tuple(abi_of(keys)).list(listed).number(challenge_seconds));
}

Call deploy_test_faucet() { return creation(test_faucet_code, {}); }

Call through_faucet(const EvmAddress& faucet, std::span<const Call> calls) {
  Abi list;
  for (const Call& call : calls) list.tuple(Abi().address(call.to).bytes(call.data));
  return {.to = faucet, .data = Abi().list(list).call("relay((address,bytes)[])")};
}

Call deploy_test_token(std::string_view symbol, u8 decimals) {
  return creation(test_token_code, Abi().bytes(bytes_of(symbol)).number(decimals));
}

}  // namespace sunbook::ethereum
