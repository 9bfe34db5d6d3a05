#pragma once

#include <deque>
#include <future>

#include "gateway/api_error.hpp"
#include "gateway/desk_store.hpp"
#include "history/market_history.hpp"
#include "runtime/loop.hpp"

namespace sunbook {

// JSON, or why not.
using ApiResult = std::expected<std::string, ApiError>;
using ApiReply = std::function<void(const ApiResult&)>;

// Reads lists on a thread of its own, so that no query holds up an order.
class Archivist {
 public:
  struct Shelves {
    MarketHistory history;
    DeskStore desk;
  };
  using Query = std::move_only_function<std::string(Shelves&)>;

  Archivist(Loop& front, Shelves shelves);
  ~Archivist();

  // Throws ApiError if too many wait. The reply comes on the front's thread.
  void ask(Query query, ApiReply reply);
  [[nodiscard]] bool is_asked() const { return !asked_.empty(); }
  // After each commit, so that a query sees all that was known when it was asked.
  void begin_queries();

 private:
  Loop& front_;
  Shelves shelves_;
  std::vector<Query> asked_;
  std::deque<ApiReply> replies_;
  Loop loop_;
  std::future<void> thread_;
};

}  // namespace sunbook
