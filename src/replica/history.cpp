#include "replica/history.hpp"

namespace sunbook {

// Each session can have two chunks that are nearly empty, at its ends.
History::History(u32 sessions, Capacity records)
    : streams_(sessions),
      capacity_(static_cast<u32>(records.most / Chunk::size) + 2 * sessions),
      chunks_({.most = capacity_, .expected = static_cast<u32>(records.expected / Chunk::size)}) {}

size_t History::add(std::span<const Event> events) {
  const auto [session, record] = events.front();
  if (record.kind == RecordKind::uncross) return 1;
  Stream& stream = stream_of(session);
  if (stream.span.session != session) start(session, {1});
  if (record.kind == RecordKind::seen) {
    forget(stream, std::min(RecordSeq{record.number()}, stream.span.next - 1) + 1);
    return 1;
  }

  const u64 place = stream.span.next.value % Chunk::size;
  const size_t most = std::min(events.size(), Chunk::size - place);
  Record* out = &chunks_[stream.tail].records[place];
  size_t count = 0;
  do {
    out[count] = events[count].record;
    ++count;
  } while (count < most && events[count].session == session && events[count].record.kind != RecordKind::seen);
  __builtin_prefetch(out + count + 4, 1);
  stream.span.next = stream.span.next + count;
  if (place + count == Chunk::size) extend(stream);
  return count;
}

History::Stream& History::start(SessionId session, RecordSeq first) {
  Stream& stream = stream_of(session);
  slots_used_ = std::max(slots_used_, static_cast<u32>(&stream - streams_.data()) + 1);
  forget(stream, stream.span.next);
  if (stream.head == 0) stream.head = stream.tail = new_chunk();
  stream.span = {.session = session, .first = first, .next = first};
  return stream;
}

void History::extend(Stream& stream) {
  const Handle added = new_chunk();
  chunks_[added].previous = stream.tail;
  chunks_[stream.tail].chain = added;
  stream.tail = added;
}

void History::forget(Stream& stream, RecordSeq before) {
  for (u64 chunk = stream.span.first.value / Chunk::size; chunk < before.value / Chunk::size; ++chunk) {
    chunks_.release(std::exchange(stream.head, chunks_[stream.head].chain));
    --in_use_;
  }
  stream.span.first = std::max(stream.span.first, before);
}

Handle History::new_chunk() {
  while (in_use_ == capacity_) {
    // Some session has at least the average, which is two chunks or more.
    Stream& stream = streams_[victim_];
    const u64 first_chunk = stream.span.first.value / Chunk::size;
    const u64 held = stream.span.next.value / Chunk::size - first_chunk + 1;
    if (stream.head != stream.tail && held >= capacity_ / slots_used_) {
      const RecordSeq keep{(first_chunk + 1) * Chunk::size};
      evicted_ += keep - stream.span.first;
      forget(stream, keep);
    } else {
      victim_ = (victim_ + 1) % slots_used_;
    }
  }
  ++in_use_;
  return chunks_.acquire();
}

void History::copy(SessionId session, RecordSeq first, size_t count, u8* out) const {
  const Stream& stream = streams_[session.value & (streams_.size() - 1)];
  u64 from_head = first.value / Chunk::size - stream.span.first.value / Chunk::size;
  u64 from_tail = stream.span.next.value / Chunk::size - first.value / Chunk::size;
  Handle chunk = stream.tail;
  if (from_tail <= from_head) {
    for (; from_tail > 0; --from_tail) chunk = chunks_[chunk].previous;
  } else {
    for (chunk = stream.head; from_head > 0; --from_head) chunk = chunks_[chunk].chain;
  }
  for (u64 place = first.value % Chunk::size; count > 0; place = 0, chunk = chunks_[chunk].chain) {
    const size_t taken = std::min(count, Chunk::size - place);
    std::memcpy(out, &chunks_[chunk].records[place], taken * sizeof(Record));
    out += taken * sizeof(Record);
    count -= taken;
  }
}

void History::save_records(const Span& kept, Bytes& out) const {
  append(out, std::optional(kept));
  const size_t start = out.size();
  out.resize(start + (kept.next - kept.first) * sizeof(Record));
  copy(kept.session, kept.first, kept.next - kept.first, out.data() + start);
}

Hash History::digest() {
  digests_.resize(slots_used_);
  Bytes all = encode(victim_);
  for (u32 slot = 0; slot < slots_used_; ++slot) {
    if (const Span& kept = streams_[slot].span; kept != digests_[slot].first) {
      Bytes records;
      save_records(kept, records);
      digests_[slot] = {kept, hash({records})};
    }
    append(all, digests_[slot].second);
  }
  return hash({all});
}

void History::save(Bytes& out) const {
  for (u32 slot = 0; slot < slots_used_; ++slot) {
    if (streams_[slot].span.session != SessionId{}) save_records(streams_[slot].span, out);
  }
  append(out, std::optional<Span>());
  append(out, victim_);  // or a restored history would evict other records than this one
}

Result<> History::restore(Reader& reader, const EngineState& state) {
  while (const auto kept = reader.read<std::optional<Span>>()) {
    const SessionRow& session = state.session(kept->session);
    if (kept->session == SessionId{} || session.id != kept->session || session.next_record != kept->next ||
        kept->first > kept->next || kept->first == RecordSeq{}) {
      return refuse("a session's records do not match its state");
    }
    const Stream& stream = start(kept->session, kept->first);
    while (stream.span.next < kept->next && reader.ok()) {
      const Event event{.session = kept->session, .record = reader.read<Record>()};
      if (event.record.kind > RecordKind::closed) return refuse("a record is of no known kind");
      add({&event, 1});
    }
  }
  victim_ = reader.read<u32>();
  if (!reader.ok() || victim_ >= std::max(slots_used_, 1U)) return refuse("the records are cut short");
  return {};
}

}  // namespace sunbook
