#include "runtime/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "runtime/clock.hpp"
#include "runtime/system.hpp"

namespace sunbook {
namespace {

Descriptor open_for_output(const std::filesystem::path& path) {
  return {open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600), path.string()};
}

}  // namespace

Process::Process(const std::vector<std::string>& command, const std::filesystem::path& out,
                 const std::filesystem::path& errors, int orphaned) {
  std::vector<char*> arguments(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) arguments[i] = const_cast<char*>(command[i].c_str());
  const Descriptor out_file = open_for_output(out);
  const Descriptor error_file = open_for_output(errors);
  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ < 0) fail_system("cannot start " + command.front());
  if (pid_ > 0) return;

  prctl(PR_SET_PDEATHSIG, orphaned);
  if (getppid() == parent && dup2(out_file.get(), STDOUT_FILENO) >= 0 &&
      dup2(error_file.get(), STDERR_FILENO) >= 0) {
    execv(arguments.front(), arguments.data());
  }
  _exit(127);
}

Process::~Process() {
  signal(SIGKILL);
  if (!status_) waitpid(pid_, nullptr, 0);
}

void Process::signal(int number) const {
  if (!status_) kill(pid_, number);
}

std::optional<int> Process::wait(Duration most) {
  for (const Time deadline = clock_now() + most; !status_; sleep_for(millis(1))) {
    int status = 0;
    if (waitpid(pid_, &status, WNOHANG) == pid_)
      status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    if (status_ || clock_now() >= deadline) break;
  }
  return status_;
}

std::filesystem::path own_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

}  // namespace sunbook
