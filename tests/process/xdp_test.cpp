// AF_XDP over a veth pair, between two network namespaces that only this process holds.
#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <boost/algorithm/string/replace.hpp>

#include "process/cluster.hpp"
#include "runtime/clock.hpp"
#include "runtime/order_ports.hpp"

namespace sunbook::test {
namespace {

constexpr auto ip_tool = "/sbin/ip";
constexpr auto venue_mac = "02:00:00:00:00:01";

Descriptor this_namespace() {
  return {open("/proc/thread-self/ns/net", O_RDONLY), "cannot open the namespace"};
}
void enter(const Descriptor& space) { ASSERT_EQ(setns(space.get(), CLONE_NEWNET), 0); }

// The venue's side has no route to the client's, so any answer has bypassed the kernel.
class Xdp : public Cluster {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(ip_tool) || unshare(CLONE_NEWNET) != 0)
      GTEST_SKIP() << "this needs iproute2, and the privilege to make a network namespace";
    client_side = this_namespace();
    ip({"link", "set", "lo", "up"});
    ASSERT_EQ(unshare(CLONE_NEWNET), 0);
    venue_side = this_namespace();
    ip({"link", "set", "lo", "up"});
  }

  void TearDown() override {
    Cluster::TearDown();
    running.reset();
    if (!IsSkipped()) enter(home_);
  }

  void ip(const Command& arguments) {
    Child child(scratch.path(), arguments, ip_tool);
    ASSERT_EQ(child.finish(), 0) << child.errors();
  }

  // The venue's address is on its loopback device, which gives it no route.
  void connect(const std::string& queues, const std::string& venue, const std::string& client) {
    ip({"link",        "add",
        "venue",       "address",
        venue_mac,     "numrxqueues",
        queues,        "numtxqueues",
        queues,        "type",
        "veth",        "peer",
        "name",        "client",
        "numrxqueues", queues,
        "numtxqueues", queues,
        "netns",       fmt::format("/proc/{}/fd/{}", getpid(), client_side.get())});
    ip({"link", "set", "venue", "up"});
    ip({"address", "add", venue, "dev", "lo", "nodad"});
    enter(client_side);
    ip({"address", "add", client, "dev", "client", "nodad"});
    ip({"link", "set", "client", "up"});
    ip({"neighbour", "add", venue, "lladdr", venue_mac, "dev", "client"});
    enter(venue_side);
  }

  // Many ports, since a hash of them chooses the queue, as a NIC's steering rule would choose by the lane's.
  void echo_on_two_lanes(const std::string& venue, const std::string& client, const std::string& any) {
    NodeConfig config{.listen = {.orders = Address::parse(venue).value()},
                      .lanes = {.count = 2},
                      .xdp = XdpConfig{.device = "venue"}};
    OrderPorts ports(config, one_thread());
    enter(client_side);
    std::array<bool, 2> echoed{};
    for (u8 attempt = 0; attempt < 100 && !(echoed[0] && echoed[1]); ++attempt) {
      const u8 lane = attempt % 2;
      UdpSocket socket(Address::parse(any).value());
      Address to = config.listen.orders;
      to.port += lane;
      const Bytes sent(max_datagram - attempt, attempt);
      UdpSender(socket).send(std::array{Datagram{.bytes = sent, .peer = to}});
      sleep_for(millis(10));
      for (const Datagram& datagram : ports.receive()) {
        EXPECT_EQ(datagram.peer.host(), client);
        EXPECT_GT(datagram.waited, millis(1));
        EXPECT_LT(datagram.waited, seconds(30));
        ports.sinks().at(datagram.lane)->send({&datagram, 1});
      }
      wait_readable({socket.fd()}, millis(10));
      for (const Datagram& datagram : socket.receive()) {
        EXPECT_TRUE(std::ranges::equal(datagram.bytes, sent));
        EXPECT_EQ(datagram.peer, to);
        echoed[lane] = true;
      }
    }
    EXPECT_EQ(echoed, (std::array{true, true}));
  }

  // Returns the sequencer's configuration file.
  std::string lay_out_devnet(const std::string& device) {
    std::filesystem::create_directories(dir);
    const DevnetLayout layout(dir);
    layout.prepare(
        {.voters = 1,
         .standbys = 0,
         .sequencer_settings = fmt::format("trading.transport = 'xdp'\ntrading.device = '{}'\n", device)});
    const std::string orders = layout.configs().front().own.orders.text();
    for (const NodeConfig& node : layout.configs())
      write_file(node.file, boost::replace_all_copy(read_file(node.file), orders, "10.77.0.1:9000"));
    return layout.configs().front().file;
  }

  Descriptor client_side;
  Descriptor venue_side;

 private:
  Descriptor home_ = this_namespace();
};

TEST_F(Xdp, EachLaneHasAQueue) {
  connect("2", "10.77.0.1", "10.77.0.2/24");
  echo_on_two_lanes("10.77.0.1:9000", "10.77.0.2", "0.0.0.0:0");
}

TEST_F(Xdp, EachLaneHasAQueueOnIpv6) {
  connect("2", "fd77::1", "fd77::2/64");
  echo_on_two_lanes("[fd77::1]:9000", "fd77::2", "[::]:0");
}

TEST_F(Xdp, AClientTradesWithANode) {
  connect("1", "10.77.0.1", "10.77.0.2/24");
  lay_out_devnet("venue");
  start();
  NodeClient& venue = running->venue();
  DevnetWallet wallet(running->layout(), venue);
  const auto trader =
      wallet.traders(wallet.accounts(std::vector<std::string>{"alice"}), test_funding(venue), "test", {})
          .front();
  const BookId book = venue.find_book(test_book).value();
  struct Fills final : Listener {
    void on_final(RecordSeq /*number*/, const Record& record) override {
      count += record.kind == RecordKind::fill ? 1U : 0U;
    }
    u32 count = 0;
  } fills;

  enter(client_side);
  Connection connection(venue);
  enter(venue_side);
  const Session& session = connection.attach(trader.session, fills);
  constexpr u32 orders = 60'000;  // more packets than a ring has frames
  for (u32 id = 1; id <= orders; ++id) {
    const OrderFlags flags =
        OrderFlags::of(id % 2 == 0 ? Side::buy : Side::sell, {}, false, SelfTrade::allow);
    ASSERT_TRUE(connection.submit(session.id(), Message::new_order(book, {id}, flags, {100}, {1})));
  }
  for (const Time end = clock_now() + seconds(60); !session.settled() && clock_now() < end;)
    connection.poll(millis(1));
  EXPECT_EQ(fills.count, orders);
}

TEST_F(Xdp, ANodeSaysWhyItCannotUseIt) {
  connect("1", "10.77.0.1", "10.77.0.2/24");
  const std::string config = lay_out_devnet("nowhere");
  fail(1, "AF_XDP on nowhere: cannot find the device", {"node", "--config", config});
  write_file(config, boost::replace_all_copy(read_file(config), "'nowhere'", "'venue'\ntrading.lanes = 2"));
  fail(1, "cannot use queue 1", {"node", "--config", config});

  Child unprivileged(scratch.path(), {"--bounding-set=-all", SUNBOOK_PROGRAM, "node", "--config", config},
                     "/usr/bin/setpriv");
  EXPECT_EQ(unprivileged.finish(), 1);
  EXPECT_TRUE(unprivileged.errors().contains("It needs CAP_NET_ADMIN")) << unprivileged.errors();
}

}  // namespace
}  // namespace sunbook::test
