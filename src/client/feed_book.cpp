#include "client/feed_book.hpp"

namespace sunbook {

u64 FeedBooks::Book::lots_at(Side side, Ticks price) const {
  const auto level = (*this)[side].find(price);
  return level == (*this)[side].end() ? 0 : level->second.lots;
}

bool FeedBooks::apply(const FeedEvent& event) {
  switch (event.kind) {
    case FeedKind::added: {
      if (event.lots == 0 || places_.contains(event.order)) return false;
      Levels& side = books_[event.book][event.side()];
      const auto level = side.try_emplace(event.price).first;
      auto& [lots, queue] = level->second;
      lots += event.lots;
      places_[event.order] = {
          .side = &side,
          .level = level,
          .resting = queue.insert(queue.end(), {.order = event.order, .lots = event.lots})};
      return true;
    }
    case FeedKind::reduced:
    case FeedKind::executed: {
      const auto place = places_.find(event.order);
      if (place == places_.end() || place->second.resting->lots < event.lots) return false;
      const auto [side, level, resting] = place->second;
      level->second.lots -= event.lots;
      resting->lots -= event.lots;
      if (resting->lots > 0) return true;
      places_.erase(place);
      level->second.queue.erase(resting);
      if (level->second.queue.empty()) side->erase(level);
      return true;
    }
    case FeedKind::auction: return true;
    case FeedKind::phase: books_[event.book].phase = static_cast<BookPhase>(event.detail); return true;
  }
  return false;
}

const FeedBooks::Book& FeedBooks::operator[](BookId id) const {
  static const Book none;
  const auto found = books_.find(id);
  return found == books_.end() ? none : found->second;
}

void FeedBooks::describe(const std::function<void(const FeedEvent&)>& visit) const {
  for (const auto& [id, book] : books_) {
    visit({.kind = FeedKind::phase, .detail = static_cast<u8>(book.phase), .book = id});
    for (const Side side : {Side::buy, Side::sell}) {
      for (const auto& [price, level] : book[side]) {
        for (const auto& [order, lots] : level.queue)
          visit({.kind = FeedKind::added,
                 .detail = static_cast<u8>(side),
                 .book = id,
                 .price = price,
                 .order = order,
                 .lots = lots});
      }
    }
  }
}

}  // namespace sunbook
