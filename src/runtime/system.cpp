#include "runtime/system.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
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

void set_urgency(Urgency urgency) {
  // The kernel's struct sched_attr, which the C library does not declare. From Linux 6.12, a thread with a
  // shorter slice takes the core from one with a longer as soon as it wakes.
  struct {
    u32 size;
    u32 policy;
    u64 flags;
    int nice;
    u32 priority;
    Duration slice;
    std::array<u64, 2> unused;
  } attributes{.size = sizeof attributes,
               .policy = SCHED_OTHER,
               .nice = getpriority(PRIO_PROCESS, 0),
               .slice = micros(300)};
  if (urgency == Urgency::background) {
    attributes.policy = SCHED_BATCH;
    attributes.nice += 10;
    attributes.slice = millis(3);
  }
  syscall(SYS_sched_setattr, 0, &attributes, 0);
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
