#pragma once

#include "book/pool.hpp"
#include "engine/events.hpp"
#include "engine/state.hpp"

namespace sunbook {

// The records that each session has not yet said it has seen. When the table is full, the sessions with the
// longest backlogs lose their oldest records, so a client that keeps up loses none to one that does not.
class History {
 public:
  // The records from `first` up to, but without, `next`.
  struct Span {
    SessionId session;
    RecordSeq first;
    RecordSeq next;
    bool operator==(const Span&) const = default;
  };

  History(u32 sessions, Capacity records);

  // Takes the first of an engine's events, with any that follow it for the same session, and returns their
  // count.
  size_t add(std::span<const Event> events);

  // Empty, and starting at 1, for a session that has no records.
  [[nodiscard]] Span span(SessionId session) const {
    const Span& kept = streams_[session.value & (streams_.size() - 1)].span;
    return kept.session == session ? kept : Span{.session = session, .first = {1}, .next = {1}};
  }

  // The records must lie within the span.
  void copy(SessionId session, RecordSeq first, size_t count, u8* out) const;

  // Of all that `save` would write. It reads only the records of sessions that have changed.
  Hash digest();

  void save(Bytes& out) const;
  // Into a new history, for the state that it was saved with.
  Result<> restore(Reader& reader, const EngineState& state);

  [[nodiscard]] u64 evicted() const { return evicted_; }

 private:
  struct Chunk {
    static constexpr u64 size = 64;
    std::array<Record, size> records;  // a record's place is its number modulo the size
    Handle previous;
    Handle chain;
  };

  // Its chunks hold the numbers from `first` to `next`, both included.
  struct Stream {
    Span span;
    Handle head;
    Handle tail;
  };

  Stream& stream_of(SessionId session) { return streams_[session.value & (streams_.size() - 1)]; }

  Stream& start(SessionId session, RecordSeq first);
  void extend(Stream& stream);
  void forget(Stream& stream, RecordSeq before);
  Handle new_chunk();
  void save_records(const Span& kept, Bytes& out) const;

  Slab<Stream> streams_;
  u32 capacity_;
  Pool<Chunk> chunks_;
  u32 in_use_ = 0;
  u32 slots_used_ = 0;
  u32 victim_ = 0;
  u64 evicted_ = 0;
  std::vector<std::pair<Span, Hash>> digests_;  // by slot
};

}  // namespace sunbook
