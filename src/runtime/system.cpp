#include "runtime/system.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sched.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <system_error>

#include "core/result.hpp"

namespace sunbook {
namespace {

std::atomic<bool> stopping;

}  // namespace

void fail_system(std::string_view what) {
  throw Failure(fmt::format("{}: {}", what, std::system_category().message(errno)));
}

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

void wait_readable(std::initializer_list<int> descriptors, Duration most) {
  std::array<pollfd, 4> watched{};
  nfds_t count = 0;
  for (const int fd : descriptors) watched.at(count++) = {.fd = fd, .events = POLLIN};
  const timespec timeout = to_timespec(most);
  ppoll(watched.data(), count, &timeout, nullptr);
}

void pin_thread(u32 cpu) {
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET(cpu, &set);
  if (sched_setaffinity(0, sizeof set, &set) != 0) fail_system(fmt::format("cannot run on cpu {}", cpu));
}

std::vector<u32> allowed_cpus() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) fail_system("cannot list the cpus");
  std::vector<u32> cpus;
  for (u32 cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) cpus.push_back(cpu);
  }
  return cpus;
}

void catch_stop_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, [](int) { stopping = true; });
}

bool stop_requested() { return stopping; }

}  // namespace sunbook
