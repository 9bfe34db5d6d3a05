#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <csignal>
#include "core/time.hpp"

namespace sunbook {

// A child process. It gets SIGKILL when this object goes, and `orphaned` when the thread that started it
// ends.
class Process {
 public:
  // Its output is appended to the files, which may be the same.
  Process(const std::vector<std::string>& command, const std::filesystem::path& out,
          const std::filesystem::path& errors, int orphaned = SIGKILL);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  [[nodiscard]] pid_t pid() const { return pid_; }
  void signal(int number) const;
  // Its exit status, or 128 plus the signal that ended it. Empty if it is still running after `most`.
  std::optional<int> wait(Duration most = {});

 private:
  pid_t pid_;
  std::optional<int> status_;
};

std::filesystem::path own_program();

}  // namespace sunbook
