#include "data/restorer.hpp"

#include <ranges>
#include <set>

namespace sunbook {
namespace {

// Of one sequencer. One that finds no room is a gap in the stream, and is repaired as any other.
constexpr size_t most_waiting = 512;

}  // namespace

void Restorer::add(const Copies& copies) {
  if (!store_.add(copies)) context_.drops.count(Drop::malformed);
}

void Restorer::add(NodeId from, const ThinFrame& frame, Time now) {
  if (frame.at.offset > max_block_size || frame.size > max_block_size)
    return context_.drops.count(Drop::malformed);
  if (try_frame(from, frame, now)) return;
  std::deque<Waiting>& queue = waiting_[from];
  if (queue.size() == most_waiting) return;
  queue.push_back({.frame = frame,
                   .bytes = std::make_unique<const Bytes>(std::from_range, frame.entries),
                   .until = now + context_.timing.copy_wait()});
  queue.back().frame.entries = *queue.back().bytes;
}

bool Restorer::try_frame(NodeId from, const ThinFrame& frame, Time now) {
  lacking_.clear();
  const CopyStore::Outcome outcome = store_.restore(frame, entries_, lacking_);
  if (outcome == CopyStore::Outcome::malformed) context_.drops.count(Drop::malformed);
  if (outcome == CopyStore::Outcome::whole) {
    ++restored_;
    deliver_(from, {.at = frame.at, .bytes = entries_}, now);
  }
  return outcome != CopyStore::Outcome::lacking;
}

void Restorer::try_again(NodeId from, std::deque<Waiting>& queue, Time now) {
  std::optional<Repair> repair;
  std::set<SessionId> sessions;
  for (Waiting& waiting : std::exchange(queue, {})) {
    const ThinFrame& frame = waiting.frame;
    if (try_frame(from, frame, now)) continue;
    if (now < waiting.until) {
      queue.push_back(std::move(waiting));
      continue;
    }
    ++unrestored_;
    sessions.insert_range(lacking_);
    StreamPosition end = frame.at;
    end.offset += frame.size;
    repair = {.from = repair ? std::min(repair->from, frame.at) : frame.at,
              .until = repair ? std::max(repair->until, end) : end};
  }
  if (!repair) return;
  context_.sender.send(from, *repair);
  context_.sender.send(from, NoCopies{{std::from_range, sessions | std::views::take(NoCopies::most)}});
}

Time Restorer::tick(Time now) {
  const bool has_news = std::exchange(tried_with_, store_.added()) != store_.added();
  Time due = never;
  for (auto& [from, queue] : waiting_) {
    if (!queue.empty() && (has_news || now >= queue.front().until)) try_again(from, queue, now);
    // Copies wake no one, so it looks for them.
    if (!queue.empty()) due = std::min({due, queue.front().until, now + context_.timing.copy_wait() / 8});
  }
  return due;
}

}  // namespace sunbook
