#include "venue/world.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <spdlog/spdlog.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <nlohmann/json.hpp>

namespace sunbook::test {
namespace {

constexpr Duration step_size = micros(500);

NodeKeys keys_of(NodeId node) {
  return NodeKeys::from(Secret{static_cast<u8>(node.value + 1)}, cheap_signatures());
}

Venue two_node_venue() {
  Genesis genesis = make_venue(World::limits).genesis();
  genesis.nodes = {keys_of({0}).identity(*Name::from("seq"), Role::sequencer),
                   keys_of({1}).identity(*Name::from("voter"), Role::voter)};
  return Venue(genesis, cheap_signatures());
}

}  // namespace

void Endpoint::send(std::span<const Datagram> datagrams) {
  for (const Datagram& datagram : datagrams) world_.send(address, datagram);
}

Trader::Trader(World& world, u16 port, const SessionSetup& session_setup)
    : setup(session_setup), endpoint(world, port), session(setup, outbox, *this) {}

void Trader::on_executed(RecordSeq number, const Record& record) {
  EXPECT_FALSE(final.contains(number));
  EXPECT_TRUE(unfinal.empty() || unfinal.rbegin()->first + 1 == number);
  unfinal[number] = record;
}

void Trader::on_final(RecordSeq number, const Record& record) {
  ASSERT_FALSE(unfinal.empty());
  EXPECT_TRUE(unfinal.begin()->first == number && unfinal.begin()->second == record);
  unfinal.erase(number);
  final[number] = record;
}

void Trader::on_voided(RecordSeq first) {
  EXPECT_TRUE(unfinal.contains(first));
  voided += std::erase_if(unfinal, [&](const auto& entry) { return entry.first >= first; });
}

void Trader::on_lost(RecordSeq first, RecordSeq next) {
  lost += next - first;
  unfinal.clear();
}

void Trader::submit(const Message& message) {
  ASSERT_TRUE(session.submit(message));
  sent.push_back(message);
}

World::World(u64 seed, const std::function<void(NodeConfig&)>& configure)
    : random(seed), venue(two_node_venue()) {
  spdlog::set_level(spdlog::level::off);
  for (Host* host : {&sequencer, &voter}) {
    host->config = {.genesis = venue.genesis(),
                    .self = {static_cast<u8>(host == &voter)},
                    .nodes = {{.peer = sequencer.peer.address, .orders = sequencer.orders.address},
                              {.peer = voter.peer.address}},
                    .storage = {.segment_bytes = 32'768, .snapshot_bytes = 16'384},
                    .history_records = 200'000};
    if (configure) configure(host->config);
    start(*host);
  }
  run_for(millis(5));
  transact(admin, CreateAsset{*Symbol::from("BASE")});
  transact(admin, CreateAsset{*Symbol::from("QUOTE")});
  transact(admin,
           CreateBook{{.base = {1}, .quote = {2}, .taker_fee_ppm = 500, .fee_account = add_account()}});
}

void World::start(Host& host) {
  host.failure.clear();
  host.node =
      std::make_unique<Node>(host.config, venue, keys_of(host.config.self), hash({encode(random.next())}),
                             NodePorts{.disk = host.disk,
                                       .log_to_peers = host.peer,
                                       .trade_to_peers = host.peer,
                                       .trade_to_clients = host.orders,
                                       .log_mail = host.inboxes[0],
                                       .state_mail = host.inboxes[1],
                                       .trade_mail = host.inboxes[2]});
}

void World::crash(Host& host) {
  for (Inbox& inbox : host.inboxes) inbox.tasks.clear();
  host.node.reset();
  host.paused = false;
  host.disk.cut_power(random);
}

void World::send(const Address& from, const Datagram& datagram) {
  EXPECT_LE(datagram.bytes.size(), max_datagram);
  Sent sent{.from = from, .to = datagram.peer, .bytes = {datagram.bytes.begin(), datagram.bytes.end()}};
  if (tap_ != nullptr) tap_->push_back(sent);
  if ((blocked && blocked(sent)) || random.percent(faults.loss_percent)) return;
  if (random.percent(faults.duplicate_percent)) in_flight_.emplace(now + millis(random.below(300)), sent);
  if (random.percent(faults.corrupt_percent))
    sent.bytes[random.below(sent.bytes.size())] ^= static_cast<u8>(random.between(1, 255));
  in_flight_.emplace(now + Duration{1 + random.below(faults.jitter.value + 1)}, std::move(sent));
}

void World::deliver(const Sent& sent) {
  const std::array datagram{Datagram{.bytes = sent.bytes, .peer = sent.from}};
  for (Host* host : {&sequencer, &voter}) {
    if (!host->node || host->paused) continue;
    try {
      if (sent.to == host->peer.address) host->node->log().receive(datagram, now + host->clock_error);
      if (sent.to == host->orders.address) host->node->trade().receive(datagram, now + host->clock_error);
    } catch (const Failure& failure) {
      crash(*host);
      host->failure = failure.what();
    }
  }
  for (Trader& trader : traders) {
    if (sent.to == trader.endpoint.address && !trader.asleep) trader.session.receive(sent.bytes, now);
  }
}

void World::drive(Host& host) {
  if (!host.node || host.paused) return;
  const std::array<Part*, 3> parts{&host.node->log(), &host.node->state(), &host.node->trade()};
  try {
    for (size_t i = 0; i < parts.size(); ++i) {
      for (Task& task : std::exchange(host.inboxes[i].tasks, {})) task(now + host.clock_error);
      parts[i]->tick(now + host.clock_error);
    }
  } catch (const Failure& failure) {
    crash(host);
    host.failure = failure.what();
  }
}

void World::step() {
  now = now + step_size;
  while (!in_flight_.empty() && in_flight_.begin()->first <= now)
    deliver(in_flight_.extract(in_flight_.begin()).mapped());
  drive(sequencer);
  drive(voter);
  for (Trader& trader : traders) {
    if (trader.asleep) continue;
    trader.session.tick(now);
    trader.outbox.flush();
  }
}

void World::run_for(Duration span) {
  for (const Time end = now + span; now < end;) step();
}

void World::run_until(const std::function<bool()>& done) {
  for (const Time end = now + seconds(60); !done(); step()) {
    if (now > end) throw std::runtime_error("no progress; " + sequencer.failure + voter.failure);
  }
}

void World::settle() {
  const auto settled = [&] {
    return std::ranges::all_of(
        traders, [](const Trader& trader) { return trader.asleep || trader.session.settled(); });
  };
  run_until(settled);
  for (Trader& trader : traders) {
    if (!trader.asleep) trader.session.submit_barrier();
  }
  run_until(settled);
}

HttpResponse World::http(Host& host, const HttpRequest& request) {
  std::optional<HttpResponse> answer;
  serve_http(*host.node, request, [&](HttpResponse response) { answer = std::move(response); });
  run_until([&] { return answer.has_value(); });
  return *answer;
}

nlohmann::json World::post(Host& host, const std::vector<Transaction>& transactions) {
  const HttpRequest request{
      .method = "POST", .target = "/v1/transactions", .body = std::string(text_of(encode(transactions)))};
  return nlohmann::json::parse(http(host, request).body);
}

Transaction World::next_transaction(AccountId signer, const Action& action) {
  return make_transaction(venue, key_of(signer), signer, ++nonces_[{signer, group_of(action)}], action);
}

Outcome World::transact(AccountId signer, const Action& action) {
  const Transaction transaction = next_transaction(signer, action);
  nlohmann::json result;
  run_until([&] { return (result = post(voter, {transaction}).at(0)).at("status") != "pending"; });
  return {enum_named<Reason>(boost::to_lower_copy(result.value("reason", ""))).value(),
          result.value("created", 0U)};
}

AccountId World::add_account() {
  const AccountId id{++accounts_};
  transact(admin, CreateAccount{.name = *Name::from(fmt::format("account {}", id.value)),
                                .owner = key_of(id).public_key});
  run_until([&] { return voter.node->state().replica().engine().state().has_account(id); });
  for (const AssetId asset : {AssetId{1}, AssetId{2}}) {
    EXPECT_EQ(transact(admin, Credit{.account = id, .asset = asset, .amount = {1'000'000'000}}).reason,
              Reason::ok);
  }
  return id;
}

SessionSetup World::open_session(AccountId account, u32 disconnect_ms, u32 rate) {
  const Secret secret = hash({encode(random.next())});
  const PublicKey key = exchange_public_key(secret);
  const Secret shared = shared_secret(secret, venue.genesis().nodes[0].exchange_key).value();
  return {
      .id = {transact(account,
                      OpenSession{.key = key, .messages_per_second = rate, .disconnect_ms = disconnect_ms})
                 .created},
      .keys = derive_session_keys(shared, key, {}, {}),
      .sequencer = sequencer.orders.address,
      .first_record = RecordSeq{1}};
}

Trader& World::attach(const SessionSetup& setup) {
  Trader& trader = traders.emplace_back(*this, static_cast<u16>(100 + traders.size()), setup);
  run_until([&] { return trader.session.settled(); });
  return trader;
}

std::vector<World::Sent> World::inject(ByteView bytes, const Address& from, Duration waited) {
  std::vector<Sent> sent;
  tap_ = &sent;
  sequencer.node->trade().receive(std::array{Datagram{.bytes = bytes, .peer = from, .waited = waited}}, now);
  tap_ = nullptr;
  return sent;
}

SequencerCounters World::counters() {
  SequencerCounters counted;
  sequencer.node->trade().counters([&](const SequencerCounters& counters) { counted = counters; });
  step();
  return counted;
}

std::vector<Commit> World::stored_log(Host& host) {
  LogStore log(host.disk, venue.id(), {});
  std::vector<Commit> commits;
  for (Height height = log.first(); height < log.end(); ++height)
    commits.push_back(decode<Commit>(log.read(height)).value());
  return commits;
}

std::string describe(const std::map<RecordSeq, Record>& records) {
  std::string text;
  for (const auto& [number, record] : records) {
    text += fmt::format("{}{}", text.empty() ? "" : "; ", name_of(record.kind));
    if (record.kind == RecordKind::reject) {
      text += fmt::format(" {} {}", record.id.value, reason_text(record.reason()));
    } else if (record.kind < RecordKind::reject) {
      text += fmt::format(" {} {} {}", record.id.value, record.price.value, record.qty.value);
      if (record.cause() != Cause::none) text += fmt::format(" {}", name_of(record.cause()));
    }
  }
  return text;
}

}  // namespace sunbook::test
