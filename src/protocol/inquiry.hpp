// The datagrams between a chain's clients and its voters. Each is followed by a tag.
#pragma once

#include "protocol/chain_actions.hpp"

namespace sunbook::chain {

// It also asks the voter to attest the session's later records as they become final, for this long.
inline constexpr Duration subscription = seconds(3);

struct Inquiry {
  SessionId session;
  GroupId group;
  u64 number{};     // above that of the session's last inquiry
  RecordSeq first;  // 0 for none before the next
  u8 wants_records{};
  u8 wants_keys{};
  std::optional<Disclosure> disclosure;
  std::optional<Item> item;  // of the session's own, to be passed on
};

// An epoch's committee keys, by sequencer.
struct EpochKeys {
  Epoch epoch;
  u8 anchored{};  // the session has given its anchors for them
  std::array<PublicKey, seats> of{};

  bool operator==(const EpochKeys&) const = default;
};

inline constexpr size_t most_attested_records = 32;

// From one voter's final state.
struct Attestation {
  SessionId session;
  NodeId voter;
  u64 number{};  // of the last inquiry
  Epoch epoch;
  Failover term;
  Time time;       // the log's
  u32 interval{};  // of the group's last block
  u8 closed{};
  PacketSeq packet;  // the first that is not final, once the records before `next` are; 0 if it cannot say
  RecordSeq oldest;  // that is kept
  // The final records from `first` up to, but without, `next`.
  RecordSeq first;
  RecordSeq next;
  Tag digest{};
  std::vector<Record> records;  // the first few of them, if they were wanted
  std::vector<EpochKeys> keys;  // of this epoch and the next few, likewise
};

// `shared` is the X25519 secret of the session's key and the voter's.
inline SessionKeys derive_voter_keys(const Secret& shared, const PublicKey& session_key, NodeId voter) {
  return derive_session_keys(shared, session_key, Epoch{}, voter);
}
// A digest of records has a key of its own, so that none can pass for a datagram's tag.
inline TagKey digest_key(const SessionKeys& keys) {
  return load<TagKey>(derive("sunbook v1 record digest", {keys.response}).data());
}

// Nothing unless the datagram is one value and its tag.
template <class T>
std::optional<T> open_tagged(ByteView datagram, const TagKey& key) {
  if (datagram.size() < sizeof(Tag)) return std::nullopt;
  const ByteView body = datagram.first(datagram.size() - sizeof(Tag));
  return siphash(key, body) == load<Tag>(body.data() + body.size()) ? decode<T>(body) : std::nullopt;
}

}  // namespace sunbook::chain
