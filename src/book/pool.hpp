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

// `condition ? a : b` with no branch, for a condition that no processor can predict.
inline u32 pick(bool condition, u32 a, u32 b) {
  u32 mask = 0U - static_cast<u32>(condition);
  asm("" : "+r"(mask));  // or the compiler sees through it, and branches
  return b ^ ((a ^ b) & mask);
}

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

// A pool whose items can be found by their `key` field; `back` points at what links to them. Clients choose
// the keys, so the hash has a secret seed. Nothing visits items in hash order, so the seed changes no result.
template <class T>
class KeyedPool : public Pool<T> {
 public:
  KeyedPool(Capacity capacity, u64 seed)
      : Pool<T>(capacity),
        buckets_(std::bit_ceil(capacity.most), std::bit_ceil(capacity.expected)),
        mask_(std::bit_ceil(std::min(capacity.expected, capacity.most)) - 1),
        grow_at_(mask_ + 1),
        seed_(scramble(seed + 1)) {}

  [[nodiscard]] u32 size() const { return static_cast<u32>(size_); }

  // Up to 256 neighbouring keys have neighbouring buckets, since ids and prices tend to come in runs.
  [[nodiscard]] auto& bucket(this auto& self, u64 key) {
    return self.buckets_[(scramble((key >> 8U) ^ self.seed_) + key) & self.mask_];
  }

  [[nodiscard]] Handle find(u64 key) const { return find(key, bucket(key)); }

  // For a caller that has the key's bucket already.
  [[nodiscard]] Handle find(u64 key, Handle first) const {
    while (first != 0 && (*this)[first].key != key) first = (*this)[first].chain;
    return first;
  }

  // Makes an acquired item findable. Its key must be set, and new.
  void link(Handle handle, Handle& its_bucket) {
    push(handle, its_bucket);
    if (++size_ > grow_at_) grow();
  }

  // Only writes, so it never waits for memory.
  void unlink(Handle handle) {
    const T& item = (*this)[handle];
    *item.back = item.chain;
    (*this)[item.chain].back = item.back;
    --size_;
  }

  // The item's other fields are as they were when it was erased, or zero.
  Handle insert(u64 key) {
    const Handle handle = this->acquire();
    (*this)[handle].key = key;
    link(handle, bucket(key));
    return handle;
  }

  void erase(Handle handle) {
    unlink(handle);
    this->release(handle);
  }

 private:
  void push(Handle handle, Handle& first) {
    T& item = (*this)[handle];
    item.back = &first;
    item.chain = std::exchange(first, handle);
    (*this)[item.chain].back = &item.chain;
  }

  // Only past the expected size: doubles the buckets in place.
  [[gnu::noinline]] void grow() {
    const size_t old_count = mask_ + 1;
    mask_ = 2 * old_count - 1;
    // Each link of a chain is a cache miss, and a bucket is only four bytes.
    grow_at_ = mask_ + 1 == buckets_.size() ? ~size_t{0} : (mask_ + 1) / 8;
    for (size_t i = 0; i < old_count; ++i) {
      for (Handle next = std::exchange(buckets_[i], 0); next != 0;) {
        const Handle handle = std::exchange(next, (*this)[next].chain);
        push(handle, bucket((*this)[handle].key));
      }
    }
  }

  Slab<Handle> buckets_;
  size_t mask_;
  size_t grow_at_;
  size_t size_ = 0;
  u64 seed_;
};

}  // namespace sunbook
