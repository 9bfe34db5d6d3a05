#include "protocol/chain_actions.hpp"

namespace sunbook::chain {

Bytes encode_action(const Action& action) { return encode(action); }

std::optional<Action> decode_action(ByteView bytes) { return decode<Action>(bytes); }

std::optional<Request> forced_packet(const ItemBody& body) {
  if (kind_of(body) != ActionKind::force || body.signer.kind != SignerKind::forced) return std::nullopt;
  const auto request = decode<ByteView>(ByteView(body.action).subspan(1)).and_then(Request::parse);
  return request && request->header().session.value == body.signer.id ? request : std::nullopt;
}

u64 least_bond(const Parameters& parameters, const Limits& limits, const OpenSession& terms) {
  const u128 by_rate =
      u128{parameters.bond_per_rate} *
      (terms.messages_per_second == 0 ? limits.messages_per_second : terms.messages_per_second);
  return std::max(parameters.session_bond, static_cast<u64>(std::min<u128>(by_rate, ~u64{0})));
}

}  // namespace sunbook::chain
