#pragma once

#include "node/part.hpp"

namespace sunbook {

// Hands commits from the log part to the others. While they come thick and fast it gathers a few, since each
// wake-up of a thread takes time from the votes.
class Courier {
 public:
  explicit Courier(Shared& shared) : shared_(shared) {}

  void add(CommitPtr commit);
  Time tick(Time now);
  // All that was added is now ahead of any later mail.
  void hand_over();

 private:
  Shared& shared_;
  std::shared_ptr<Batch> batch_;
  bool trade_has_all_ = true;
  Time next_;
};

}  // namespace sunbook
