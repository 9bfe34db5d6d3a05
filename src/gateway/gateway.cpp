#include "gateway/gateway.hpp"

#include <spdlog/spdlog.h>

#include <semaphore>

#include "gateway/fix_server.hpp"
#include "gateway/front.hpp"
#include "node/node.hpp"
#include "runtime/clock.hpp"

namespace sunbook {
namespace {

using Mode = Database::Mode;

// Past this many, replay waits for the gateway's thread.
constexpr std::ptrdiff_t most_chronicles_waiting = 64;
constexpr u64 level_within_us = 2'000'000;

// All of it runs on one thread, so each answer sees one moment of the venue. Nothing leaves until the end of
// a turn, when what it rests on is on the disk.
class Works {
 public:
  Works(const NodeConfig& config, const Venue& venue)
      : config_(*config.gateway),
        owner_(encode(std::array{venue.id(), hash({encode(config_.group)})})),
        desk_(config.data / "desk.sqlite", Mode::durable, owner_),
        history_(MarketHistory(config.data / "history.sqlite", Mode::lazy, owner_)),
        archivist_(loop, history_,
                   {.history = MarketHistory(config.data / "history.sqlite", Mode::reading, owner_),
                    .desk = DeskStore(config.data / "desk.sqlite", Mode::reading, owner_)}),
        doorway_(loop, {.certificate = config_.certificate,
                        .private_key = config_.private_key,
                        .connections = config_.connections,
                        .connections_per_address = config_.connections_per_address}) {
    doorway_.listen(config_.http,
                    [this](const LinkPtr& link, bool admitted) { serve_web(loop, link, admitted, front_); });
    if (config_.fix.known())
      doorway_.listen(config_.fix,
                      [this](const LinkPtr& link, bool admitted) { fix_->greet(link, admitted); });
    loop.before_output = [this] { end_turn(); };
    loop.every(millis(250), [this] {
      broker_.give_up_on_late(clock_now());
      guard_.forget_old();
    });
  }

  Tracker::Start start() { return history_->start(); }
  void serve(Node& node) { node_ = &node; }

  void add(const ChroniclePtr& shared) {
    const Chronicle& chronicle = *shared;
    const bool moved = chronicle.epoch != mirror_.epoch();
    mirror_.add(chronicle);
    archivist_.add(shared);
    if (connection_ && (moved || !chronicle.sessions.empty())) connection_->aim(endpoints(), mirror_.epoch());
    broker_.add(chronicle);
    front_.add(chronicle);
    if (!ready_ && node_ != nullptr && guard_.is_ready() &&
        mirror_.time_us() > std::max(started_us_, unix_micros() - level_within_us))
      begin_trading();
  }

  Loop loop;

 private:
  [[nodiscard]] std::vector<Endpoint> endpoints() const {
    const Membership& membership = node_->shared().membership;
    std::vector<Endpoint> found;
    for (const NodeId number : membership.venue.all_nodes()) {
      const NodeIdentity& node = membership.venue.node(number);
      if (has_client_port(membership.venue.genesis(), node.role) &&
          (node.role == Role::voter || node.group == config_.group))
        found.push_back(endpoint_of(number, node, membership.addresses_of(number).orders));
    }
    std::ranges::stable_partition(found, [](const Endpoint& one) { return one.role != Role::voter; });
    return found;
  }

  void begin_trading() {
    ready_ = true;
    connection_.emplace(endpoints(), mirror_.epoch())
        .belong_to(node_->shared().membership.venue, config_.group);
    broker_.connect(*connection_);
    hear_venue();
    spdlog::info("the gateway is level with the venue at height {}, and serves {}", mirror_.height().value,
                 config_.http.text());
  }

  void hear_venue() {
    loop.when_readable(connection_->descriptor(), [this] {
      connection_->poll();
      hear_venue();
    });
  }

  void end_turn() {
    broker_.save();
    fix_->save();
    desk_.database().commit();
    if (connection_) {
      broker_.send();
      connection_->flush();
      // Only to have another turn by then.
      if (const Time due = connection_->due(), now = clock_now(); due < wake_at_ || wake_at_ <= now)
        loop.after((wake_at_ = std::min(due, now + seconds(1))) - now, [] {});
    }
    archivist_.end_turn();
  }

  const GatewayConfig& config_;
  Bytes owner_;
  DeskStore desk_;
  Scribe history_;
  Archivist archivist_;
  u64 started_us_ = unix_micros();
  // Update ids begin at the time, so that they rise across restarts too.
  Mirror mirror_{started_us_};
  Broker broker_{config_.group, {.mirror = mirror_, .history = history_, .desk = desk_}};
  Guard guard_{config_, broker_};
  bool ready_ = false;
  Services services_{.config = config_,
                     .loop = loop,
                     .mirror = mirror_,
                     .history = history_,
                     .desk = desk_,
                     .broker = broker_,
                     .guard = guard_,
                     .archivist = archivist_,
                     .ready = ready_};
  Front front_{services_, [this](HttpRequest request, HttpReply reply) {
                 serve_http(*node_, std::move(request), std::move(reply));
               }};
  std::unique_ptr<FixServer> fix_ = FixServer::make(services_);
  Doorway doorway_;
  Node* node_ = nullptr;
  std::optional<Connection> connection_;
  Time wake_at_ = never;
};

class Gateway final : public Companion {
 public:
  explicit Gateway(const NodeConfig& config) : config_(config) {}
  ~Gateway() override {
    if (works_) works_->loop.stop();
  }

  Witness& open(const Venue& venue) override {
    works_.emplace(config_, venue);
    tracker_.emplace(venue, config_.gateway->group, works_->start(),
                     [this](Chronicle chronicle) { hand_over(std::move(chronicle)); });
    thread_ = std::async(std::launch::async, [this] {
                pthread_setname_np(pthread_self(), "gateway");
                works_->loop.run();
              }).share();
    return *tracker_;
  }

  void serve(Node& node) override {
    works_->loop.post([this, &node] { works_->serve(node); });
  }

  [[nodiscard]] bool has_failed() const override {
    return thread_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }

  void stop() override {
    works_->loop.stop();
    thread_.get();
  }

 private:
  // On the thread that replays.
  void hand_over(Chronicle chronicle) {
    while (!room_.try_acquire_for(std::chrono::milliseconds(100))) {
      if (has_failed()) std::shared_future(thread_).get();
    }
    works_->loop.post([this, told = std::make_shared<const Chronicle>(std::move(chronicle))] {
      works_->add(told);
      room_.release();
    });
  }

  const NodeConfig& config_;
  std::counting_semaphore<> room_{most_chronicles_waiting};
  std::optional<Works> works_;
  std::optional<Tracker> tracker_;
  std::shared_future<void> thread_;
};

}  // namespace

std::unique_ptr<Companion> make_gateway(const NodeConfig& config) {
  return std::make_unique<Gateway>(config);
}

}  // namespace sunbook
