#pragma once

#include <mutex>

#include "history/market_history.hpp"

namespace sunbook {

using ChroniclePtr = std::shared_ptr<const Chronicle>;

// Lets one thread hand chronicles to the history, and another write them when it has time. A reader first
// writes what is left, so it misses nothing.
class Scribe {
 public:
  struct Reading {
    MarketHistory* operator->() const { return history; }
    std::unique_lock<std::recursive_mutex> lock;
    MarketHistory* history;
  };

  explicit Scribe(MarketHistory history) : history_(std::move(history)) {}

  // Null commits all that came before it. Returns how many wait.
  size_t add(ChroniclePtr chronicle);
  Reading catch_up();
  // It holds the history until the end of the expression.
  Reading operator->() { return catch_up(); }

 private:
  std::mutex waiting_mutex_;
  std::vector<ChroniclePtr> waiting_;
  std::recursive_mutex history_mutex_;
  MarketHistory history_;
  std::exception_ptr failure_;
};

}  // namespace sunbook
