#include "venue/world.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <spdlog/spdlog.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <nlohmann/json.hpp>

namespace sunbook::test {
namespace {

Shape shape_of(const std::function<void(Shape&)>& adjust) {
  Shape shape{.voters = 1, .standbys = 0};
  shape.limits.orders = shape.limits.orders_per_account = 50'000;
  shape.limits.history_records = 200'000;
  if (adjust) adjust(shape);
  return shape;
}

}  // namespace

World::World(const std::function<void(Shape&)>& adjust) : sim::World(1, shape_of(adjust)) {
  spdlog::set_level(spdlog::level::off);
  for (Host& host : hosts) {
    host.on_failure = [&host] { ADD_FAILURE() << host.name() << " stopped: " << host.failure; };
    host.start();
  }
  run_until("the venue opens", [&] {
    return primary.leading() &&
           std::ranges::all_of(hosts, [](const Host& host) { return host.node->shared().current.load(); });
  });
  transact(admin, CreateAsset{*Symbol::from("BASE")});
  transact(admin, CreateAsset{*Symbol::from("QUOTE")});
  transact(admin,
           CreateBook{{.base = {1}, .quote = {2}, .taker_fee_ppm = 500, .fee_account = add_account()}});
}

void World::settle() {
  const auto settled = [&] {
    return std::ranges::all_of(
        traders, [](const Trader& trader) { return trader.asleep() || trader.session.settled(); });
  };
  run_until("the traders' messages become final", settled);
  for (Trader& trader : traders) {
    if (!trader.asleep()) trader.submit_barrier();
  }
  run_until("the traders' barriers become final", settled);
  run_for(millis(10));  // a node's state is handed its commits in batches
}

HttpResponse World::http(Host& host, const HttpRequest& request) {
  std::optional<HttpResponse> answer;
  serve_http(*host.node, request, [&](HttpResponse response) { answer = std::move(response); });
  run_until("an HTTP answer", [&] { return answer.has_value(); });
  return *answer;
}

nlohmann::json World::get(Host& host, const std::string& target) {
  return nlohmann::json::parse(http(host, {.method = "GET", .target = target}).body);
}

nlohmann::json World::submit(Host& host, const std::vector<Transaction>& transactions) {
  std::optional<HttpResponse> answer;
  post(host, transactions, [&](HttpResponse response) { answer = std::move(response); });
  run_until("an HTTP answer", [&] { return answer.has_value(); });
  return nlohmann::json::parse(answer->body);
}

Outcome World::transact(AccountId signer, const Action& action) {
  const Transaction transaction = next_transaction(signer, action);
  nlohmann::json result;
  run_until("a transaction becomes final",
            [&] { return (result = submit(voter, {transaction}).at(0)).at("status") != "pending"; });
  return {enum_named<Reason>(boost::to_lower_copy(result.value("reason", ""))).value(),
          result.value("created", 0U)};
}

AccountId World::add_account() {
  const AccountId id{++accounts_};
  transact(admin, CreateAccount{.name = *Name::from(fmt::format("account {}", id.value)),
                                .owner = key_of(id).public_key});
  run_until("an account is admitted",
            [&] { return voter.node->state().replica().of(first_group).state().has_account(id); });
  for (const AssetId asset : {AssetId{1}, AssetId{2}}) {
    EXPECT_EQ(transact(admin, Credit{.account = id, .asset = asset, .amount = {1'000'000'000}}).reason,
              Reason::ok);
  }
  return id;
}

SessionSetup World::open_session(AccountId account, u32 disconnect_ms, u32 rate) {
  const Secret secret = hash({encode(random.next())});
  const OpenSession opening{
      .key = exchange_public_key(secret), .messages_per_second = rate, .disconnect_ms = disconnect_ms};
  return session_setup({transact(account, opening).created}, secret);
}

Trader& World::attach(const SessionSetup& setup) {
  Trader& trader = traders.emplace_back(*this, setup);
  run_until("a trader attaches", [&] { return trader.session.settled(); });
  return trader;
}

std::vector<Packet> World::inject(ByteView bytes, const Address& from, Duration waited) {
  std::vector<Packet> sent;
  primary.on_send = [&](const Packet& packet) {
    sent.push_back(packet);
    return true;
  };
  primary.node->trade().receive(std::array{Datagram{.bytes = bytes, .peer = from, .waited = waited}},
                                primary.clock());
  primary.on_send = {};
  primary.resume();  // for the tick that follows any datagram
  return sent;
}

std::vector<Commit> World::stored_log(Host& host) const {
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
