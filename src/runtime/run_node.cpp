#include "runtime/run_node.hpp"

#include <malloc.h>
#include <spdlog/spdlog.h>

#include <future>

#include "node/node.hpp"
#include "node/venue_files.hpp"
#include "runtime/files.hpp"
#include "runtime/http_io.hpp"
#include "runtime/order_ports.hpp"
#include "runtime/quic.hpp"
#include "runtime/thread_team.hpp"
#include "runtime/wan.hpp"
#include "runtime/worker.hpp"

namespace sunbook {
namespace {

// A quarter of what stops the log.
constexpr u64 pressing_backlog = u64{16} << 20U;

// Each request is a task for the state thread, which must get on with replay.
constexpr QuicLimits quic_limits{.requests = 256};

std::future<void> start_thread(const char* name, Urgency urgency, std::function<void()> body) {
  return std::async(std::launch::async, [name, urgency, body = std::move(body)] {
    pthread_setname_np(pthread_self(), name);
    set_urgency(urgency);
    body();
  });
}

void check_cpus(const NodeConfig& config, std::string_view key, const std::vector<u32>& cpus) {
  for (const u32 cpu : cpus) {
    if (!std::ranges::contains(allowed_cpus(), cpu))
      throw InputError(
          fmt::format("{}: {} lists {}, on which this process may not run", config.file.string(), key, cpu));
  }
}

// Gives way to orders and votes, but not while a window waits for the part, or the log soon would: it would
// then wait for seconds, and voters would give up on a sequencer that is only busy. A thread cannot take its
// priority back, so each leisurely stretch has a new one.
void run_at_leisure(const char* name, Worker& worker, Part& part, const Shared& shared,
                    const std::atomic<bool>& hurried) {
  for (bool more = true; more;) {
    start_thread(name, Urgency::background, [&] {
      more = worker.run(part, [&] { return !hurried && shared.backlog < pressing_backlog; });
    }).get();
    more = more && worker.run(part, [&] { return hurried || shared.backlog > pressing_backlog / 2; });
  }
}

NodeKeys read_keys(const NodeConfig& config) {
  return NodeKeys::from(config.genesis.chain
                            ? read_sealed_secret(config.key_file, config.passphrase_file, "a chain's node")
                            : read_secret(config.key_file, config.passphrase_file));
}

}  // namespace

void run_node(const NodeConfig& config, Companion* companion, const std::function<bool(SessionId)>& censors) {
  const bool has_clients = has_client_port(config.genesis, config.identity.role);
  check_cpus(config, "trading.cpus", config.cpus);
  check_cpus(config, "replay.cpus", config.replay_cpus);
  // Blocks come and go by the megabyte, and fresh pages cost more than filling them does.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
  check_founders(config.genesis, "the genesis");
  const Venue venue(config.genesis);
  const NodeKeys keys = read_keys(config);
  DirectoryDisk disk(config.data, DirectoryDisk::Access::owner);

  UdpSocket peer_socket(config.listen.peer, true);
  UdpSocket frame_socket(peer_socket, std::to_underlying(Channel::frames));
  ThreadTeam state_team({.lanes = config.replay_lanes, .cpus = config.replay_cpus});
  ThreadTeam trade_team({.lanes = config.lanes.count, .cpus = config.cpus, .spin = config.busy_poll});
  std::optional<OrderPorts> order_ports;
  if (has_clients) order_ports.emplace(config, trade_team);
  std::optional<UdpSocket> second_socket;
  if (config.listen.second.known()) second_socket.emplace(config.listen.second);
  WanSender log_to_peers(config, venue, peer_socket, second_socket ? *second_socket : peer_socket);
  UdpSender trade_to_peers(peer_socket);

  HttpServer http(config.http);
  std::optional<QuicServer> quic;
  if (config.quic.known()) quic.emplace(config.quic, keys.signing, quic_limits);

  std::optional<Node> owned;  // outlives the mail that is left
  Worker log(
      {.socket = &peer_socket, .second = second_socket ? &*second_socket : nullptr, .quiet = &frame_socket});
  Worker state({});
  Worker archive({});
  Worker trade({.socket = has_clients ? &*order_ports : nullptr, .spin = config.busy_poll});
  Node& node = owned.emplace(
      config, venue, keys, random_secret(),
      NodePorts{.disk = disk,
                .log_to_peers = log_to_peers,
                .trade_to_peers = trade_to_peers,
                .trade_to_clients = has_clients ? order_ports->sinks() : std::vector<DatagramSink*>{},
                .log_mail = log,
                .state_mail = state,
                .archive_mail = archive,
                .trade_mail = trade,
                .state_team = state_team,
                .trade_team = trade_team,
                .witness = companion != nullptr ? &companion->open(venue) : nullptr,
                .censors = censors});
  spdlog::info("{} is up at height {}; status at http://{}/v1/status", config.identity.name.view(),
               node.state().root().height.value, config.http.text());

  catch_stop_signals();
  std::array usual{
      start_thread("log", Urgency::prompt, [&] { log.run(node.log()); }),
      start_thread("state", Urgency::prompt,
                   [&] {
                     if (!config.replay_cpus.empty()) pin_thread(config.replay_cpus.front());
                     // On a chain, votes, final marks and the gate all wait for replay.
                     if (config.genesis.chain && can_join_a_crew(config.identity.role))
                       return void(state.run(node.state()));
                     run_at_leisure("state", state, node.state(), node.shared(), node.shared().hurried);
                   }),
      start_thread("archive", Urgency::prompt,
                   [&] { run_at_leisure("archive", archive, node.archive(), node.shared(), false); }),
      start_thread("trade", Urgency::prompt,
                   [&] {
                     if (!config.cpus.empty()) pin_thread(config.cpus.front());
                     trade.run(node.trade());
                   }),
      start_thread("http", Urgency::prompt,
                   [&] {
                     // A reassignment carries a whole window.
                     http.run(
                         [&](HttpRequest request, HttpReply reply) {
                           serve_http(node, std::move(request), std::move(reply));
                         },
                         [&](std::string_view target) {
                           return target == "/v1/reassignment/adopt" && node.shared().stranded
                                      ? most_commit_bytes(config.genesis.group_count)
                                      : 0;
                         });
                   }),
  };
  std::vector threads(std::from_range, usual | std::views::as_rvalue);
  if (quic) {
    threads.push_back(start_thread("quic", Urgency::background, [&] {
      quic->run([&](const Bytes& body, HttpReply reply) {
        serve_http(node, {.method = "POST", .target = "/v1/items", .body = std::string(text_of(body))},
                   std::move(reply));
      });
    }));
  }
  // A thread ends by itself only on a fault, and that stops the node.
  const auto ended = [](const std::future<void>& thread) {
    return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  };
  if (companion != nullptr) companion->serve(node);
  while (!stop_requested() && std::ranges::none_of(threads, ended) &&
         (companion == nullptr || !companion->has_failed()))
    wait_readable({}, millis(50));
  http.stop();
  if (quic) quic->stop();
  node.shared().log([](LogPart& part, Time) { part.hand_over(); });
  for (Worker* worker : {&trade, &log, &state}) worker->stop();
  threads.front().wait();
  node.shared().archive([](ArchivePart& part, Time) { part.sync(); });
  archive.stop();
  for (std::future<void>& thread : threads) thread.wait();
  if (companion != nullptr) companion->stop();
  for (std::future<void>& thread : threads) thread.get();
  spdlog::info("stopped at height {}", node.log().tip().height.value);
}

}  // namespace sunbook
