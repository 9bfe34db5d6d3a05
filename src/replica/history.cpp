#include "replica/history.hpp"
#include "protocol/block.hpp"
#include "protocol/packet.hpp"

namespace sunbook {

namespace {

// Between two trims each order can fill as a maker, with the taker's fill to match, and each message can have
// a few records of its own. A chain's bust can tell both sides of twice as many fills.
u64 most_records_between_trims(const Limits& limits) {
  constexpr u64 messages =
      std::max<u64>(max_block_size / sizeof(Message), u64{max_lanes} * most_lane_packets * max_messages);
  return 5 * u64{limits.orders} + 2 * u64{limits.sessions} + 8 * messages;
}

}  // namespace

// Each session can have two chunks that are nearly empty, at its ends.
History::History(const Limits& limits, u32 lanes, bool prefault)
    : streams_(limits.sessions),
      capacity_(static_cast<u32>(limits.history_records / Chunk::size) + 2 * limits.sessions),
      chunks_({.most = static_cast<u32>(capacity_ + most_records_between_trims(limits) / Chunk::size +
                                        2 * (limits.sessions + lanes * Stock::run)),
               .expected = prefault ? static_cast<u32>(limits.history_records / Chunk::size) : 0}),
      stocks_(lanes) {}

size_t History::add(std::span<const Event> events, size_t lane) {
  Stock& stock = stocks_[lane];
  const auto [session, record] = events.front();
  if (record.kind == RecordKind::uncross) return 1;
  Stream& stream = stream_of(session);
  if (stream.span.session != session) start(session, {1}, stock);
  if (record.kind == RecordKind::seen) {
    forget(stream, std::min(RecordSeq{record.number()}, stream.span.next - 1) + 1, stock);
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
  if (place + count == Chunk::size) extend(stream, stock);
  return count;
}

History::Stream& History::start(SessionId session, RecordSeq first, Stock& stock) {
  Stream& stream = stream_of(session);
  forget(stream, stream.span.next, stock);
  if (stream.head == 0) stream.head = stream.tail = new_chunk(stock);
  stream.span = {.session = session, .first = first, .next = first};
  const std::scoped_lock lock(mutex_);
  slots_used_ = std::max(slots_used_, static_cast<u32>(&stream - streams_.data()) + 1);
  return stream;
}

void History::extend(Stream& stream, Stock& stock) {
  const Handle added = new_chunk(stock);
  chunks_[added].previous = stream.tail;
  chunks_[stream.tail].chain = added;
  stream.tail = added;
}

void History::forget(Stream& stream, RecordSeq before, Stock& stock) {
  for (u64 chunk = stream.span.first.value / Chunk::size; chunk < before.value / Chunk::size; ++chunk) {
    if (stock.spare.size() == stock.spare.capacity()) {
      const std::scoped_lock lock(mutex_);
      for (; stock.spare.size() > Stock::run; stock.spare.pop_back()) chunks_.release(stock.spare.back());
    }
    stock.spare.push_back(std::exchange(stream.head, chunks_[stream.head].chain));
    --stock.taken;
  }
  stream.span.first = std::max(stream.span.first, before);
}

Handle History::new_chunk(Stock& stock) {
  if (stock.spare.empty()) {
    const std::scoped_lock lock(mutex_);
    while (stock.spare.size() < Stock::run) stock.spare.push_back(chunks_.acquire());
  }
  ++stock.taken;
  const Handle chunk = stock.spare.back();
  stock.spare.pop_back();
  return chunk;
}

u32 History::in_use() const {
  u32 sum = 0;
  for (const Stock& stock : stocks_) sum += stock.taken;
  return sum;
}

void History::trim() {
  for (u32 used = in_use(); used > capacity_;) {
    // Some session has at least the average, which is two chunks or more.
    Stream& stream = streams_[victim_];
    const u64 first_chunk = stream.span.first.value / Chunk::size;
    const u64 held = stream.span.next.value / Chunk::size - first_chunk + 1;
    if (stream.head != stream.tail && held >= capacity_ / slots_used_) {
      const RecordSeq keep{(first_chunk + 1) * Chunk::size};
      evicted_ += keep - stream.span.first;
      forget(stream, keep, stocks_.front());
      --used;
    } else {
      victim_ = (victim_ + 1) % slots_used_;
    }
  }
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
    const Stream& stream = start(kept->session, kept->first, stocks_.front());
    while (stream.span.next < kept->next && reader.ok()) {
      const Event event{.session = kept->session, .record = reader.read<Record>()};
      if (!is_numbered(event.record.kind)) return refuse("a record is of no known kind");
      add({&event, 1});
      if (stream.span.next.value % Chunk::size == 0 && in_use() > capacity_)
        return refuse("there are too many records");
    }
  }
  victim_ = reader.read<u32>();
  if (!reader.ok() || victim_ >= std::max(slots_used_, 1U)) return refuse("the records are cut short");
  return {};
}

}  // namespace sunbook
