#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <functional>
#include <list>
#include <map>

#include "protocol/feed.hpp"

namespace sunbook {

// A group's books, order by order, as the feed shows them.
class FeedBooks {
 public:
  struct Resting {
    u64 order{};
    u64 lots{};
  };
  struct Level {
    u64 lots{};
    std::list<Resting> queue;
  };
  struct Better {
    bool operator()(Ticks a, Ticks b) const { return side == Side::buy ? a > b : a < b; }
    Side side;
  };
  using Levels = std::map<Ticks, Level, Better>;  // the best first

  struct Book {
    [[nodiscard]] auto& operator[](this auto& self, Side side) {
      return self.sides[static_cast<size_t>(side)];
    }
    [[nodiscard]] u64 lots_at(Side side, Ticks price) const;

    BookPhase phase{};
    std::array<Levels, 2> sides{Levels(Better{Side::buy}), Levels(Better{Side::sell})};
  };

  FeedBooks() = default;
  FeedBooks(FeedBooks&&) = default;
  FeedBooks& operator=(FeedBooks&&) = default;

  // False, and nothing changes, if the event does not fit the books.
  bool apply(const FeedEvent& event);
  // An empty one for a book that the feed has not named.
  [[nodiscard]] const Book& operator[](BookId id) const;
  // Gives the events that build the same books from nothing.
  void describe(const std::function<void(const FeedEvent&)>& visit) const;
  [[nodiscard]] size_t order_count() const { return places_.size(); }

 private:
  struct Place {
    Levels* side;
    Levels::iterator level;
    std::list<Resting>::iterator resting;
  };

  std::map<BookId, Book> books_;
  boost::unordered_flat_map<u64, Place> places_;
};

}  // namespace sunbook
