#include "gateway/archivist.hpp"

#include <spdlog/spdlog.h>

namespace sunbook {
namespace {

constexpr size_t most_waiting = 512;

ApiResult answer(Archivist::Query& query, Archivist::Shelves& shelves) {
  try {
    return query(shelves);
  } catch (const std::exception& failure) {
    spdlog::error("a query failed: {}", failure.what());
    return std::unexpected(ApiError(-1000, "The history could not be read.", 500));
  }
}

}  // namespace

Archivist::Archivist(Loop& front, Shelves shelves)
    : front_(front), shelves_(std::move(shelves)), thread_(std::async(std::launch::async, [this] {
        pthread_setname_np(pthread_self(), "history");
        loop_.run();
      })) {}

Archivist::~Archivist() { loop_.stop(); }

void Archivist::ask(Query query, ApiReply reply) {
  if (replies_.size() == most_waiting)
    throw ApiError(
        -1008, "Server is currently overloaded with other requests. Please try again in a few minutes.", 503);
  asked_.push_back(std::move(query));
  replies_.push_back(std::move(reply));
}

void Archivist::begin_queries() {
  for (Query& query : std::exchange(asked_, {})) {
    loop_.post([this, query = std::move(query)]() mutable {
      front_.post([this, result = answer(query, shelves_)] {
        const ApiReply reply = std::move(replies_.front());
        replies_.pop_front();
        reply(result);
      });
    });
  }
}

}  // namespace sunbook
