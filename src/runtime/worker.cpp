#include "runtime/worker.hpp"

#include <sys/eventfd.h>

#include <utility>

#include "runtime/clock.hpp"

namespace sunbook {

Worker::Worker(const Options& options)
    : options_(options), bell_(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC), "cannot make an event descriptor") {}

void Worker::post(Task task) {
  {
    const std::scoped_lock lock(mutex_);
    posted_.push_back(std::move(task));
    has_mail_ = true;
  }
  if (asleep_.exchange(false)) eventfd_write(bell_.get(), 1);
}

void Worker::stop() {
  post([this](Time) { stopped_ = true; });
}

bool Worker::run_tasks(const std::function<bool()>& go_on) {
  if (running_.empty()) {
    if (!has_mail_) return false;
    const std::scoped_lock lock(mutex_);
    running_.swap(posted_);
    has_mail_ = false;
  }
  // Each is dropped once it has run, since the commits that it holds count as backlog until then.
  auto next = running_.begin();
  do {
    std::exchange(*next++, {})(clock_now());
  } while (next != running_.end() && (!go_on || go_on()));
  running_.erase(running_.begin(), next);
  return true;
}

void Worker::read_quiet(Part& part) const {
  // Bounded, so that a flood cannot keep the part from its other work.
  for (int reads = 0; options_.quiet != nullptr && reads < 64; ++reads) {
    part.receive(options_.quiet->receive(), clock_now());
    if (options_.quiet->drained()) return;
  }
}

bool Worker::drained() const {
  return std::ranges::all_of(std::array{options_.socket, options_.second},
                             [](const Inlet* socket) { return socket == nullptr || socket->drained(); });
}

bool Worker::run(Part& part, const std::function<bool()>& go_on) {
  const auto fd_of = [](const Inlet* socket) { return socket != nullptr ? socket->fd() : -1; };
  for (Time due; !stopped_;) {
    if (go_on && !go_on()) return true;
    bool received = false;
    for (Inlet* socket : {options_.socket, options_.second}) {
      const auto datagrams = socket != nullptr ? socket->receive() : std::span<const Datagram>{};
      if (!datagrams.empty()) part.receive(datagrams, clock_now());
      received = received || !datagrams.empty();
    }
    const bool worked = run_tasks(go_on) || received;
    if (worked || clock_now() >= due) {
      read_quiet(part);
      due = part.tick(clock_now());
    }
    if (options_.spin || stopped_ || !running_.empty() || !drained()) continue;

    const Time after = clock_now();
    // Set before the mail is looked at, so that whoever posts after the look rings the bell.
    asleep_ = true;
    if (!has_mail_)
      wait_readable({fd_of(options_.socket), fd_of(options_.second), bell_.get()},
                    std::min(due - after, seconds(1)));
    eventfd_t rings = 0;
    if (!asleep_.exchange(false) || !received) eventfd_read(bell_.get(), &rings);
  }
  return false;
}

}  // namespace sunbook
