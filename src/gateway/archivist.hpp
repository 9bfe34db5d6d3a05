#pragma once

#include <deque>
#include <future>

#include "gateway/api_error.hpp"
#include "gateway/desk_store.hpp"
#include "history/scribe.hpp"
#include "runtime/loop.hpp"

namespace sunbook {

// JSON, or why not.
using ApiResult = std::expected<std::string, ApiError>;
using ApiReply = std::function<void(const ApiResult&)>;

// Writes the history and reads lists on a thread of its own, so that neither holds up an order.
class Archivist {
 public:
  struct Shelves {
    MarketHistory history;
    DeskStore desk;
  };
  using Query = std::move_only_function<std::string(Shelves&)>;

  Archivist(Loop& front, Scribe& scribe, Shelves shelves);
  ~Archivist();

  // If too many are not written yet, the caller writes them.
  void add(ChroniclePtr chronicle);
  // Throws ApiError if too many wait. The reply comes on the front's thread.
  void ask(Query query, ApiReply reply);
  // Only after the desk's commit. A replay begins where the history ends, so that must never be past what FIX
  // sessions are known to have been told.
  void end_turn();

 private:
  Loop& front_;
  Scribe& scribe_;
  Shelves shelves_;
  std::vector<Query> asked_;
  std::deque<ApiReply> replies_;
  Time commit_at_;
  Loop loop_;
  std::future<void> thread_;
};

}  // namespace sunbook
