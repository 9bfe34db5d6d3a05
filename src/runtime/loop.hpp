#pragma once

#include <functional>
#include <memory>

#include "core/time.hpp"

namespace sunbook {

// One thread's event loop. It works in turns: it handles what is ready, calls `before_output`, and only then
// lets out what its links were given meanwhile. So one sync can cover all the answers of a turn.
class Loop {
 public:
  using Job = std::move_only_function<void()>;

  Loop();
  ~Loop();
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;

  // Until `stop`.
  void run();
  // Waits no longer than that for something to do.
  void run_turn(Duration most);
  // These two are for any thread.
  void stop();
  void post(Job job);

  // Each calls back once. A descriptor must outlive the loop's run.
  void after(Duration span, Job job);
  void when_readable(int descriptor, Job job);
  // For as long as the loop runs.
  void every(Duration period, std::function<void()> job);

  std::function<void()> before_output;

  struct Inside;
  [[nodiscard]] Inside& inside() const { return *inside_; }

 private:
  std::unique_ptr<Inside> inside_;
};

}  // namespace sunbook
