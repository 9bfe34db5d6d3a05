#include "protocol/bridge.hpp"

#include <set>
#include "core/codec.hpp"
#include "crypto/eip712.hpp"

namespace sunbook::chain {

namespace {

constexpr std::string_view total_type = "Total(address token,uint128 amount)";

Abi addresses(std::span<const EvmAddress> list) {
  Abi words;
  for (const EvmAddress& one : list) words.address(one);
  return words;
}

Hash struct_hash(const Post& post) {
  Abi totals;
  for (const auto& [token, amount] : post.totals)
    totals.word(TypedStruct(total_type).address(token).number(amount.value).hash());
  return TypedStruct(
             "Post(uint64 number,bytes32 previous,bytes32 commit,bytes32 escapeRoot,uint64 events,"
             "bytes32 withdrawalRoot,uint32 withdrawals,Total[] totals)" +
             std::string(total_type))
      .number(post.number)
      .word(post.previous)
      .word(post.commit)
      .word(post.escape_root)
      .number(post.events)
      .word(post.withdrawal_root)
      .number(post.withdrawals)
      .bytes(totals.encoded())
      .hash();
}

Hash struct_hash(const Rotation& rotation) {
  return TypedStruct("Rotation(uint64 nonce,address[5] signers,address[5] guardians)")
      .number(rotation.nonce)
      .bytes(addresses(rotation.keys.signers).encoded())
      .bytes(addresses(rotation.keys.guardians).encoded())
      .hash();
}

Hash struct_hash(const TokenListing& listing) {
  return TypedStruct("Listing(address token)").address(listing.token).hash();
}
Hash struct_hash(const Unpause& unpause) {
  return TypedStruct("Unpause(uint64 pause)").number(unpause.pause).hash();
}

}  // namespace

BridgeKeys BridgeKeys::of(std::span<const OperatorEntry, seats> operators) {
  BridgeKeys keys;
  std::ranges::transform(operators, keys.signers.begin(), &OperatorEntry::bridge_key);
  std::ranges::transform(operators, keys.guardians.begin(), &OperatorEntry::guardian_key);
  return keys;
}

bool BridgeKeys::are_distinct() const {
  std::set<EvmAddress> all(std::from_range, signers);
  all.insert_range(guardians);
  return all.size() == signers.size() + guardians.size() && !all.contains({});
}

Hash typed_digest(const Founding& founding, const Hash& message) {
  return eip712_digest(eip712_domain("Sunbook", "1", founding.l1_chain_id, founding.bridge), message);
}

Hash id_of(const Founding& founding, const Instruction& instruction) {
  return typed_digest(founding, std::visit([](const auto& one) { return struct_hash(one); }, instruction));
}

Abi abi_of(const Post& post) {
  Abi totals;
  for (const auto& [token, amount] : post.totals) totals.tuple(Abi().address(token).number(amount.value));
  return Abi()
      .number(post.number)
      .word(post.previous)
      .word(post.commit)
      .word(post.escape_root)
      .number(post.events)
      .word(post.withdrawal_root)
      .number(post.withdrawals)
      .list(totals);
}

Abi abi_of(const Payout& payout) {
  return Abi()
      .number(payout.id)
      .number(payout.account)
      .address(payout.token)
      .number(payout.amount.value)
      .address(payout.recipient);
}

Abi abi_of(const Stake& stake) {
  return Abi()
      .number(stake.account)
      .address(stake.token)
      .address(stake.exit)
      .number(stake.equity.value)
      .number(stake.withdrawn.value);
}

Abi abi_of(const BridgeKeys& keys) {
  return Abi().tuple(addresses(keys.signers)).tuple(addresses(keys.guardians));
}
Abi abi_of(const Rotation& rotation) { return Abi().number(rotation.nonce).tuple(abi_of(rotation.keys)); }

}  // namespace sunbook::chain
