#include <fmt/format.h>

#include <future>
#include <thread>

#include "devnet/devnet.hpp"
#include "devnet/latency.hpp"
#include "runtime/clock.hpp"
#include "workload.hpp"

namespace sunbook::bench {
namespace {

constexpr Duration send_interval = micros(50);
constexpr size_t warm_up = 2000;
constexpr size_t response_size = sizeof(ResponseHeader) + sizeof(Record) + sizeof(Tag);

struct Cores {
  u32 client;
  u32 server;
};

Cores choose_cores() {
  const std::vector<u32> cores = allowed_cpus();
  if (cores.size() < 2) throw Failure("this benchmark needs two cores");
  return {.client = cores[0], .server = cores[1]};
}

// On a thread of its own, so that the pinning ends with it.
void run_on(u32 cpu, const std::function<void()>& body) {
  std::async(std::launch::async, [&] {
    pin_thread(cpu);
    body();
  }).get();
}

// Open loop: each request has its time, and its delay counts from then, however late it was sent.
class Schedule {
 public:
  explicit Schedule(size_t count) : count_(count + warm_up) {}

  bool due() {
    const Time now = clock_now();
    if (now > time_of(count_) + seconds(20)) throw Failure("the round trips did not finish");
    return sent_ < count_ && now >= time_of(sent_);
  }
  size_t take() { return sent_++; }
  void answer(size_t index, Latency& latency) const {
    if (index >= warm_up) latency.add(clock_now() - time_of(index));
  }
  [[nodiscard]] size_t count() const { return count_; }

 private:
  [[nodiscard]] Time time_of(size_t index) const { return start_ + Duration{index * send_interval.value}; }

  size_t count_;
  size_t sent_ = 0;
  Time start_ = clock_now();
};

// A socket with no options but its buffer, and the plainest calls.
class BareSocket {
 public:
  BareSocket() : fd_(socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "cannot open a socket") {
    const int buffer = 16 << 20;
    setsockopt(fd_.get(), SOL_SOCKET, SO_RCVBUF, &buffer, sizeof buffer);
    size_ = to_sockaddr(Address::loopback(0), address_);
    if (bind(fd_.get(), reinterpret_cast<sockaddr*>(&address_), size_) != 0)
      fail_system("cannot bind a socket");
    getsockname(fd_.get(), reinterpret_cast<sockaddr*>(&address_), &size_);
  }

  void send(const BareSocket& to, ByteView bytes) const {
    sendto(fd_.get(), bytes.data(), bytes.size(), 0, reinterpret_cast<const sockaddr*>(&to.address_),
           to.size_);
  }
  bool receive(std::span<u8> buffer) const { return recv(fd_.get(), buffer.data(), buffer.size(), 0) > 0; }

 private:
  Descriptor fd_;
  sockaddr_in6 address_{};
  socklen_t size_;
};

// The floor: a busy-polled echo that first sends one more datagram, as a sequencer sends a frame.
void measure_echo(const Cores& cores, size_t count, Latency& latency) {
  const BareSocket client;
  const BareSocket server;
  const BareSocket third;
  const std::jthread drain([&](const std::stop_token& stop) {
    for (std::array<u8, 128> buffer{}; !stop.stop_requested();) {
      if (!third.receive(buffer)) sleep_for(millis(10));
    }
  });
  const std::jthread echo([&](const std::stop_token& stop) {
    pin_thread(cores.server);
    for (std::array<u8, response_size> buffer{}; !stop.stop_requested();) {
      if (!server.receive(buffer)) continue;
      server.send(third, buffer);
      server.send(client, buffer);
    }
  });
  run_on(cores.client, [&] {
    Schedule schedule(count);
    std::array<u8, response_size> buffer{};
    for (size_t answered = 0; answered < schedule.count();) {
      if (schedule.due()) {
        schedule.take();
        client.send(server, ByteView(buffer).first(request_size(1)));
      }
      if (client.receive(buffer)) schedule.answer(answered++, latency);
    }
  });
}

// Each message has exactly one record.
class Stopwatch final : public Listener {
 public:
  void on_executed(RecordSeq /*number*/, const Record& /*record*/) override {
    if (schedule != nullptr) schedule->answer(executed++, round_trip);
  }
  void on_final(RecordSeq /*number*/, const Record& record) override {
    if (schedule != nullptr) schedule->answer(final++, finality);
    tally.count(record);
  }

