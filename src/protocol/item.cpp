#include "protocol/item.hpp"

#include "crypto/eip712.hpp"
#include "protocol/bridge.hpp"
#include "protocol/chain_actions.hpp"

namespace sunbook::chain {

PublicKey owner_of(const EvmAddress& address) {
  PublicKey owner{};
  std::ranges::copy_backward(address, owner.end());
  return owner;
}

std::optional<EvmAddress> evm_owner(const PublicKey& owner) {
  const auto address = load<EvmAddress>(&owner[owner.size() - sizeof(EvmAddress)]);
  return owner_of(address) == owner ? std::optional(address) : std::nullopt;
}

Hash typed_digest(const Venue& venue, const ItemBody& body) {
  const Hash message = TypedStruct(
                           "Item(bytes32 venue,uint32 account,uint64 nonce,uint64 maxFee,uint64 salt,string "
                           "kind,bytes action)")
                           .word(venue.id())
                           .number(body.signer.id)
                           .number(body.nonce)
                           .number(body.max_fee)
                           .number(body.salt)
                           .text(name_of(kind_of(body)))
                           .bytes(body.action)
                           .hash();
  return typed_digest(venue.genesis().chain.value(), message);
}

Item sign_item(const Venue& venue, const SigningKey& key, ItemBody body) {
  const Signature signature = venue.sign(key, body);
  return {.body = std::move(body), .signature = signature};
}

Item sign_item_evm(const Venue& venue, const Secret& secret, ItemBody body) {
  const auto [rs, v] = evm_sign(secret, typed_digest(venue, body));
  return {.body = std::move(body), .scheme = Scheme::eip712, .signature = rs, .recovery = v};
}

bool is_signed(const Venue& venue, const Item& item, const PublicKey& key) {
  const auto address = evm_owner(key);
  if (!address)
    return item.scheme == Scheme::ed25519 && item.recovery == 0 &&
           venue.verify(key, item.body, item.signature);
  // The typed data names the signer by its number alone. No action is both an account's and a bridge key's.
  const Signer& signer = item.body.signer;
  return item.scheme == Scheme::eip712 && item.body.version == 1 &&
         (signer == Signer::of(AccountId{signer.id}) || signer == Signer::bridge_of(signer.id)) &&
         evm_recover(typed_digest(venue, item.body), {.rs = item.signature, .v = item.recovery}) == address;
}

Time excluded_from(std::span<const Exclusion> exclusions, GroupId group, SessionId session) {
  const auto found = std::ranges::lower_bound(exclusions, Exclusion{.group = group, .session = session});
  return found != exclusions.end() && found->group == group && found->session == session ? found->from
                                                                                         : never;
}

}  // namespace sunbook::chain
