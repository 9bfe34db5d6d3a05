#include "history/scribe.hpp"

namespace sunbook {

size_t Scribe::add(ChroniclePtr chronicle) {
  const std::scoped_lock lock(waiting_mutex_);
  waiting_.push_back(std::move(chronicle));
  return waiting_.size();
}

Scribe::Reading Scribe::catch_up() {
  Reading reading{.lock = std::unique_lock(history_mutex_), .history = &history_};
  // Half a chronicle must never be committed.
  if (failure_) std::rethrow_exception(failure_);
  std::vector<ChroniclePtr> chronicles;
  {
    const std::scoped_lock lock(waiting_mutex_);
    chronicles.swap(waiting_);
  }
  try {
    for (const ChroniclePtr& chronicle : chronicles) chronicle ? history_.add(*chronicle) : history_.commit();
  } catch (const std::exception&) {
    failure_ = std::current_exception();
    throw;
  }
  return reading;
}

}  // namespace sunbook