  const Schedule* schedule = nullptr;
  size_t executed = 0;
  size_t final = 0;
  Latency round_trip;
  Latency finality;
  Tally tally;
};

// An order, and then its cancel.
Message nth_message(BookId book, size_t index) {
  const OrderId id{static_cast<u32>(index / 2)};
  return index % 2 == 0 ? Message::new_order(book, id, OrderFlags::of(Side::buy), {100 + id.value % 16}, {1})
                        : Message::cancel(id);
}

// Through the client library, to a devnet whose sequencer busy-polls. Returns final messages a second, flat
// out.
double measure_venue(const std::filesystem::path& directory, const Cores& cores, const Settings& settings,
                     size_t count, Stopwatch& watch) {
  Devnet devnet(
      directory, own_program(),
      {.voters = 1,
       .standbys = 0,
       .sequencer_settings = fmt::format("trading.busy_poll = true\ntrading.cpus = [{}]\n", cores.server)});
  NodeClient& venue = devnet.venue();
  DevnetWallet wallet(devnet.layout(), venue);
  const auto owners = wallet.accounts(std::array<std::string, 1>{"alice"});
  const SessionTicket ticket = wallet.traders(owners, test_funding(venue), "bench", {}).front().session;
  const BookId book = venue.find_book(test_book).value();
  Connection connection(venue);
  const Session& session = connection.attach(ticket, watch);
  const auto settle = [&] {
    for (const Time deadline = clock_now() + seconds(30); !session.settled(); connection.poll(millis(1))) {
      if (clock_now() > deadline) throw Failure("the venue does not answer");
    }
  };
  settle();

  run_on(cores.client, [&] {
    Schedule schedule(count);
    watch.schedule = &schedule;
    while (watch.final < schedule.count()) {
      if (schedule.due() && !connection.submit(ticket.id, nth_message(book, schedule.take())))
        throw Failure("the venue fell behind");
      connection.poll();
    }
    watch.schedule = nullptr;
  });

  const size_t flood = settings.scaled(4'000'000);
  const Time start = clock_now();
  for (size_t sent = 0; sent < flood && clock_now() < start + seconds(30); connection.poll(millis(1))) {
    while (sent < flood && connection.submit(ticket.id, nth_message(book, sent))) ++sent;
  }
  settle();
  return 1e9 / per(clock_now() - start, watch.tally.cancels * 2 - count - warm_up);
}

}  // namespace

void udp(const Settings& settings, Figures& figures) {
  const Cores cores = choose_cores();
  const size_t count = settings.scaled(100'000);
  const ScratchDirectory scratch;  // removed last, since that keeps the disk and a core busy
  Latency echo;
  Stopwatch watch;
  // Half before and half after, since a shared machine's speed drifts.
  measure_echo(cores, count / 2, echo);
  const double throughput = measure_venue(scratch.path(), cores, settings, count, watch);
  measure_echo(cores, count / 2, echo);

  figures.add("udp.rtt_over_echo", watch.round_trip.nanos_at(50) / echo.nanos_at(50));
  for (const auto& [name, latency] :
       {std::pair{"rtt", &watch.round_trip}, std::pair{"echo", &echo}, std::pair{"final", &watch.finality}}) {
    figures.add(fmt::format("udp.{}.p50_us", name), latency->nanos_at(50) / 1e3);
    figures.add(fmt::format("udp.{}.p99_us", name), latency->nanos_at(99) / 1e3);
  }
  figures.add("udp.final_msgs_per_s", static_cast<u64>(throughput));
  watch.tally.report("udp", figures);
}

}  // namespace sunbook::bench
