#include "core/slab.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "core/result.hpp"
#include "core/team.hpp"

namespace sunbook {
namespace {

constexpr size_t huge_page = size_t{2} << 20;

// Large arrays start at different offsets in their pages, or their first items would share a few cache sets.
size_t stagger(const void* start) {
  return (reinterpret_cast<std::uintptr_t>(start) / huge_page % 61) * (4096 + apart);
}

}  // namespace

Reservation::Reservation(size_t size, size_t ready) : mapping_(nullptr, Unmap{size + 3 * huge_page}) {
  size_t room = mapping_.get_deleter().size;
  data_ = mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (data_ == MAP_FAILED) throw Failure(fmt::format("cannot reserve {} MiB of address space", room >> 20));
  mapping_.reset(data_);
  std::align(huge_page, size, data_, room);
  if (size >= huge_page / 4) madvise(data_, room, MADV_HUGEPAGE);
  data_ = static_cast<u8*>(data_) + stagger(data_);
  std::memset(data_, 0, std::min(ready, size));
}

void Reservation::Unmap::operator()(void* start) const { munmap(start, size); }

}  // namespace sunbook
