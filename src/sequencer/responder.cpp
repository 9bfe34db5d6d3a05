#include "sequencer/responder.hpp"

namespace sunbook {
namespace {

constexpr size_t records_per_poll = 32 * max_records;
constexpr size_t events_per_flush = 16'384;
constexpr size_t keys_at_a_time = 16;
constexpr size_t spare_marks = 65'536;

ResponseHeader notice_header(ByteView notice, Duration left) {
  return {.kind = ResponseKind::notice,
          .count = static_cast<u8>(notice.size() / sizeof(Record)),
          .record = {left.value}};
}

}  // namespace

Responder::Voice::Voice(Responder& whole, size_t number, DatagramSink& clients)
    : responder(whole), lane(number), outbox(clients) {
  unsent.reserve(whole.links_.size());
  unmarked.reserve(whole.links_.size());
}

Responder::Responder(const Membership& membership, const EngineState& state, bool prefault,
                     std::span<DatagramSink* const> clients)
    : membership_(membership),
      state_(state),
      history_(membership.venue.limits(), static_cast<u32>(clients.size()), prefault),
      links_(membership.venue.limits().sessions),
      lanes_(links_.size()),
      marks_(links_.size() + spare_marks) {
  for (DatagramSink* sink : clients) voices_.push_back(std::make_unique<Voice>(*this, voices_.size(), *sink));
}

void Responder::adopt(const History& history) {
  Bytes saved;
  history.save(saved);
  Reader reader(saved);
  invariant(history_.restore(reader, state_).has_value());
  for (u32 slot = 0; slot < state_.session_slots_used; ++slot) {
    links_[slot].session = state_.sessions[slot].id;
    links_[slot].lane = lanes_[slot] = state_.lanes.lane_of(state_.sessions[slot].account);
    unkeyed_.push_back(slot);
  }
}

bool Responder::prepare_keys() {
  for (size_t left = keys_at_a_time; left > 0 && !unkeyed_.empty(); --left, unkeyed_.pop_back()) {
    const SessionRow& row = state_.sessions[unkeyed_.back()];
    if (row.open != 0) find(row.id);
  }
  return !unkeyed_.empty();
}

void Responder::begin(Epoch epoch, Tenure tenure) {
  flush_outboxes();  // it may point at keys that are about to change
  const bool same_keys = std::exchange(epoch_, epoch) == epoch;
  tenure_ = tenure;
  for (const auto& voice : voices_) voice->unmarked.clear();
  marks_.clear();
  for (u32 slot = 0; slot < state_.session_slots_used; ++slot) {
    const SessionRow& row = state_.sessions[slot];
    SessionLink& link = links_[slot];
    link.has_keys = link.has_keys && same_keys;
    link.unmarked = false;
    link.noticed = 0;
    link.suspended = false;
    link.port = 0;
    link.admitted = {};
    link.sent = link.final_record = row.next_record;
    link.final_packet = row.next_packet;
    link.answers = {};
  }
}

void Responder::speak() {
  silent_ = false;
  for (u32 slot = 0; slot < state_.session_slots_used; ++slot) {
    SessionLink& link = links_[slot];
    const Address caller = std::exchange(link.caller, {});
    if (caller.known() && !link.address.known())
      notify(*find(link.session), ResponseKind::stale_poll, caller);
  }
  flush_outboxes();
}

void Responder::end() {
  flush();
  tenure_ = {};
  silent_ = true;
  for (u32 slot = 0; slot < state_.session_slots_used; ++slot) links_[slot].address = {};
}

void Responder::bind(SessionId session, const Address& address) {
  if (SessionLink* link = find(session)) {
    link->address = address;
    list_unmarked(*link);
  }
}

SessionKeys Responder::keys_for(SessionLink& link, Epoch epoch) const {
  // The engine opens no session whose key would fail the exchange.
  const PublicKey& key = state_.session(link.session).key;
  if (!std::exchange(link.has_shared, true))
    link.shared = shared_secret(membership_.keys.exchange, key).value();
  return derive_session_keys(link.shared, key, epoch, membership_.self);
}

void Responder::derive_keys(SessionLink& link) const {
  link.keys = keys_for(link, epoch_);
  link.has_keys = true;
}

SessionLink* Responder::find_sender(const Request& request, u64& unknown, u64& bad_tag) {
  const RequestHeader header = request.header();
  SessionLink& link = links_[state_.slot_of(header.session)];
  if (link.session != header.session || header.session == SessionId{}) {
    ++unknown;
    return nullptr;
  }
  const bool same = link.other_epoch == header.epoch;
  const SessionKeys keys = same ? link.other_keys : keys_for(link, {header.epoch});
  chain::RequestBuffer buffer;
  if (siphash(keys.request, tagged_part(request, state_.escrow != nullptr, header.interval, buffer)) !=
      request.tag()) {
    ++bad_tag;
    return nullptr;
  }
  if (!same && link.other_epoch) voices_[link.lane]->outbox.flush();
  link.other_epoch = header.epoch;
  link.other_keys = keys;
  return &link;
}

u8* Responder::answer(const SessionLink& link, const Address& to, ResponseHeader header) {
  header.session = link.session;
  header.epoch = link.other_epoch.value();
  return encode_at(voices_[link.lane]->outbox.add(to, link.other_keys.response,
                                                  sizeof header + header.count * sizeof(Record)),
                   header);
}

void Responder::tell(const SessionLink& link, ByteView notice, Duration left) {
  std::ranges::copy(notice, start(link, link.address, notice_header(notice, left)));
}

void Responder::redirect(const SessionLink& link, const Address& to, ByteView notice, Duration left) {
  std::ranges::copy(notice, answer(link, to, notice_header(notice, left)));
}

void Responder::store(std::span<const Event> events) {
  while (!events.empty()) {
    const SessionId session = events.front().session;
    const SessionLink& link = links_[state_.slot_of(session)];
    if (!link.unsent || link.session != session) list_unsent(session);
    events = events.subspan(history_.add(events, link.lane));
  }
}

void Responder::consume(std::span<const Event> events, bool more) {
  store(events);
  // A long entry, such as an uncross, sends its first records at once, and the rest in well-filled datagrams.
  if (more && streamed_ % events_per_flush == 0) flush();
  streamed_ = more ? streamed_ + events.size() : 0;
}

void Responder::list_unsent(SessionId session) {
  if (session == SessionId{}) return;
  SessionLink& link = links_[state_.slot_of(session)];
  if (link.session != session) replace_link(link, session);
  if (!std::exchange(link.unsent, true)) voices_[link.lane]->unsent.push_back(state_.slot_of(session));
  list_unmarked(link);
}

// Sessions open between rounds, so no lane is running.
void Responder::replace_link(SessionLink& link, SessionId session) {
  const u32 slot = state_.slot_of(session);
  Voice& old = *voices_[link.lane];
  old.outbox.flush();  // it may point at the old session's key
  if (link.unsent) std::erase(old.unsent, slot);
  if (link.unmarked) std::erase(old.unmarked, slot);
  lanes_[slot] = state_.lanes.lane_of(state_.session(session).account);
  link = {.session = session, .lane = lanes_[slot], .sent = {1}, .final_record = {1}, .final_packet = {1}};
  if (tenure_ == Tenure{}) unkeyed_.push_back(slot);
}

void Responder::flush_lane(size_t lane) {
  Voice& voice = *voices_[lane];
  if (!silent_ || tenure_ == Tenure{}) {
    for (const u32 slot : voice.unsent) {
      SessionLink& link = links_[slot];
      const History::Span kept = history_.span(link.session);
      if (link.address.known()) send_records(link, std::max(link.sent, kept.first), kept.next);
      link.sent = kept.next;
      link.unsent = false;
    }
    voice.unsent.clear();
  }
  voice.outbox.flush();
}

void Responder::flush() {
  for (size_t lane = 0; lane < voices_.size(); ++lane) flush_lane(lane);
  history_.trim();
}

void Responder::flush_outboxes() {
  for (const auto& voice : voices_) voice->outbox.flush();
}

u8* Responder::start(const SessionLink& link, const Address& to, ResponseHeader header) {
  header.session = link.session;
  header.epoch = static_cast<u16>(epoch_.value);
  header.tenure = tenure_;
  header.poll = static_cast<u32>(link.last_poll);
  if (header.kind != ResponseKind::final_mark) header.packet = state_.session(link.session).next_packet;
  return encode_at(voices_[link.lane]->outbox.add(
                       to, link.keys.response, sizeof header + header.count * sizeof(Record), 0, link.port),
                   header);
}

void Responder::send_records(const SessionLink& link, RecordSeq first, RecordSeq end) {
  for (; first < end; first = first + max_records) {
    const auto count = static_cast<u8>(std::min(end - first, max_records));
    u8* out = start(link, link.address, {.kind = ResponseKind::records, .count = count, .record = first});
    history_.copy(link.session, first, count, out);
  }
}

void Responder::send_mark(const SessionLink& link) {
  start(link, link.address,
        {.kind = ResponseKind::final_mark, .record = link.final_record, .packet = link.final_packet});
}

void Responder::notify(const SessionLink& link, ResponseKind kind, const Address& to) {
  start(link, to,
        {.kind = kind,
         .record = {kind == ResponseKind::stale_poll ? link.last_poll
                                                     : (kind == ResponseKind::lane ? link.lane : 0U)}});
}

void Responder::tell_time(const SessionLink& link, ResponseKind kind, const Address& to, Duration elapsed) {
  start(link, to, {.kind = kind, .record = {elapsed.value}});
}

// Anyone can replay a packet from any address, so records go only to the session's own.
void Responder::answer_duplicate(const SessionLink& link, PacketSeq number, const Address& from) {
  const History::Span kept = history_.span(link.session);
  const u64 age = state_.session(link.session).next_packet - number;
  const RecordSeq first =
      std::max(kept.first,
               age <= link.answers.size() ? link.answers[number.value % link.answers.size()] : RecordSeq{});
  if (!link.address.known() || first >= kept.next) {
    notify(link, ResponseKind::wrong_number, from);
  } else {
    send_records(link, first, std::min(kept.next, first + max_records));
  }
}

void Responder::answer_poll(const SessionLink& link, RecordSeq first) {
  const History::Span kept = history_.span(link.session);
  if (first != RecordSeq{} && first < kept.next) {
    if (first < kept.first)
      start(link, link.address, {.kind = ResponseKind::history_gone, .record = kept.first});
    first = std::max(first, kept.first);
    send_records(link, first, std::min(kept.next, first + records_per_poll));
  }
  send_mark(link);
  start(link, link.address, {.kind = ResponseKind::status, .record = kept.next});
}

// A session that finds no room waits for a later block, which makes its mark late but never early.
void Responder::block_closed(BlockHeight height) {
  for (const auto& voice : voices_) {
    for (auto& slots = voice->unmarked; !slots.empty() && !marks_.full(); slots.pop_back()) {
      const SessionRow& row = state_.sessions[slots.back()];
      links_[slots.back()].unmarked = false;
      marks_.push_back(
          {.block = height, .session = row.id, .record = row.next_record, .packet = row.next_packet});
    }
  }
}

void Responder::finalize(BlockHeight height) {
  const auto end = std::ranges::upper_bound(marks_, height, {}, &Mark::block);
  // Newest first, so that a session in several of these blocks gets one mark.
  for (auto mark = std::make_reverse_iterator(end); mark != marks_.rend(); ++mark) {
    SessionLink& link = links_[state_.slot_of(mark->session)];
    if (link.session != mark->session ||
        (mark->record <= link.final_record && mark->packet <= link.final_packet))
      continue;
    link.final_record = mark->record;
    link.final_packet = mark->packet;
    if (link.address.known()) send_mark(link);
  }
  marks_.erase_begin(static_cast<size_t>(end - marks_.begin()));
  flush_outboxes();
}

}  // namespace sunbook
