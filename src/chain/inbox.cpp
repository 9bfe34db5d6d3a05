#include "chain/inbox.hpp"

#include <boost/container/static_vector.hpp>

namespace sunbook::chain {

void Inbox::add(Dispatch dispatch, bool has_blocks) {
  if (has_blocks || !dispatch.directives.empty()) waiting_.push_back(std::move(dispatch));
}

void Inbox::translate(ByteView entries, std::span<const Exclusion> exclusions, const Apply& apply) {
  boost::container::static_vector<Entry, 32> batch;
  const auto flush = [&] {
    if (!batch.empty()) apply({batch.data(), batch.size()});
    batch.clear();
  };
  for (ByteView rest = entries; auto entry = take_entry(rest);) {
    if (batch.size() == batch.capacity()) flush();
    if (entry->kind != EntryKind::control) {
      const auto request = entry->kind <= EntryKind::halted ? Request::parse(entry->payload) : std::nullopt;
      if (!request || (entry->kind != EntryKind::packet &&
                       excluded_from(exclusions, group_, request->header().session) <= entry->stamp))
        continue;
      entry->stamp = stamp_packet(entry->stamp);
      batch.push_back(*entry);
      continue;
    }
    const auto control = decode<Control>(entry->payload);
    if (!control || std::holds_alternative<Transaction>(*control) ||
        std::holds_alternative<AdmitAccount>(*control))
      continue;
    flush();
    if (const auto* mark = std::get_if<Settle>(&*control)) {
      settle(entry->stamp, *mark, apply);
    } else if (const auto* item = std::get_if<Item>(&*control)) {
      const Time stamp = stamp_packet(entry->stamp);
      if (const auto request = hinted(*item))
        apply(std::array{Entry{.stamp = stamp, .kind = EntryKind::packet, .payload = request->bytes()}});
    } else {
      entry->stamp = std::max(entry->stamp, last_stamp_);
      batch.push_back(*entry);
    }
  }
  flush();
}

// A block's height alone is enough, so that no sequencer can say that it is final and leave its commit
// undone.
void Inbox::settle(Time stamp, const Settle& settle, const Apply& apply) {
  std::optional<Time> verified;
  for (; !waiting_.empty() &&
         (waiting_.front().height <= settle.height || waiting_.front().after < settle.block);
       waiting_.pop_front()) {
    for (const Directive& directive : waiting_.front().directives) obey(stamp, directive, apply);
    obeyed_ = waiting_.front().height;
    verified = waiting_.front().time;
  }
  if (verified) obey(stamp, Release{*verified}, apply);
}

// The forced packets among them are signed, and so need no verdict.
void Inbox::drain(Time seal_time, const Apply& apply) {
  settle(seal_time, {.height = {~u64{0}}}, apply);
  obey(seal_time, Release{std::max(seal_time, last_stamp_)}, apply);
}

void Inbox::obey(Time stamp, const Directive& directive, const Apply& apply) {
  if (const auto* forced = std::get_if<ForcedPacket>(&directive))
    return apply(std::array{
        Entry{.stamp = stamp_packet(stamp), .kind = EntryKind::packet, .payload = forced->packet}});
  if (const auto* install = std::get_if<Install>(&directive))
    note_key(install->session, install->signing_key);
  const Bytes payload = encode(directive);
  apply(std::array{
      Entry{.stamp = std::max(stamp, last_stamp_), .kind = EntryKind::directive, .payload = payload}});
}

void Inbox::note_key(SessionId session, const PublicKey& key) {
  const u32 slot = session.value & (venue_->limits().sessions - 1);
  keys_.resize(std::max<size_t>(keys_.size(), slot + 1));
  keys_[slot] = {session, key};
}

std::optional<Request> Inbox::hinted(const Item& item) const {
  const Signer& signer = item.body.signer;
  const u32 slot = signer.id & (venue_->limits().sessions - 1);
  const auto request = forced_packet(item.body);
  const bool known = request && signer.group == group_ && slot < keys_.size() &&
                     keys_[slot].first.value == signer.id && signer.id != 0;
  return known && is_signed(*venue_, item, keys_[slot].second) ? request : std::nullopt;
}

void Inbox::save(Bytes& out) const {
  append(out, std::vector(std::from_range, waiting_));
  append(out, obeyed_);
  append(out, last_stamp_);
}

// A session without a pledge is closed, and its packets do nothing whether or not they get through.
void Inbox::restore(Reader& reader, const EngineState& state) {
  waiting_.assign_range(reader.read<std::vector<Dispatch>>());
  obeyed_ = reader.read<Height>();
  last_stamp_ = reader.read<Time>();
  for (u32 slot = 0; slot < state.session_slots_used; ++slot) {
    if (const PledgeRow& pledge = state.escrow->pledges[slot]; pledge.session != SessionId{})
      note_key(pledge.session, pledge.signing_key);
  }
}

}  // namespace sunbook::chain
