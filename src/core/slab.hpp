#pragma once

#include <cassert>
#include <memory>
#include <span>
#include <type_traits>

#include "core/types.hpp"

namespace sunbook {

// Zeroed address space in huge pages. A page costs memory only once it is touched.
class Reservation {
 public:
  // The first `ready` bytes are touched now, so that using them later causes no page fault.
  Reservation(size_t size, size_t ready);
  [[nodiscard]] void* data() const { return data_; }

 private:
  struct Unmap {
    size_t size;
    void operator()(void* start) const;
  };

  std::unique_ptr<void, Unmap> mapping_;
  void* data_;
};

// An array whose size is fixed at start-up, and whose items begin as all zero bytes.
template <class T>
class Slab {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  explicit Slab(size_t size, size_t ready = 0)
      : memory_(size * sizeof(T), ready * sizeof(T)), data_(static_cast<T*>(memory_.data())), size_(size) {}

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] T* data() { return data_; }
  [[nodiscard]] const T* data() const { return data_; }

  auto& operator[](this auto& self, size_t index) {
    assert(index < self.size_);
    return self.data()[index];
  }

 private:
  Reservation memory_;
  T* data_;
  size_t size_;
};

}  // namespace sunbook
