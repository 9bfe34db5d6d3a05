#include "protocol/transaction.hpp"

namespace sunbook {

Transaction make_transaction(const Venue& venue, const SigningKey& key, AccountId signer, u64 nonce,
                             const Action& action, u64 salt, GroupId group) {
  const TransactionBody body{
      .signer = signer, .group = scope_of(action, group), .nonce = nonce, .salt = salt, .action = action};
  return {.body = body, .signature = venue.sign(key, body)};
}

Reason check_envelope(const Venue& venue, const Transaction& transaction, GroupId group, const PublicKey& key,
                      u64 last_nonce) {
  const TransactionBody& body = transaction.body;
  const GroupId in_group = group == whole_venue ? first_group : group;
  if (body.version != 1 || transaction.scheme != 0 || body.group != group ||
      scope_of(body.action, in_group) != group) {
    return Reason::bad_envelope;
  }
  if (body.nonce != last_nonce + 1) return Reason::bad_nonce;
  return venue.verify(key, body, transaction.signature) ? Reason::ok : Reason::bad_signature;
}

}  // namespace sunbook
