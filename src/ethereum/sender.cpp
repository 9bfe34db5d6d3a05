#include "ethereum/sender.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <boost/algorithm/string/case_conv.hpp>
#include "runtime/clock.hpp"
#include "runtime/system.hpp"

namespace sunbook::ethereum {

namespace {

constexpr u128 gwei = 1'000'000'000;
// What a call costs can grow before it is mined, as posts mature.
constexpr u64 spare_gas = 100'000;

// A node takes a replacement only if both fees are a tenth higher.
u128 outbidding(u128 fee) { return fee == 0 ? 0 : fee + fee / 8 + 1; }

bool mentions(const Failure& failure, std::initializer_list<std::string_view> phrases) {
  const std::string words = boost::to_lower_copy(std::string(failure.what()));
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return words.contains(phrase); });
}

}  // namespace

u64 Sender::nonce(const std::string& block) {
  return number_in(rpc_.call("eth_getTransactionCount", Json::array({hex_of(address_), block})));
}

u64 Sender::estimate(const Call& call) {
  Json request{{"from", hex_of(address_)}, {"data", hex_of(call.data)}};
  if (call.to != EvmAddress{}) request["to"] = hex_of(call.to);
  const u64 gas = number_in(rpc_.call("eth_estimateGas", Json::array({request, latest})));
  return gas + gas / 8 + spare_gas;
}

void Sender::bid(const Call& call) {
  Terms terms = flight_.terms;
  if (call != flight_.call) terms.gas = estimate(call);
  const u128 ceiling = options_.most_gwei * gwei;
  const u128 base_fee = std::min(rpc_.block(latest).base_fee, ceiling + 1);
  if (base_fee > ceiling)
    throw Failure(fmt::format("gas costs more than the limit of {} gwei", options_.most_gwei));
  const u128 tip = std::min(ceiling, std::max({quantity_in(rpc_.call("eth_maxPriorityFeePerGas")),
                                               outbidding(terms.fees.tip), u128{1}}));
  terms.fees = {.tip = tip,
                .most = std::min(ceiling, std::max(2 * base_fee + tip, outbidding(terms.fees.most)))};
  flight_.terms = terms;
  flight_.call = call;
  flight_.raw = sign_transaction(secret_, terms, call);
  flight_.bid_at = clock_now();
  if (const Hash hash = keccak({flight_.raw}); !std::ranges::contains(flight_.hashes, hash))
    flight_.hashes.push_back(hash);
  broadcast();
}

void Sender::broadcast() {
  try {
    rpc_.call("eth_sendRawTransaction", Json::array({hex_of(flight_.raw)}));
  } catch (const Refusal& refusal) {
    if (mentions(refusal, {"underpriced", "fee too low", "feetoolow", "base fee", "replacementnotallowed"})) {
      flight_.bid_at = {};
    } else if (!mentions(refusal, {"known", "already", "nonce too low", "oldnonce"})) {
      throw;
    }
  }
}

void Sender::push(const Call& call) {
  if (const u64 next = nonce(latest); flight_.raw.empty() || next != flight_.terms.nonce)
    flight_ = {.terms = {.chain_id = rpc_.chain_id(), .nonce = next}};
  clock_now() >= flight_.bid_at + options_.patience ? bid(call) : broadcast();
}

Json Sender::transact(const Call& call, Duration timeout) {
  flight_ = {.terms = {.chain_id = rpc_.chain_id(), .nonce = nonce("pending")}};
  const Time deadline = clock_now() + timeout;
  const auto sent = [&] {
    return fmt::format("{}", fmt::join(flight_.hashes | std::views::transform(hex_of), " or "));
  };
  Json receipt;
  try {
    bid(call);
    for (Duration pause = millis(1);; pause = std::min(pause * 2, seconds(2))) {
      for (const Hash& hash : flight_.hashes) {
        if (receipt.is_null()) receipt = rpc_.call("eth_getTransactionReceipt", Json::array({hex_of(hash)}));
      }
      if (!receipt.is_null()) break;
      if (clock_now() >= deadline || stop_requested()) throw Failure("the transaction is not mined yet");
      sleep_for(pause);
      if (clock_now() >= flight_.bid_at + options_.patience) bid(call);
    }
  } catch (const Failure& failure) {
    if (flight_.hashes.empty() || mentions(failure, {"insufficient funds"})) throw;
    throw Failure(fmt::format("{}\nBefore you repeat it, see what has become of {}, with the nonce {}",
                              failure.what(), sent(), flight_.terms.nonce));
  }
  if (number_in(receipt.at("status")) == 1) return receipt;
  estimate(call);  // throws the reason, if it still holds
  throw Failure(fmt::format("transaction {} failed", hex_of(array_in<Hash>(receipt.at("transactionHash")))));
}

}  // namespace sunbook::ethereum
