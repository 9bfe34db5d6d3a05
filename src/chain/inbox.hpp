#pragma once

#include <deque>
#include <functional>
#include "engine/state.hpp"
#include "protocol/chain_actions.hpp"

namespace sunbook::chain {

// Stands between a group's log and its engine. It keeps what final commits have directed until the log says
// where that happens, and lets through only the entries that a chain's sequencer has a right to.
class Inbox {
 public:
  using Apply = std::function<void(std::span<const Entry>)>;

  Inbox(const Venue& venue, GroupId group) : venue_(&venue), group_(group) {}

  // One that has no blocks and no directives is dropped.
  void add(Dispatch dispatch, bool has_blocks);
  // Any whole entries. Those of a window that `exclusions` covers take no part.
  void translate(ByteView entries, std::span<const Exclusion> exclusions, const Apply& apply);
  void settle(Time stamp, const Settle& settle, const Apply& apply);
  // At a boundary: all that is waiting.
  void drain(Time seal_time, const Apply& apply);
  // The packet of a forced item that its session has signed.
  [[nodiscard]] std::optional<Request> hinted(const Item& item) const;

  [[nodiscard]] const std::deque<Dispatch>& waiting() const { return waiting_; }
  [[nodiscard]] Height obeyed() const { return obeyed_; }
  [[nodiscard]] Time last_stamp() const { return last_stamp_; }

  void save(Bytes& out) const;
  void restore(Reader& reader, const EngineState& state);

 private:
  void obey(Time stamp, const Directive& directive, const Apply& apply);
  void note_key(SessionId session, const PublicKey& key);
  // Orders have priority by stamp, so no two packets may share one, whatever a Settle brings.
  Time stamp_packet(Time logged) { return last_stamp_ = std::max(logged, last_stamp_ + Duration{1}); }

  const Venue* venue_;
  GroupId group_;
  std::deque<Dispatch> waiting_;
  Height obeyed_;
  Time last_stamp_;
  std::vector<std::pair<SessionId, PublicKey>> keys_;  // by slot
};

}  // namespace sunbook::chain
