#pragma once

#include <mutex>

#include "node/part.hpp"
#include "runtime/udp.hpp"

namespace sunbook {

// The loop of one thread, which drives one part of a node.
class Worker final : public Mailbox {
 public:
  struct Options {
    UdpSocket* socket = nullptr;
    bool spin = false;  // never sleeps
    // How long it lets datagrams gather after it has handled some. Waking a thread costs the sender, so a
    // receiver that is woken for each datagram would slow the sequencer's answers.
    Duration gather;
  };

  explicit Worker(const Options& options);

  void post(Task task) override;
  // Until `stop` is called, from any thread.
  void run(Part& part);
  void stop();

 private:
  bool run_tasks();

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
