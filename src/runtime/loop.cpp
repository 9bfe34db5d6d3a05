#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include "runtime/clock.hpp"
#include "runtime/loop_inside.hpp"

namespace sunbook {
namespace {

namespace asio = boost::asio;

// Answers wait for the end of the turn, so a turn must end however much there is to do.
constexpr Duration longest_turn = millis(8);

// Watches a descriptor that is someone else's to close.
struct Watch {
  ~Watch() { stream.release(); }
  asio::posix::stream_descriptor stream;
};

}  // namespace

Loop::Loop() : inside_(std::make_unique<Inside>()) {
  every(millis(250), [this] {
    for (const auto& link : inside_->links) link->check_deadline(clock_now());
  });
}

Loop::~Loop() {
  for (const auto& link : inside_->links) link->forget_reader();
}

void Loop::run() {
  while (!inside_->context.stopped()) run_turn(seconds(1));
}

void Loop::run_turn(Duration most) {
  asio::io_context& context = inside_->context;
  if (inside_->holding.empty() && context.poll_one() == 0)
    context.run_one_for(std::chrono::nanoseconds(most.value));
  for (const Time end = clock_now() + longest_turn; context.poll_one() != 0 && clock_now() < end;) {
  }
  if (before_output) before_output();
  for (const auto& link : std::exchange(inside_->holding, {})) link->release_output();
}

void Loop::stop() { inside_->context.stop(); }

void Loop::post(Job job) { asio::post(inside_->context, std::move(job)); }

void Loop::after(Duration span, Job job) {
  auto owned = std::make_unique<asio::steady_timer>(inside_->context, std::chrono::nanoseconds(span.value));
  asio::steady_timer& timer = *owned;
  timer.async_wait(
      [owned = std::move(owned), job = std::move(job)](boost::system::error_code) mutable { job(); });
}

void Loop::when_readable(int descriptor, Job job) {
  auto owned = std::make_unique<Watch>(asio::posix::stream_descriptor(inside_->context, descriptor));
  Watch& watch = *owned;
  watch.stream.async_wait(
      asio::posix::descriptor_base::wait_read,
      [owned = std::move(owned), job = std::move(job)](boost::system::error_code) mutable {
        owned.reset();
        job();
      });
}

void Loop::every(Duration period, std::function<void()> job) {
  after(period, [this, period, job = std::move(job)]() mutable {
    job();
    every(period, std::move(job));
  });
}

}  // namespace sunbook
