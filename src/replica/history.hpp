#pragma once

#include <mutex>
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

  // With `prefault` its memory is touched at once.
  explicit History(const Limits& limits, u32 lanes = 1, bool prefault = false);

  // Takes the first of an engine's events, with any that follow it for the same session, and returns their
  // count. Lanes may call this side by side, each for its own sessions.
  size_t add(std::span<const Event> events, size_t lane = 0);
  // Evicts until the records fit. Call at least once for each block or round. Replicas call it at the ends of
  // blocks alone, so that the order in which lanes add changes nothing.
  void trim();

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
  struct alignas(64) Stream {
    Span span;
    Handle head;
    Handle tail;
  };

  // A lane's spare chunks, so that it seldom needs the lock.
  struct alignas(apart) Stock {
    static constexpr size_t run = 32;
    boost::container::static_vector<Handle, 2 * run> spare;
    u32 taken = 0;  // less those given back; it wraps round
  };

  Stream& stream_of(SessionId session) { return streams_[session.value & (streams_.size() - 1)]; }

  Stream& start(SessionId session, RecordSeq first, Stock& stock);
  void extend(Stream& stream, Stock& stock);
  void forget(Stream& stream, RecordSeq before, Stock& stock);
  Handle new_chunk(Stock& stock);
  [[nodiscard]] u32 in_use() const;
  void save_records(const Span& kept, Bytes& out) const;

  Slab<Stream> streams_;
  u32 capacity_;
  Pool<Chunk> chunks_;
  std::vector<Stock> stocks_;
  std::mutex mutex_;  // for the pool, and for the slots used
  u32 slots_used_ = 0;
  u32 victim_ = 0;
  u64 evicted_ = 0;
  std::vector<std::pair<Span, Hash>> digests_;  // by slot
};

}  // namespace sunbook
