#include "book/levels.hpp"

namespace sunbook {

u32 Levels::first_after_page(const Ladder& ladder, u32 number) const {
  const auto next = page_numbers_.after(ladder.number, number);
  if (!next) return 0;
  const Handle page = pages_.find(make_key(ladder.number, *next));
  return first_of(page, pages_[page].used);
}

// A page is released only when all its levels are empty, so one that is reused needs no clearing.
Handle Levels::add_page(const Ladder& ladder, u32 rank) {
  page_numbers_.insert(ladder.number, rank / page_size);
  return pages_.insert(key_of(ladder, rank));
}

void Levels::remove_page(Ladder& ladder, Handle page) {
  const auto number = static_cast<u32>(pages_[page].key);
  pages_.erase(page);
  page_numbers_.erase(ladder.number, number);
  if (ladder.best / page_size == page) set_best(ladder, first_after_page(ladder, number));
}

}  // namespace sunbook
