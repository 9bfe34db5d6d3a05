// The checks of an item that need no more than its signer, for the door, the vote and the ledger alike.
#pragma once

#include <functional>
#include "core/throttle.hpp"
#include "protocol/chain_actions.hpp"

namespace sunbook::chain {

// What a signer's items have used up.
struct Usage {
  u64 nonce{};
  Throttle rate;
};

struct Credential {
  PublicKey key{};
  Usage usage;
  AccountId payer;          // 0 if its items are free
  Amount funds;             // an account's free balance of the bond asset
  bool lacks_exit = false;  // it can then only set one
};

using Credentials = std::function<std::optional<Credential>(const Signer&)>;

u64 fee_for(const Parameters& parameters, ActionKind kind);

// Its size and form, its signer's right to such an action, its fee, and last its signature.
Reason check_item(const Venue& venue, const Parameters& parameters, const Credentials& credentials,
                  const Item& item);
// Only the part of that which the state can change.
Reason check_standing(const Parameters& parameters, const Credentials& credentials, const ItemBody& body);
// Takes the item's turn at that log time, or says why it has none. The item must have been checked.
Reason take_turn(const Parameters& parameters, Usage& usage, const ItemBody& body, Time time);

}  // namespace sunbook::chain
