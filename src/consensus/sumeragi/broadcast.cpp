#include "consensus/sumeragi/broadcast.hpp"

namespace sunbook::sumeragi {

namespace {

constexpr size_t slices_in_flight = 256;
constexpr u64 slots_of_blocks_kept = 16;
constexpr size_t most_payloads_kept = 4;

constexpr Duration serving_burst = millis(200);
// A voter that has asked is sent the next payloads' first slices unasked.
constexpr Duration needy_span = seconds(1);

}  // namespace

const Offer& Broadcast::open(const Hash& id, const ConsensusBlock& block) {
  add(id, {.block = block}, setup_.self);
  trim();
  Session& session = sessions_.at(id);
  session.leader = setup_.self;
  session.payload = host_.payload_of(session.offer.block);
  session.offer.manifest = manifest_of(session.payload, setup_.tuning.chunk_bytes);
  return session.offer;
}

void Broadcast::push(const Hash& id, Time now) {
  for (const NodeId voter : setup_.roster.voters) {
    if (now < needy_until_[voter.value])
      serve(voter, id, sessions_.at(id),
            std::vector(std::from_range, std::views::iota(0U, u32{slices_in_flight / 2})), now);
  }
}

void Broadcast::add(const Hash& id, const Offer& offer, NodeId from) {
  if (sessions_.contains(id)) return;
  sessions_.emplace(
      id, Session{.offer = offer, .leader = from, .source = from, .held = offer.block.ranges.empty()});
  if (!offer.block.ranges.empty()) ++counters_.rbc_sessions_opened;
}

void Broadcast::restore(const Hash& id, const Offer& offer) {
  add(id, offer, setup_.self);
  if (!std::exchange(sessions_.at(id).recovered, true) && !offer.block.ranges.empty())
    ++counters_.rbc_sessions_recovered;
}

const Offer* Broadcast::find(const Hash& id) const {
  const auto found = sessions_.find(id);
  return found == sessions_.end() ? nullptr : &found->second.offer;
}

Broadcast::Payload Broadcast::obtain(const Hash& id, const NodeSet& holders, Time now) {
  Session& session = sessions_.at(id);
  if (!session.held && host_.holds(session.offer.block)) hold(id, session);
  if (session.held) return Payload::held;
  for (const NodeId voter : holders.list()) session.holders.add(voter);
  session.wanted_since = std::min(session.wanted_since, now);
  if (!session.inflow && !session.lost) begin_inflow(id, session, now);
  if (session.inflow) pull(id, session, now);
  if (session.held) return Payload::held;
  return session.lost ? Payload::lost : Payload::coming;
}

void Broadcast::hold(const Hash& id, Session& session) {
  session.held = true;
  session.inflow.reset();
  ++counters_.rbc_ready_broadcasts;
  if (session.leader == setup_.self) return count_ready(id, session, setup_.self);
  host_.send(session.leader, enclose(Ready{id}));
}

void Broadcast::count_ready(const Hash& id, Session& session, NodeId voter) {
  session.holders.add(voter);
  if (session.delivered || !setup_.roster.suffices(session.holders)) return;
  session.delivered = true;
  ++counters_.rbc_deliver_broadcasts;
  const Bytes message = enclose(Deliver{.block = id, .holders = session.holders});
  for (const NodeId other : setup_.roster.voters) {
    if (other != setup_.self && !session.holders.has(other)) host_.send(other, message);
  }
}

// The stream gets a moment first, unless the leader knows that this voter goes without.
void Broadcast::begin_inflow(const Hash& id, Session& session, Time now) {
  const auto stash = stashes_.find({id, session.source});
  if (const Time start = session.wanted_since + setup_.timing.grace();
      stash == stashes_.end() && now < start) {
    due_ = std::min(due_, start);
    return;
  }
  ++counters_.da_gate_block;
  missing_ = true;
  if (!is_sound(session.offer.manifest, setup_.venue.genesis().group_count * max_range_size))
    return give_up(session);
  // A run of failed views must not pile them up.
  for (Session& other : sessions_ | std::views::values) other.inflow.reset();
  session.inflow.emplace(session.offer.manifest);
  session.heard = now;
  session.ask_again = now + setup_.timing.retry();
  if (stash != stashes_.end()) {
    for (const NodeId voter : stash->second.holders.list()) session.holders.add(voter);
    for (const auto& [index, bytes] : stash->second.slices) take(session, index, bytes, now);
    stashes_.erase(stash);
  }
  if (session.source == setup_.self) change_source(session);
}

void Broadcast::pull(const Hash& id, Session& session, Time now) {
  if (session.inflow->missing_chunks() == 0) {
    Bytes payload = std::move(*std::exchange(session.inflow, std::nullopt)).take();
    if (!host_.take_payload(session.offer.block, payload)) {
      ++counters_.rbc_mismatch;
      return give_up(session);
    }
    counters_.rbc_payload_bytes_delivered += payload.size();
    return hold(id, session);
  }
  // Its manifest may be false, so that no chunk will ever fit, or its chunks be junk that trickles in.
  if (now >=
      std::min(session.heard + setup_.timing.retry() * 6, session.wanted_since + setup_.timing.retry() * 64))
    return give_up(session);
  if (now >= session.ask_again) {
    change_source(session);
    session.ask_again = now + setup_.timing.retry();
  }
  if (auto slices = session.inflow->ask(slices_in_flight); !slices.empty() && session.source != setup_.self)
    host_.send(session.source, enclose(Want{.block = id, .slices = std::move(slices)}));
  due_ = std::min(due_, session.ask_again);
}

void Broadcast::take(Session& session, u32 index, ByteView bytes, Time now) {
  const Inflow::Arrival arrival = session.inflow->add(index, bytes);
  if (arrival == Inflow::Arrival::useless) return;
  if (arrival == Inflow::Arrival::false_chunk) {
    ++counters_.rbc_mismatch;
    return change_source(session);
  }
  session.ask_again = now + setup_.timing.retry();
  // Only a whole chunk is progress, since a liar could send slices for ever.
  if (arrival != Inflow::Arrival::chunk) return;
  ++counters_.rbc_chunks_received;
  session.heard = now;
  progress_ = true;
}

// The next that is known to hold it, or else simply the next.
void Broadcast::change_source(Session& session) {
  std::vector<NodeId> others = setup_.roster.voters;
  std::ranges::rotate(others, std::ranges::upper_bound(others, session.source));
  std::erase(others, setup_.self);
  std::ranges::stable_partition(
      others, [&](NodeId voter) { return session.holders.has(voter) || voter == session.leader; });
  if (!others.empty()) session.source = others.front();
  session.inflow->start_over();
}

void Broadcast::give_up(Session& session) {
  ++counters_.rbc_fallbacks;
  session.lost = true;
  session.inflow.reset();
}

void Broadcast::receive(NodeId from, const Ready& ready, Time /*now*/) {
  const auto found = sessions_.find(ready.block);
  if (found != sessions_.end() && found->second.leader == setup_.self)
    count_ready(ready.block, found->second, from);
}

void Broadcast::receive(NodeId from, const Deliver& deliver, Time now) {
  const auto found = sessions_.find(deliver.block);
  if (found == sessions_.end()) {
    if (Stash* stash = stash_for(from, deliver.block, now)) stash->holders = deliver.holders;
  } else if (found->second.leader == from) {
    found->second.holders = deliver.holders;
    found->second.delivered = true;
  }
}

void Broadcast::receive(NodeId from, const Want& want, Time now) {
  const auto found = sessions_.find(want.block);
  if (found == sessions_.end() || want.slices.size() > slices_in_flight) return;
  needy_until_[from.value] = now + needy_span;
  serve(from, want.block, found->second, want.slices, now);
}

void Broadcast::serve(NodeId to, const Hash& id, Session& session, std::span<const u32> slices, Time now) {
  Throttle& allowance = allowances_[to.value];
  if (!allowance.allows(now, serving_burst)) return;
  if (session.payload.empty()) {
    trim();
    session.payload = host_.payload_of(session.offer.block);
    allowance.charge(now, micros(10) + Duration{session.payload.size()});
  }
  for (const u32 index : slices) {
    const ByteView bytes = slice_of(session.payload, index);
    if (bytes.empty()) break;
    host_.send(to, enclose(Slice{.block = id, .index = index, .bytes = bytes}));
    allowance.charge(now, served_byte_cost * slice_size);
    counters_.rbc_payload_bytes_served += bytes.size();
  }
}

void Broadcast::receive(NodeId from, const Slice& slice, Time now) {
  const auto found = sessions_.find(slice.block);
  if (found != sessions_.end() && (found->second.inflow || found->second.held || found->second.lost)) {
    if (found->second.inflow && from == found->second.source)
      take(found->second, slice.index, slice.bytes, now);
    return;
  }
  Stash* stash = stash_for(from, slice.block, now);
  if (stash == nullptr) return;
  if (stash->slices.size() >= setup_.tuning.stash_slices ||
      stash->bytes + slice.bytes.size() > setup_.tuning.stash_bytes) {
    ++counters_.rbc_stash_drops_cap;
    return;
  }
  stash->slices.emplace_back(slice.index, Bytes(std::from_range, slice.bytes));
  stash->bytes += slice.bytes.size();
  ++counters_.rbc_stash_chunks;
}

// A sender has one at a time, so that a liar's can push out only its own. Null if there is no room.
Broadcast::Stash* Broadcast::stash_for(NodeId from, const Hash& id, Time now) {
  if (const auto found = stashes_.find({id, from}); found != stashes_.end()) return &found->second;
  std::erase_if(stashes_, [&](const auto& entry) { return entry.first.second == from; });
  counters_.rbc_stash_drops_ttl += std::erase_if(stashes_, [&](const auto& entry) {
    return now >= entry.second.since + millis(setup_.tuning.stash_ttl_ms);
  });
  if (stashes_.size() < setup_.tuning.stash_sessions) return &(stashes_[{id, from}] = {.since = now});
  ++counters_.rbc_stash_drops_cap;
  return nullptr;
}

// Makes room for one more payload. It can be made again while the host holds the data.
void Broadcast::trim() {
  std::vector<Session*> kept;
  for (Session& session : sessions_ | std::views::values) {
    if (!session.payload.empty()) kept.push_back(&session);
  }
  if (kept.size() < most_payloads_kept) return;
  std::ranges::min(kept, {}, [](const Session* one) { return one->offer.block.round; })->payload = Bytes();
  ++counters_.rbc_store_evictions;
}

void Broadcast::advance(u64 round) {
  std::erase_if(stashes_, [&](const auto& entry) { return sessions_.contains(entry.first.first); });
  std::erase_if(sessions_, [&](const auto& entry) {
    return slot_of(entry.second.offer.block.round) + slots_of_blocks_kept < slot_of(round);
  });
  for (Session& session : sessions_ | std::views::values) {
    const u64 slot = slot_of(session.offer.block.round);
    if (slot < slot_of(round)) session.inflow.reset();
    if (slot + 2 < slot_of(round)) session.payload = Bytes();
  }
}

void Broadcast::describe(Situation& situation) const {
  Gauges& gauges = situation.gauges;
  for (const auto& [id, session] : sessions_) {
    const auto& [block, manifest] = session.offer;
    if (block.ranges.empty()) continue;
    const u64 missing =
        session.inflow ? session.inflow->missing_chunks() : (session.held ? 0 : manifest.chunks.size());
    situation.sessions.push_back({.block = id,
                                  .height = block.height,
                                  .view = view_of(block.round),
                                  .bytes = manifest.size,
                                  .chunks = manifest.chunks.size(),
                                  .missing_chunks = missing,
                                  .ready = session.holders.list().size(),
                                  .held = session.held,
                                  .delivered = session.delivered,
                                  .recovered = session.recovered});
    ++gauges.rbc_store_sessions;
    gauges.rbc_store_bytes += session.inflow ? manifest.size : session.payload.size();
    if (!session.inflow) continue;
    ++gauges.rbc_backlog_sessions_pending;
    gauges.rbc_backlog_chunks += missing;
  }
  std::ranges::sort(situation.sessions, {},
                    [](const SessionReport& one) { return std::pair(one.height, one.view); });
  gauges.rbc_stash_sessions = stashes_.size();
  for (const Stash& stash : stashes_ | std::views::values) gauges.rbc_stash_bytes += stash.bytes;
}

}  // namespace sunbook::sumeragi
