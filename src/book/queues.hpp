#pragma once

#include <array>

#include "book/pool.hpp"

namespace sunbook {

// First-in, first-out queues of orders, as linked cache lines of handles. A cancel clears one bit and touches
// no other order, and a sweep can see which orders it will need next.
class Queues {
 public:
  struct Queue {
    Handle head;
    Handle tail;
  };

  struct alignas(64) Chunk {
    static constexpr u32 size = 13;
    std::array<Handle, size> orders;
    u32 live;  // a bit for each order; never zero in a queue
    Handle previous;
    Handle chain;  // the next chunk
  };

  // An empty queue is all zeros. Its tail looks full, so that the first push takes the path of any new chunk.
  explicit Queues(Capacity capacity) : chunks_(capacity) { chunks_[0].live = 1U << (Chunk::size - 1); }

  const Chunk& operator[](Handle chunk) const { return chunks_[chunk]; }
  [[nodiscard]] const Chunk& chunk_at(u32 place) const { return chunks_[place / 16]; }

  [[nodiscard]] Handle front(const Queue& queue) const {
    const Chunk& chunk = chunks_[queue.head];
    return chunk.orders[static_cast<u32>(std::countr_zero(chunk.live))];
  }

  // Visits the orders of the first chunk.
  template <class Visit>
  void for_each_near_front(const Queue& queue, Visit visit) const {
    const Chunk& chunk = chunks_[queue.head];
    __builtin_prefetch(&chunks_[chunk.chain]);
    for (u32 live = chunk.live; live != 0; live &= live - 1)
      visit(chunk.orders[static_cast<u32>(std::countr_zero(live))]);
  }

  [[nodiscard]] Handle back(const Queue& queue) const {
    const Chunk& chunk = chunks_[queue.tail];
    return chunk.orders[static_cast<u32>(std::bit_width(chunk.live)) - 1];
  }

  // Returns the order's place.
  u32 push(Queue& queue, Handle order) {
    auto slot = static_cast<u32>(std::bit_width(chunks_[queue.tail].live));
    if (slot == Chunk::size) {
      const Handle added = chunks_.acquire();
      chunks_[queue.tail].chain = added;
      chunks_[added].previous = queue.tail;
      chunks_[added].chain = 0;
      queue.head = pick(queue.tail == 0, added, queue.head);
      queue.tail = added;
      slot = 0;
    }
    Chunk& chunk = chunks_[queue.tail];
    chunk.orders[slot] = order;
    chunk.live |= 1U << slot;
    return queue.tail * 16 + slot;
  }

  // Returns true if the queue is now empty.
  bool remove(Queue& queue, u32 place) {
    Chunk& chunk = chunks_[place / 16];
    chunk.live &= ~(1U << (place % 16));
    if (chunk.live != 0) return false;
    chunks_[chunk.previous].chain = chunk.chain;
    chunks_[chunk.chain].previous = chunk.previous;
    queue.head = pick(chunk.previous == 0, chunk.chain, queue.head);
    queue.tail = pick(chunk.chain == 0, chunk.previous, queue.tail);
    chunks_.release(place / 16);
    return queue.head == 0;
  }

 private:
  Pool<Chunk> chunks_;
};

}  // namespace sunbook
