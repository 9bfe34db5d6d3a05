#include "core/assembly.hpp"

namespace sunbook {
namespace {

constexpr size_t node_weight = 96;

}  // namespace

void Assembly::add(u64 offset, ByteView slice) {
  if (slice.empty()) return;
  if (offset > prefix_.size()) {
    if (waiting_weight_ < most_waiting_ && waiting_.try_emplace(offset, slice.begin(), slice.end()).second)
      waiting_weight_ += node_weight + slice.size();
    return;
  }
  extend(offset, slice);
  while (!waiting_.empty() && waiting_.begin()->first <= prefix_.size()) {
    const auto next = waiting_.extract(waiting_.begin());
    waiting_weight_ -= node_weight + next.mapped().size();
    extend(next.key(), next.mapped());
  }
}

void Assembly::extend(u64 offset, ByteView slice) {
  if (offset + slice.size() > prefix_.size()) prefix_.append_range(slice.subspan(prefix_.size() - offset));
}

}  // namespace sunbook
