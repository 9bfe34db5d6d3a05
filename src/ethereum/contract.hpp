// The bridge's contract: what it shows, and the calls that it takes.
#pragma once

#include "chain/post_cutter.hpp"
#include "ethereum/rpc.hpp"
#include "protocol/evidence.hpp"

namespace sunbook::ethereum {

enum class Docket : u8 { posts, rotations };
SUNBOOK_ENUM(Standing, open, vetoed, killed, replaced)

// As in contracts/src/Dockets.sol.
struct Proposal {
  Hash id{};
  u64 number{};
  u64 time{};  // when it matures, or when it was vetoed
  u64 block{};
  u32 roster{};
  chain::SeatSet killers;
  Standing standing{};
  bool overrode{};
};

// The id is zero if there is none.
struct AnchorPost {
  Hash id{};
  u64 number{};
  u64 escape_from{};
  u64 unsettled{};
};

// The reads throw Failure.
class Contract {
 public:
  Contract(Rpc& rpc, const EvmAddress& address) : rpc_(rpc), address_(address) {}

  Rpc& rpc() { return rpc_; }
  // Any getter of one word, such as "events()".
  template <class Number = u64>
  Number number(std::string_view getter, const Abi& arguments = {}, const std::string& block = latest) {
    return AbiView(read(getter, arguments, block)).number<Number>(0);
  }
  bool flag(std::string_view getter, const Abi& arguments = {}) { return number<u8>(getter, arguments) != 0; }
  chain::BridgeKeys keys();
  AnchorPost anchor(const std::string& block = latest);
  u64 count(Docket docket) { return number(docket == Docket::posts ? "postCount()" : "rotationCount()"); }
  std::vector<Proposal> proposals(Docket docket, u64 skipped, u64 most, const std::string& block = latest);
  // What each signature on it would prove, if it is false.
  std::vector<chain::BadPost> signatures_on(const Proposal& post);
  bool is_refundable(const chain::BridgeEvent& deposit);

  // Those of a receipt, or of a query, that the chain applies.
  [[nodiscard]] std::vector<chain::BridgeEvent> events_in(const Json& logs) const;
  std::vector<chain::BridgeEvent> events_between(u64 first_block, u64 last_block);
  // The sum that a receipt shows paid by claims of either kind.
  [[nodiscard]] Amount paid_in(const Json& receipt) const;

  [[nodiscard]] Call call(std::string_view function, const Abi& arguments = {}) const {
    return {.to = address_, .data = arguments.call(function)};
  }
  [[nodiscard]] Call deposit(const chain::Deposit& deposit) const;
  // With the signatures of those keys alone.
  [[nodiscard]] Call carry_out(const chain::Petition& petition, const chain::BridgeKeys& keys) const;
  [[nodiscard]] Call finish(const chain::Rotation& rotation) const;
  [[nodiscard]] Call veto(std::span<const Hash> ids) const;
  [[nodiscard]] Call vote_to_kill(std::span<const Hash> ids) const;
  [[nodiscard]] Call claim(const chain::Post& post, const chain::Proved<chain::Payout>& payout) const;
  [[nodiscard]] Call enter_escape(const chain::Post& post) const;
  [[nodiscard]] Call escape_claim(const chain::Proved<chain::Stake>& stake) const;
  [[nodiscard]] Call refund(const chain::BridgeEvent& deposit) const;

 private:
  Bytes read(std::string_view getter, const Abi& arguments, const std::string& block);
  Json logs(Json filter);

  Rpc& rpc_;
  EvmAddress address_;
};

// Why the contract has refused, in a user's words if it is one of its own errors.
std::string explain(const Reverted& reverted);

Call deploy_bridge(const chain::BridgeKeys& keys, std::span<const EvmAddress> tokens, u64 challenge_seconds);
// It makes the calls as its own, in one transaction.
Call deploy_test_faucet();
Call through_faucet(const EvmAddress& faucet, std::span<const Call> calls);
// Anyone can mint it.
Call deploy_test_token(std::string_view symbol, u8 decimals);

// Of any ERC-20 token.
Amount token_balance(Rpc& rpc, const EvmAddress& token, const EvmAddress& holder);
Call token_call(const EvmAddress& token, std::string_view function, const EvmAddress& party, Amount amount);

}  // namespace sunbook::ethereum
