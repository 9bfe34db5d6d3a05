// The fixed tables behind a market. They never allocate once they are made.
#pragma once

#include <algorithm>
#include <bit>
#include <utility>

#include "core/random.hpp"
#include "core/result.hpp"
#include "core/slab.hpp"

namespace sunbook {

// A place in a pool. Place 0 is never handed out, and may be written to, which saves a branch here and there.
using Handle = u32;

struct Capacity {
  u32 most;      // the caller never holds more at once
  u32 expected;  // memory for this many is touched at once, and for the rest on first use
};

// Items have a `chain` field, which links the free ones. The last freed is the first reused, while it is
// cached.
template <class T>
class Pool {
 public:
  explicit Pool(Capacity capacity) : items_(size_t{capacity.most} + 1, capacity.expected) {}

  auto& operator[](this auto& self, Handle handle) { return self.items_[handle]; }

  // The item keeps whatever it held when it was released.
  Handle acquire() {
    if (free_ == 0) {
      invariant(++used_ < items_.size());
      return used_;
    }
    const Handle handle = free_;
    free_ = items_[handle].chain;
    return handle;
  }

  void release(Handle handle) {
    items_[handle].chain = free_;
    free_ = handle;
  }

 private:
  Slab<T> items_;
  Handle free_ = 0;
  Handle used_ = 0;
};

constexpr u64 make_key(u32 owner, u32 number) { return u64{owner} << 32U | number; }

// A pool whose items can be found by their `key` field. Clients choose the keys, so the hash has a secret
// seed. Nothing visits items in hash order, so the seed changes no result.
template <class T>
class KeyedPool : public Pool<T> {
 public:
  KeyedPool(Capacity capacity, u64 seed)
      : Pool<T>(capacity),
        buckets_(std::bit_ceil(capacity.most), std::bit_ceil(capacity.expected)),
        mask_(std::bit_ceil(std::min(capacity.expected, capacity.most)) - 1),
        seed_(scramble(seed + 1)) {}

  [[nodiscard]] u32 size() const { return size_; }

  // Sixteen neighbouring keys share a cache line, since ids and prices tend to come in runs.
  [[nodiscard]] auto& bucket(this auto& self, u64 key) {
    return self.buckets_[(scramble((key >> 4U) ^ self.seed_) ^ key) & self.mask_];
  }

  [[nodiscard]] Handle find(u64 key) const {
    Handle handle = bucket(key);
    while (handle != 0 && (*this)[handle].key != key) handle = (*this)[handle].chain;
    return handle;
  }

  // Makes an acquired item findable. Its key must be set, and new.
  void link(Handle handle) {
    if (size_++ > mask_) grow();
    push(handle);
  }

  void unlink(Handle handle) {
    Handle* link = &bucket((*this)[handle].key);
    while (*link != handle) link = &(*this)[*link].chain;
    *link = (*this)[handle].chain;
    --size_;
  }

  Handle insert(const T& item) {
    const Handle handle = this->acquire();
    (*this)[handle] = item;
    link(handle);
    return handle;
  }

  void erase(Handle handle) {
    unlink(handle);
    this->release(handle);
  }

 private:
  void push(Handle handle) {
    Handle& first = bucket((*this)[handle].key);
    (*this)[handle].chain = first;
    first = handle;
  }

  // Only past the expected size: doubles the buckets in place.
  [[gnu::noinline]] void grow() {
    const u32 old_count = mask_ + 1;
    mask_ = 2 * old_count - 1;
    for (u32 i = 0; i < old_count; ++i) {
      for (Handle next = std::exchange(buckets_[i], 0); next != 0;)
        push(std::exchange(next, (*this)[next].chain));
    }
  }

  Slab<Handle> buckets_;
  u32 mask_;
  u32 size_ = 0;
  u64 seed_;
};

}  // namespace sunbook
