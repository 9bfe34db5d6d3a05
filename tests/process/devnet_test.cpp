#include <csignal>
#include <list>

#include "core/random.hpp"
#include "devnet/devnet.hpp"
#include "process/program.hpp"
#include "runtime/clock.hpp"

namespace sunbook::test {
namespace {

using DevnetRuns = Program;

TEST_F(DevnetRuns, BotsTradeAndAnInterruptStopsEveryProcess) {
  start_devnet({});
  NodeClient venue = DevnetLayout(dir).client(seconds(30));
  eventually([&] { return venue.get("/v1/books/1").at("trades").size() > 3; });
  const auto nodes = nlohmann::json::parse(succeed({"status", "--dir", dir, "--json"})).at("nodes");
  ASSERT_EQ(nodes.size(), 7U);
  EXPECT_EQ(nodes.back().at("role"), "gateway");
  for (const auto& node : nodes | std::views::take(6)) {
    const std::string role = node.at("role");
    const bool sequences = node.value("name", "").starts_with("tyo-seq-");
    EXPECT_TRUE(sequences ? role == "sequencer" || role == "standby" : role == "voter") << node;
    EXPECT_GT(node.value("final_height", 0), 0);
  }
  fail(1, "running", {"devnet", "--dir", dir});
  fail(1, "another process", {"node", "--config", manifest["nodes"][0]["config"]});

  stop_devnet();
  for (const auto& node : manifest["nodes"]) EXPECT_NE(kill(node["pid"].get<int>(), 0), 0);
  EXPECT_FALSE(std::filesystem::exists(dir + "/devnet.json"));
  fail(1, "no status", {"status", "--dir", dir});
  fail(2, "has 4", {"devnet", "--dir", dir, "--voters", "7"});
}

TEST_F(DevnetRuns, TheOptionsShapeANewDevnet) {
  fail(2, "--reference-voters", {"devnet", "--dir", dir, "--voters", "1", "--reference-voters", "2"});
  start_devnet({"--no-bots", "--voters", "1", "--reference-voters", "1", "--standbys", "0", "--observers",
                "1", "--no-gateway"});
  const auto nodes = nlohmann::json::parse(succeed({"status", "--dir", dir, "--json"})).at("nodes");
  ASSERT_EQ(nodes.size(), 3U);
  EXPECT_EQ(nodes[1].value("engine", ""), "reference");
  EXPECT_EQ(nodes[2].value("role", ""), "observer");
  EXPECT_EQ(send("new,alice,1,sell,101,10\n"), "ack,alice,1,101,10,\n");
}

TEST_F(DevnetRuns, SendGivesEachAccountWhatMatchGives) {
  start_devnet();
  for (const std::string name :
       {"self-trade-modes", "extremes", "ids", "replace-counts-fills", "fok-and-self-trade"}) {
    const std::string path = source_directory / "tests" / "cases" / name;
    EXPECT_EQ(by_account(succeed({"send", path + ".csv", "--dir", dir})),
              by_account(read_file(path + ".events.csv")))
        << name;
    send("cancel_all,a\ncancel_all,b\ncancel_all,c\n");
  }
  fail(2, "line 4", {"send", source_directory / "tests/cases/auction-band-edges.csv", "--dir", dir});
}

TEST_F(DevnetRuns, SendTradesTheRealFlow) {
  if (!std::filesystem::exists(outside_file("data/cme-es.csv")))
    GTEST_SKIP() << "the real order flow is not here";
  // Each of its thousands of changes of account waits for finality, which takes one voter the least work.
  start_devnet({"--voters", "1", "--standbys", "0"});
  EXPECT_TRUE(by_account(succeed({"send", outside_file("data/cme-es.csv"), "--dir", dir})) ==
              by_account(read_file(outside_file("data/cme-es.events.csv"))));
}

TEST_F(DevnetRuns, OrdersOutliveAKilledDevnetWhosePortWasTaken) {
  start_devnet();
  EXPECT_EQ(send("new,=alice/é,1,sell,101,10\n"), "ack,'=alice/é,1,101,10,\n");
  devnet.reset();
  std::optional<UdpSocket> squatter;
  eventually([&] {
    try {
      for (const NodeConfig& node : DevnetLayout(dir).configs())
        DirectoryDisk(node.data, DirectoryDisk::Access::owner);
      return squatter.emplace(DevnetLayout(dir).configs()[0].listen.orders).fd() >= 0;
    } catch (const Failure&) {
      return false;
    }
  });
  start_devnet();
  EXPECT_EQ(send("new,bob,1,buy,101,4\n"), "fill,bob,1,101,4,taker\n");
  EXPECT_EQ(send("cancel,=alice/é,1\n"), "out,'=alice/é,1,101,6,cancel\n");
}

TEST_F(DevnetRuns, TheExampleMarketMakerCountsItsFills) {
  start_devnet();
  const std::string key = scratch.path() / "maker.key";
  succeed({"keygen", "--out", key});
  succeed({"admin", "create-account", "maker", "--owner", key + ".pub", "--dir", dir});
  for (const char* asset : {"TEST", "USD"})
    succeed({"admin", "credit", "maker", asset, "100000", "--dir", dir});
  send("new,alice,1,sell,50,3\n");
  Child maker(scratch.path(), {"maker", key, "TEST/USD", "100", DevnetLayout(dir).urls().front().text()},
              SUNBOOK_EXAMPLE);
  NodeClient venue = DevnetLayout(dir).client(seconds(30));
  eventually([&] { return !venue.get("/v1/books/2").at("trades").empty(); });
  kill(maker.process().pid(), SIGINT);
  EXPECT_EQ(maker.finish(), 0) << maker.errors();
  EXPECT_EQ(maker.out(), "fills 1 lots 3 cash -150\n");
  EXPECT_TRUE(venue.get("/v1/books/2").at("bids").empty());
}

TEST_F(DevnetRuns, AnyDatagramLeavesTheVenueRunning) {
  start_devnet();
  const UdpSocket socket(Address::loopback(0));
  UdpSender sender(socket);
  Random random(1);
  for (const NodeConfig& node : DevnetLayout(dir).configs()) {
    for (const Address& to : {node.listen.peer, node.listen.orders}) {
      for (size_t i = 0; i < 300 && to.known(); ++i) {
        Bytes noise(i < 290 ? i : random.below(65'000));
        for (u8& byte : noise) byte = static_cast<u8>(random.below(i % 2 == 0 ? 3 : 256));
        sender.send(std::array{Datagram{.bytes = noise, .peer = to}});
      }
    }
  }
  EXPECT_EQ(send("new,alice,1,sell,101,10\n"), "ack,alice,1,101,10,\n");
}

TEST_F(DevnetRuns, TheAdminRunsABookFromItsCreation) {
  start_devnet();
  const auto admin_command = [&](Command command) {
    command.insert(command.begin(), "admin");
    command.append_range(Command{"--dir", dir, "--json"});
    return command;
  };
  const auto run = [&](const Command& command) {
    return nlohmann::json::parse(succeed(admin_command(command)));
  };
  run({"create-asset", "ETH", "--decimals", "18"});
  fail(2, "--tick times --lot",
       admin_command({"create-book", "ETH/USDT", "--tick", "0.001", "--lot", "0.0001"}));
  EXPECT_EQ(run({"create-book", "ETH/USDT", "--tick", "0.01", "--lot", "0.001"}).value("id", 0), 3);
  EXPECT_EQ(run({"books"})["books"][2].value("tick_value", ""), "10");
  run({"create-account", "carol"});
  fail(1, "NAME_TAKEN", admin_command({"create-account", "carol"}));
  run({"credit", "carol", "ETH", "1.5"});
  run({"debit", "carol", "ETH", "0.25"});
  fail(1, "INSUFFICIENT_FUNDS", admin_command({"debit", "carol", "ETH", "2"}));
  fail(2, "plain number", admin_command({"credit", "carol", "ETH", "1,5"}));
  fail(2, "no account", admin_command({"credit", "nobody", "ETH", "1"}));
  EXPECT_EQ(run({"account", "carol"})["balances"][4].value("available", ""), "1250000000000000000");

  send("new,carol,1,sell,101,10\n");
  run({"freeze", "carol"});
  EXPECT_EQ(run({"account", "carol"}).value("open_orders", -1), 0);
  fail(2, "--max-qty or --collar-ppm", {"admin", "limit", "TEST/USD", "--dir", dir});
  run({"limit", "TEST/USD", "--max-qty", "5"});
  EXPECT_EQ(send("new,carol,1,sell,101,1\n"), "reject,carol,1,,,ACCOUNT_FROZEN\n");
  run({"unfreeze", "carol"});
  EXPECT_EQ(send("new,carol,1,sell,101,6\n"), "reject,carol,1,,,ORDER_TOO_LARGE\n");
  run({"halt", "TEST/USD"});
  EXPECT_EQ(send("new,carol,1,sell,101,1\n"), "reject,carol,1,,,BOOK_HALTED\n");
  run({"resume", "TEST/USD", "--collect-ms", "0", "--reference", "100"});
  eventually([&] { return run({"books"})["books"][1].value("phase", "") == "continuous"; });
}

TEST_F(DevnetRuns, ACreditThatTimedOutCanBeLookedUp) {
  start_devnet();
  const std::array<int, 2> voters{manifest["nodes"][3]["pid"], manifest["nodes"][4]["pid"]};
  for (const int voter : voters) kill(voter, SIGSTOP);
  Child credit(scratch.path(), {"admin", "credit", "bob", "USD", "1", "--dir", dir, "--timeout", "1"});
  EXPECT_EQ(credit.finish(), 1);
  for (const int voter : voters) kill(voter, SIGCONT);
  const std::string errors = credit.errors();
  ASSERT_TRUE(errors.contains("sunbook admin outcome ")) << errors;

  Child outcome(scratch.path(), {"admin", "outcome", errors.substr(errors.size() - 65, 64), "--dir", dir});
  const bool took_effect = outcome.finish() == 0;
  const auto statement = nlohmann::json::parse(succeed({"admin", "account", "bob", "--dir", dir, "--json"}));
  EXPECT_EQ(statement["balances"][3].value("available", ""), took_effect ? "1" : "0") << outcome.errors();
  fail(1, "can no longer take effect", {"admin", "outcome", std::string(64, '0'), "--dir", dir});
}

TEST(Udp, RunsOfDatagramsArriveAsTheyWereSent) {
  UdpSocket receiver(Address::loopback(0));
  const UdpSocket socket(Address::loopback(0));
  std::vector<Bytes> sent;
  std::vector<Datagram> datagrams;
  datagrams.reserve(150);
  for (u8 i = 0; i < 150; ++i) {
    datagrams.push_back({.bytes = sent.emplace_back(i % 70 == 69 ? i : 300, i), .peer = receiver.address()});
  }
  UdpSender(socket).send(datagrams);

  std::vector<Bytes> received;
  eventually([&] {
    for (const Datagram& datagram : receiver.receive()) {
      received.emplace_back(datagram.bytes.begin(), datagram.bytes.end());
      EXPECT_EQ(datagram.peer, socket.address());
    }
    return received.size() >= sent.size();
  });
  EXPECT_EQ(received, sent);
}

TEST_F(DevnetRuns, APacketThatWaitedOutAStallIsTurnedAwayAndSentAgain) {
  start_devnet({"--no-bots", "--standbys", "0"});  // or the stall would end the tenure
  NodeClient venue = DevnetLayout(dir).client(seconds(30));
  DevnetWallet wallet(DevnetLayout(dir), venue);
  const SessionTicket ticket =
      open_session(venue, wallet.accounts(std::array<std::string, 1>{"alice"}).front());
  Listener listener;
  Connection connection(venue);
  const Session& session = connection.attach(ticket, listener);
  const auto settled = [&] {
    connection.poll();
    return session.settled();
  };
  eventually(settled);

  const int sequencer = manifest["nodes"][0]["pid"];
  kill(sequencer, SIGSTOP);
  eventually(
      [&] { return read_file("/proc/" + std::to_string(sequencer) + "/status").contains("(stopped)"); });
  sleep_for(millis(100));  // for its other threads to stop too
  connection.submit(ticket.id, Message::cancel_all());
  connection.flush();
  sleep_for(millis(150));
  kill(sequencer, SIGCONT);
  eventually(settled);
  EXPECT_GT(metric(DevnetLayout(dir).configs().front().http, "sunbook_busy_total"), 0U);
}

TEST_F(DevnetRuns, IdleConnectionsLockNobodyOut) {
  start_devnet();
  const NodeConfig node = DevnetLayout(dir).configs().front();
  std::vector<Descriptor> idle;
  while (idle.size() < 300) {
    sockaddr_in6 address{};
    const socklen_t size = to_sockaddr(node.http, address);
    const int fd = idle.emplace_back(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket").get();
    ASSERT_EQ(connect(fd, reinterpret_cast<sockaddr*>(&address), size), 0);
  }
  EXPECT_TRUE(succeed({"status", "--url", node.http.text()}).contains("tyo-seq-0"));
}

TEST_F(DevnetRuns, IdenticalCreditsAtTheSameTimeAllCount) {
  start_devnet();
  std::list<Child> credits;
  for (int i = 0; i < 6; ++i)
    credits.emplace_back(scratch.path(), Command{"admin", "credit", "bob", "USD", "1", "--dir", dir});
  for (Child& credit : credits) EXPECT_EQ(credit.finish(), 0) << credit.errors();
  const auto statement = nlohmann::json::parse(succeed({"admin", "account", "bob", "--dir", dir, "--json"}));
  EXPECT_EQ(statement["balances"][3].value("available", ""), "6");
}

}  // namespace
}  // namespace sunbook::test
