#pragma once

#include <mutex>

#include "node/part.hpp"
#include "runtime/inlet.hpp"
#include "runtime/system.hpp"

namespace sunbook {

// The loop of one thread, which drives one part of a node.
class Worker final : public Mailbox {
 public:
  struct Options {
    Inlet* socket = nullptr;
    Inlet* second = nullptr;
    Inlet* quiet = nullptr;  // read whenever the thread is awake, but never wakes it
    bool spin = false;       // never sleeps
  };

  explicit Worker(const Options& options);

  void post(Task task) override;
  // Until `stop` is called, from any thread; or until `go_on` fails, and then it returns true. Another thread
  // may then take over.
  bool run(Part& part, const std::function<bool()>& go_on = {});
  void stop();

 private:
  bool run_tasks(const std::function<bool()>& go_on);
  void read_quiet(Part& part) const;
  [[nodiscard]] bool drained() const;

  Options options_;
  Descriptor bell_;
  std::mutex mutex_;
  std::vector<Task> posted_;
  std::vector<Task> running_;
  std::atomic<bool> has_mail_;
  std::atomic<bool> asleep_;
  bool stopped_ = false;
};

}  // namespace sunbook
