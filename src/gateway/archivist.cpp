#include "gateway/archivist.hpp"

#include <spdlog/spdlog.h>

#include "runtime/clock.hpp"

namespace sunbook {
namespace {

constexpr size_t most_queries = 512;
constexpr size_t most_unwritten = 64;
constexpr Duration commit_period = millis(250);

ApiResult answer(Archivist::Query& query, Archivist::Shelves& shelves) {
  try {
    return query(shelves);
  } catch (const std::exception& failure) {
    spdlog::error("a query failed: {}", failure.what());
    return std::unexpected(ApiError(-1000, "The history could not be read.", 500));
  }
}

}  // namespace

Archivist::Archivist(Loop& front, Scribe& scribe, Shelves shelves)
    : front_(front),
      scribe_(scribe),
      shelves_(std::move(shelves)),
      thread_(std::async(std::launch::async, [this] {
        pthread_setname_np(pthread_self(), "history");
        try {
          loop_.run();
        } catch (const std::exception&) {
          front_.post([failure = std::current_exception()] { std::rethrow_exception(failure); });
        }
      })) {}

void Archivist::add(ChroniclePtr chronicle) {
  const size_t waiting = scribe_.add(std::move(chronicle));
  if (waiting == 1) loop_.post([this] { scribe_.catch_up(); });
  if (waiting > most_unwritten) scribe_.catch_up();
}

Archivist::~Archivist() { loop_.stop(); }

void Archivist::ask(Query query, ApiReply reply) {
  if (replies_.size() == most_queries)
    throw ApiError(
        -1008, "Server is currently overloaded with other requests. Please try again in a few minutes.", 503);
  asked_.push_back(std::move(query));
  replies_.push_back(std::move(reply));
}

void Archivist::end_turn() {
  if (!asked_.empty() || clock_now() >= commit_at_) {
    add(nullptr);
    commit_at_ = clock_now() + commit_period;
  }
  for (Query& query : std::exchange(asked_, {})) {
    loop_.post([this, query = std::move(query)]() mutable {
      scribe_.catch_up();
      front_.post([this, result = answer(query, shelves_)] {
        const ApiReply reply = std::move(replies_.front());
        replies_.pop_front();
        reply(result);
      });
    });
  }
}

}  // namespace sunbook
