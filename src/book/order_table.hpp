#pragma once

#include <algorithm>

#include "book/order.hpp"
#include "core/touched.hpp"

namespace sunbook {

// The live orders of all books, by session and id.
class OrderTable {
 public:
  // `sessions` is a power of two, and no two sessions with orders have the same id modulo it.
  OrderTable(Capacity capacity, u32 sessions, u64 seed)
      : pool_({.most = capacity.most + 1, .expected = capacity.expected}, seed),
        newest_(sessions),
        session_mask_(sessions - 1),
        sorted_(capacity.most),
        touched_(size_t{capacity.most} + 2) {}

  auto& operator[](this auto& self, Handle handle) { return self.pool_[handle]; }
  [[nodiscard]] u32 size() const { return pool_.size(); }
  [[nodiscard]] Handle find(u64 key) const { return pool_.find(key); }
  [[nodiscard]] auto& bucket(this auto& self, u64 key) { return self.pool_.bucket(key); }
  [[nodiscard]] Handle find(u64 key, Handle first) const { return pool_.find(key, first); }

  // A slot for an arriving order, which is then either kept or dropped.
  Handle draft() { return pool_.acquire(); }

  void drop(Handle handle) {
    pool_[handle].open = {};
    pool_.release(handle);
  }

  void keep(Handle handle, Handle& bucket) {
    Order& order = pool_[handle];
    pool_.link(handle, bucket);
    order.newer = 0;
    order.older = std::exchange(newest(order.session()), handle);
    pool_[order.older].newer = handle;
  }

  // For an order that was kept.
  void erase(Handle handle) {
    const Order& order = pool_[handle];
    // Looked up and not branched on, since no processor can predict it.
    const std::array<Handle*, 2> from_newer{&newest(order.session()), &pool_[order.newer].older};
    *from_newer[order.newer != 0 ? 1 : 0] = order.older;
    pool_[order.older].newer = order.newer;
    pool_.unlink(handle);
    drop(handle);
  }

  // Fetches the lines that `erase` will write.
  void prefetch_links(const Order& order) const {
    __builtin_prefetch(order.back, 1);
    __builtin_prefetch(&pool_[order.chain], 1);
    __builtin_prefetch(&pool_[order.newer], 1);
    __builtin_prefetch(&pool_[order.older], 1);
  }

  // Visits a session's orders by ascending id, and returns their count. `visit` may erase the one it is
  // given.
  template <class Visit>
  u32 for_each_of(SessionId session, Visit visit) {
    u32 count = 0;
    for (Handle handle = newest(session); handle != 0; handle = pool_[handle].older) {
      sorted_[count++] = make_key(pool_[handle].id().value, handle);
    }
    std::sort(sorted_.data(), sorted_.data() + count);
    for (u32 i = 0; i < count; ++i) visit(static_cast<Handle>(sorted_[i]));
    return count;
  }

  Touched<8>& touched() { return touched_; }

 private:
  Handle& newest(SessionId session) { return newest_[session.value & session_mask_]; }

  KeyedPool<Order> pool_;
  Slab<Handle> newest_;
  size_t session_mask_;
  Slab<u64> sorted_;
  Touched<8> touched_;
};

}  // namespace sunbook
