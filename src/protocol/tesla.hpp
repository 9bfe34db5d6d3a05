// The committee's tag on a packet. Its key changes each second, along a hash chain that is disclosed
// backwards.
#pragma once

#include "protocol/packet.hpp"

namespace sunbook::chain {

// Of an epoch's chains: one for each second that it should last, up to eight hours.
inline u32 chain_length(const Genesis& genesis) {
  return std::min(genesis.epoch_seconds, usual_epoch_seconds);
}
// From 1. An epoch that lasts longer stays in its last.
constexpr u32 interval_at(Duration elapsed, u32 length) {
  return static_cast<u32>(std::min<u64>(length, 1 + elapsed.value / seconds(1).value));
}
// The nearest to `near` whose low bits a packet names. It may be far out of range.
constexpr u32 named_interval(u8 low_bits, u32 near) {
  return near + static_cast<u32>(static_cast<std::int8_t>(low_bits - near));
}
constexpr bool is_accepted(u32 named, u32 interval, u32 length) {
  return named - 1 < length && named - interval + 1 <= 2;
}
// The newest key that no block can accept any more, once one of that interval is final. 0 is the anchor.
constexpr u32 disclosable(u32 final_interval) { return std::max(final_interval, 2U) - 2; }

// `shared` is the X25519 secret of the session's key and the committee's for that epoch and sequencer.
Hash chain_head(const Secret& shared, const PublicKey& session_key, Epoch epoch, Seat sequencer);
TagKey committee_tag_key(const Hash& link);

// A link of a session's chain, which shows all before it. It is true if it hashes to the anchor in `index`
// steps.
struct Disclosure {
  GroupId group;
  SessionId session;
  Epoch epoch;
  Seat sequencer;
  u32 index{};
  Hash link{};
};

// The sequencer's tag covers the committee's, or anyone on the way could have a session busted, and the whole
// interval, or a packet could be held back until its low bits came round. This is the packet with the
// interval in that tag's place.
using RequestBuffer = std::array<u8, request_size(max_messages)>;
ByteView covered_bytes(const Request& request, u32 interval, RequestBuffer& buffer);

// X25519 ignores five bits of a secret. They must be set one way, or members could derive different samples.
Secret canonical(Secret secret);
bool is_secret_of(const Secret& secret, const PublicKey& committee_key);

// Nothing if the disclosure does not reach the packet's key. It must be of the packet's chain.
std::optional<bool> has_good_tag(const Request& request, u32 interval, u32 length,
                                 const Disclosure& disclosure);

}  // namespace sunbook::chain
