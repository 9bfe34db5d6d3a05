#include "chain/screen.hpp"

namespace sunbook::chain {

namespace {

constexpr u64 node_rate = 200;
constexpr u64 byte_rate = 128U << 10U;
constexpr Duration burst = seconds(10);

bool may_sign(SignerKind signer, ActionKind kind) {
  using enum ActionKind;
  switch (signer) {
    case SignerKind::account:
      return kind <= set_exit || kind == post_bond || kind == certify_node || kind == accuse ||
             kind == govern;
    case SignerKind::session: return kind >= close && kind <= move;
    case SignerKind::forced: return kind == force;
    case SignerKind::node: return kind >= hold_keys && kind <= accuse;
    case SignerKind::bridge: return kind == attest || kind == countersign;
  }
  return false;
}

}  // namespace

u64 fee_for(const Parameters& parameters, ActionKind kind) {
  if (kind == ActionKind::open) return parameters.session_fee;
  return kind == ActionKind::force ? parameters.forced_fee : parameters.item_fee;
}

Reason check_standing(const Parameters& parameters, const Credentials& credentials, const ItemBody& body) {
  const auto credential = credentials(body.signer);
  if (!credential)
    return body.signer.kind == SignerKind::account ? Reason::unknown_account : Reason::unknown_session;
  if (body.nonce <= credential->usage.nonce) return Reason::bad_nonce;
  if (credential->lacks_exit &&
      (kind_of(body) != ActionKind::set_exit || body.action == encode_action(SetExit{})))
    return Reason::no_exit;
  if (credential->payer == AccountId{}) return Reason::ok;
  const u64 fee = fee_for(parameters, kind_of(body));
  if (body.max_fee < fee) return Reason::fee_too_low;
  return credentials(Signer::of(credential->payer)).value_or(Credential{}).funds < Amount{fee}
             ? Reason::insufficient_funds
             : Reason::ok;
}

Reason check_item(const Venue& venue, const Parameters& parameters, const Credentials& credentials,
                  const Item& item) {
  const ItemBody& body = item.body;
  const ActionKind kind = kind_of(body);
  if (encoded_size(item) > max_item_size) return Reason::item_too_large;
  if (body.version != 1 || item.scheme > Scheme::eip712 || kind > ActionKind::govern)
    return Reason::bad_envelope;
  if (!may_sign(body.signer.kind, kind)) return Reason::not_allowed;
  if (const Reason reason = check_standing(parameters, credentials, body); reason != Reason::ok)
    return reason;
  if (kind == ActionKind::force ? !forced_packet(body) : !decode_action(body.action))
    return Reason::bad_envelope;
  return is_signed(venue, item, credentials(body.signer)->key) ? Reason::ok : Reason::bad_signature;
}

Reason take_turn(const Parameters& parameters, Usage& usage, const ItemBody& body, Time time) {
  const SignerKind kind = body.signer.kind;
  if (kind == SignerKind::account ? body.nonce != usage.nonce + 1 : body.nonce <= usage.nonce)
    return Reason::bad_nonce;
  const u64 rate = !body.signer.gets_receipts()
                       ? node_rate
                       : (kind == SignerKind::forced ? parameters.forced_rate : parameters.item_rate);
  const Duration cost = std::max(seconds(1) / rate, seconds(body.action.size()) / byte_rate);
  if (!usage.rate.admit(time, cost, kind == SignerKind::forced ? seconds(1) : burst))
    return Reason::rate_limited;
  usage.nonce = body.nonce;
  return Reason::ok;
}

}  // namespace sunbook::chain
