// The data tier. Clients send a data node a copy of each packet, and it passes the copies to the crew, so the
// sequencer's frames need only refer to them.
#pragma once

#include "protocol/entry.hpp"
#include "protocol/packet.hpp"

namespace sunbook {

// A packet's place in its session. The low half of its number tells it from all that are recent.
struct CopyId {
  SessionId session;
  u32 number{};
  bool operator==(const CopyId&) const = default;

  static CopyId of(const Request& request) {
    return {.session = request.header().session, .number = static_cast<u32>(request.header().number.value)};
  }
};

// Stands for a packet's entry. A copy has the data node's tag, in place of this one.
struct Reference {
  Time stamp;
  EntryKind kind{};
  CopyId copy;
  Tag tag{};
  Tag digest{};  // of the packet, under the frame's key
};

using ThinEntry = std::variant<Entry, Reference>;

// A copy's tag is not bound to an epoch, so that a data node need not know when one begins.
inline TagKey derive_copy_key(const Secret& shared, const PublicKey& session_key, NodeId data_node) {
  return derive_session_keys(shared, session_key, Epoch{}, data_node).request;
}

}  // namespace sunbook
