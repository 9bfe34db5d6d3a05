// The operator's side, against what real JSON-RPC providers do.
#include <atomic>
#include "process/bridged.hpp"

namespace sunbook::test {

namespace {

// Anvil, behind the limits and faults of a hosted provider.
class PoorProvider {
 public:
  explicit PoorProvider(const Address& anvil) : anvil_(Url::parse(anvil.text()).value()) {}

  std::atomic<u32> ranges_refused, logs_left_out, dropped, underpriced;

 private:
  static HttpResponse refusal(u32 status, int code, std::string_view message) {
    return {
        .status = status,
        .body =
            Json{{"jsonrpc", "2.0"}, {"id", 1}, {"error", {{"code", code}, {"message", message}}}}.dump()};
  }
  static HttpResponse result(const Json& value) {
    return {.body = Json{{"jsonrpc", "2.0"}, {"id", 1}, {"result", value}}.dump()};
  }

  HttpResponse answer(const HttpRequest& request) {
    if (request.target != "/v3/hidden") return {.status = 401};
    if (random_.percent(5)) return {.status = 429, .body = "Too Many Requests"};
    if (random_.percent(3)) return {.status = 502, .body = "<html>"};
    if (random_.percent(3)) return refusal(200, -32005, "project ID request rate exceeded");
    if (random_.percent(2)) return refusal(200, -32000, "header not found");
    const Json call = Json::parse(request.body);
    if (call.at("method") == "eth_getLogs") {
      const Json& filter = call.at("params").at(0);
      if (ethereum::number_in(filter.at("toBlock")) - ethereum::number_in(filter.at("fromBlock")) >= 10) {
        ++ranges_refused;
        return refusal(400, -32600, "You can make eth_getLogs requests with up to a 10 block range");
      }
      if (random_.percent(20) || logs_left_out < 10) {
        ++logs_left_out;
        return result(Json::array());
      }
    }
    if (call.at("method") == "eth_sendRawTransaction") {
      // The first that it sees vanishes, however often it comes.
      const Bytes raw = ethereum::data_in(call.at("params").at(0));
      if (swallowed_.empty() || swallowed_ == raw) {
        swallowed_ = raw;
        ++dropped;
        return result(ethereum::hex_of(keccak({raw})));
      }
      if (underpriced++ == 0) return refusal(200, -32000, "replacement transaction underpriced");
    }
    return http_call(anvil_, {.method = "POST", .target = "/", .body = request.body}, seconds(10),
                     "Content-Type: application/json\r\n")
        .value_or(HttpResponse{.status = 503});
  }

  Url anvil_;
  Random random_{1};
  Bytes swallowed_;

 public:
  Stand stand{[this](const HttpRequest& request) { return answer(request); }};
};

using Providers = Bridged;

TEST_F(Providers, TheBridgeWorksThroughLimitsErrorsLostTransactionsAndRestarts) {
  open();
  PoorProvider provider(layout().ethereum());
  for (u8 seat = 0; seat < chain::seats; ++seat) {
    if (seat != 2) edit_bridge(seat, "relayer_key", "# relayer_key");
    edit_bridge(seat, layout().ethereum().text(), provider.stand.url() + "/v3/hidden");
  }
  network->rpc.call("anvil_mine", Json::array({60}));
  run("wallet deposit USDT 100 --timeout 60 --account dora");
  run("wallet withdraw USDT 1 --account dora");
  await("a transaction", [&] { return provider.dropped > 0; });
  for (const char* name : {"bridge-1", "bridge-2"}) running->start_service(name);
  run("wallet deposit USDT 11 --timeout 60 --account dora");
  withdraw("USDT 2 --account dora");
  skip(devnet_challenge_seconds);
  run("wallet claim --account dora");

  EXPECT_EQ(held_by(exit_of("dora"), "USDT"), "3.000000");
  EXPECT_EQ(run("wallet balance --account dora").at("balances").at(0).at("free"), "107.980000");
  EXPECT_GT(provider.ranges_refused, 0U);
  EXPECT_GT(provider.underpriced, 1U);
  EXPECT_FALSE(read_file(layout().bridge_file({2}, "bridge.log")).contains("hidden"));
}

TEST_F(Providers, ASenderOutbidsWhatItsKeyLeftStuckBeforeARestart) {
  open();
  for (u8 seat = 0; seat < chain::seats; ++seat) running->stop_service(fmt::format("bridge-{}", seat));
  network->rpc.call("evm_setIntervalMining", Json::array({0}));
  const Secret key{2};
  const EvmAddress own = evm_address(key).value();
  network->give_gas(own);
  const auto minting = [&](u128 amount) {
    return ethereum::token_call(asset("USD").token, "mint", own, {amount});
  };
  const ethereum::Terms stuck{
      .chain_id = network->founding.l1_chain_id, .fees = {5'000'000'000, 9'000'000'000}, .gas = 100'000};
  network->rpc.call("eth_sendRawTransaction",
                    Json::array({ethereum::hex_of(sign_transaction(key, stuck, minting(1)))}));

  ethereum::Sender sender(network->rpc, key, {});
  for (int turn = 0; turn < 30; ++turn) sender.push(minting(7));
  network->hasten();
  EXPECT_EQ(held_by(own, "USD"), "7");
  network->rpc.call("anvil_setNextBlockBaseFeePerGas", Json::array({"0x10000000000"}));
  network->rpc.call("anvil_mine", Json::array({1}));
  EXPECT_THROW(sender.push(minting(7)), Failure) << "gas is above its limit";
}

}  // namespace

}  // namespace sunbook::test
