#include "ethereum/sender.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include "runtime/clock.hpp"
#include "runtime/system.hpp"

namespace sunbook::ethereum {

namespace {

constexpr u128 gwei = 1'000'000'000;
// What a call costs can grow before it is mined, as posts mature.
constexpr u64 spare_gas = 100'000;

// A node takes a replacement only if both fees are a tenth higher.
u128 outbidding(u128 fee) { return fee == 0 ? 0 : fee + fee / 8 + 1; }

// For the key's balance, or for the node's own limit on a transaction's fee.
bool is_too_dear(const Failure& failure) {
  return mentions(failure.what(), {"insufficient", "upfront cost", "exceeds the configured cap"});
}

}  // namespace

u64 Sender::nonce(const std::string& block) {
  return number_in(rpc_.call("eth_getTransactionCount", Json::array({hex_of(address_), block})));
}

u64 Sender::estimate(const Call& call) {
  Json request{{"from", hex_of(address_)}, {"data", hex_of(call.data)}};
  if (call.to != EvmAddress{}) request["to"] = hex_of(call.to);
  const std::string block =
      mined_in_ == 0 ? latest : quantity(std::max(mined_in_, rpc_.block(latest).number));
  const u64 gas = number_in(rpc_.call("eth_estimateGas", Json::array({request, block})));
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
  Flight before = flight_;
  flight_.terms = terms;
  flight_.call = call;
  flight_.raw = sign_transaction(secret_, terms, call);
  flight_.bid_at = clock_now();
  if (const Hash hash = keccak({flight_.raw}); !std::ranges::contains(flight_.hashes, hash))
    flight_.hashes.push_back(hash);
  try {
    broadcast();
  } catch (const Refusal& refusal) {
    // The next need not beat this bid, or a key without ether would climb to the limit, and then pay it.
    if (is_too_dear(refusal)) {
      before.hashes = std::move(flight_.hashes);
      flight_ = std::move(before);
      throw Refusal(fmt::format("{} cannot pay for the gas: {}", evm_address_text(address_), refusal.what()));
    }
    throw;
  }
}

void Sender::broadcast() {
  try {
    rpc_.call("eth_sendRawTransaction", Json::array({hex_of(flight_.raw)}));
  } catch (const Refusal& refusal) {
    if (mentions(refusal.what(), {"underpriced", "fee too low", "feetoolow", "base fee", "gas price below",
                                  "replacementnotallowed", "could not replace"})) {
      flight_.bid_at = {};
    } else if (mentions(refusal.what(), {"unknown", "reserved"}) ||
               !mentions(refusal.what(), {"known", "already", "nonce too low", "oldnonce"})) {
      throw;
    }
  }
}

Json Sender::receipt() {
  for (const Hash& hash : flight_.hashes) {
    try {
      Json found = rpc_.call("eth_getTransactionReceipt", Json::array({hex_of(hash)}));
      if (!found.is_null()) return found;
    } catch (const Refusal& refusal) {
      // Geth says this in place of null, until it has indexed its old blocks.
      if (!mentions(refusal.what(), {"indexing is in progress"})) throw;
    }
  }
  return nullptr;
}

void Sender::push(const Call& call) {
  if (const u64 next = nonce(latest); flight_.raw.empty() || next != flight_.terms.nonce)
    flight_ = {.terms = {.chain_id = rpc_.chain_id(), .nonce = next}};
  clock_now() >= flight_.bid_at + options_.patience ? bid(call) : broadcast();
}

Json Sender::transact(const Call& call, Duration timeout) {
  flight_ = {.terms = {.chain_id = rpc_.chain_id(), .nonce = std::max(nonce("pending"), least_nonce_)}};
  const Time deadline = clock_now() + timeout;
  const auto sent = [&] {
    return fmt::format("{}", fmt::join(flight_.hashes | std::views::transform(hex_of), " or "));
  };
  Json mined;
  bool is_sent = false;
  try {
    bid(call);
    is_sent = true;
    for (Duration pause = millis(1); (mined = receipt()).is_null(); pause = std::min(pause * 2, seconds(2))) {
      if (clock_now() >= deadline || stop_requested()) throw Failure("the transaction is not mined yet");
      sleep_for(pause);
      try {
        if (clock_now() >= flight_.bid_at + options_.patience) bid(call);
      } catch (const Refusal&) {
        flight_.bid_at = clock_now();  // the bid before it stands
      }
    }
  } catch (const Failure& failure) {
    if (flight_.hashes.empty() || (!is_sent && is_too_dear(failure))) throw;
    throw Failure(fmt::format("{}\nBefore you repeat it, see what has become of {}, with the nonce {}",
                              failure.what(), sent(), flight_.terms.nonce));
  }
  mined_in_ = number_in(mined.at("blockNumber"));
  least_nonce_ = flight_.terms.nonce + 1;
  if (number_in(mined.at("status")) == 1) return mined;
  estimate(call);  // throws the reason, if it still holds
  throw Failure(fmt::format("transaction {} failed", hex_of(array_in<Hash>(mined.at("transactionHash")))));
}

}  // namespace sunbook::ethereum
