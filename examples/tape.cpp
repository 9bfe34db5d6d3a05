// Prints each trade and auction on a gateway's order feed, until it is interrupted.
#include <fmt/format.h>

#include "sdk/feed_client.hpp"

int main(int argc, char** argv) try {
  using namespace sunbook;
  const std::vector<std::string> words(argv, argv + argc);
  const auto gateway = words.size() == 2 ? Url::parse(words[1]) : std::nullopt;
  if (!gateway) throw InputError("usage: tape GATEWAY_URL");
  FeedClient feed(*gateway);
  feed.on_event = [](u64 /*number*/, const FeedEvent& event) {
    if (event.kind == FeedKind::executed || event.kind == FeedKind::auction)
      fmt::println("book {}: {} lots at {}", event.book.value, event.lots, event.price.value);
  };
  for (std::string told;; std::fflush(stdout)) {
    feed.poll(millis(100));
    if (std::exchange(told, feed.trouble()) != feed.trouble()) fmt::println(stderr, "{}", told);
  }
} catch (const std::exception& error) {
  fmt::println(stderr, "{}", error.what());
  return 1;
}
