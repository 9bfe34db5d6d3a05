#include "runtime/quic.hpp"

#include <gtest/gtest.h>
#include <pthread.h>

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <random>
#include <thread>

#include "core/codec.hpp"
#include "core/result.hpp"
#include "runtime/clock.hpp"
#include "runtime/quic_inside.hpp"
#include "runtime/udp.hpp"

namespace sunbook {
namespace {

constexpr Duration ample = seconds(30);
constexpr Duration brief = millis(500);
constexpr std::string_view refused = "the server refused the connection";

SigningKey key_of(u8 number) { return ed25519().key_from(Secret{number}); }

// "200 body", or the error
std::string call(const Address& address, std::string_view body, Duration timeout = ample, u8 key = 1) {
  const auto response = quic_call(address, key_of(key).public_key, bytes_of(body), timeout);
  return response ? std::to_string(response->status) + " " + response->body : response.error();
}

void connect_to(int fd, const Address& peer) {
  sockaddr_in6 storage{};
  EXPECT_EQ(connect(fd, reinterpret_cast<sockaddr*>(&storage), to_sockaddr(peer, storage)), 0);
}

// Echoes each request, but keeps the reply to one that begins with "hold".
class Server {
 public:
  explicit Server(const QuicLimits& limits = {}, const Address& local = Address::loopback(0))
      : server_(local, key_of(1), limits), thread_([this] {
          server_.run([this](const Bytes& body, HttpReply reply) {
            if (!text_of(body).starts_with("hold")) return reply({.body = std::string(text_of(body))});
            const std::scoped_lock lock(mutex_);
            held_.push_back(std::move(reply));
            arrived_.notify_one();
          });
        }) {}
  ~Server() { server_.stop(); }

  [[nodiscard]] Address address() const { return server_.address(); }

  HttpReply held() {
    std::unique_lock lock(mutex_);
    if (!arrived_.wait_for(lock, std::chrono::nanoseconds(ample.value), [this] { return !held_.empty(); }))
      throw Failure("no request came");
    HttpReply reply = std::move(held_.front());
    held_.pop_front();
    return reply;
  }

  [[nodiscard]] std::future<std::string> start(const std::string& body) const {
    return std::async(std::launch::async, [to = address(), body] { return call(to, body); });
  }

  // For what the server does in its own time, such as freeing a place.
  [[nodiscard]] bool serves_soon() const {
    for (const Time end = clock_now() + ample; clock_now() < end; sleep_for(millis(10))) {
      if (call(address(), "ping") == "200 ping") return true;
    }
    return false;
  }

  Duration cpu_time() {
    clockid_t clock{};
    pthread_getcpuclockid(thread_.native_handle(), &clock);
    return read_clock(clock);
  }

 private:
  QuicServer server_;
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<HttpReply> held_;
  std::jthread thread_;
};

// A blocking client for what `quic_call` never does. It is silent between calls, and leaves without a word.
class Client {
 public:
  explicit Client(const Address& server, std::string_view alpn = quic::alpn)
      : socket_(socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "cannot open a socket"),
        ssl_(SSL_new(quic::Context(SSL_CTX_new(OSSL_QUIC_client_method())).get())) {
    connect_to(socket_.get(), server);
    SSL_set_fd(ssl_.get(), socket_.get());
    SSL_set_default_stream_mode(ssl_.get(), SSL_DEFAULT_STREAM_MODE_NONE);
    SSL_set_alpn_protos(ssl_.get(), bytes_of(alpn).data(), static_cast<unsigned>(alpn.size()));
    SSL_set_msg_callback_arg(ssl_.get(), this);
    SSL_set_msg_callback(ssl_.get(), [](int, int, int kind, const void* bytes, size_t, SSL*, void* self) {
      if (kind == SSL3_RT_QUIC_DATAGRAM && *static_cast<const u8*>(bytes) >= 0xf0)
        static_cast<Client*>(self)->saw_retry = true;
    });
    connected = SSL_connect(ssl_.get()) == 1;
  }

  quic::Ssl send(std::string_view body, bool finish = true, u64 flags = 0) {
    quic::Ssl stream(SSL_new_stream(ssl_.get(), flags));
    size_t size = 0;
    SSL_write_ex2(stream.get(), body.data(), body.size(), finish ? SSL_WRITE_FLAG_CONCLUDE : 0, &size);
    return stream;
  }

  // "200 body", or "broken"
  static std::string answer(const quic::Ssl& stream) {
    std::string text;
    if (quic::read(stream.get(), [&](ByteView piece) { text += text_of(piece); }) != quic::Flow::finished)
      return "broken";
    return std::to_string(load<u16>(bytes_of(text).data())) + " " + text.substr(2);
  }

  // Waits for the server to close the connection.
  std::string farewell() {
    SSL_shutdown_ex(ssl_.get(), SSL_SHUTDOWN_FLAG_WAIT_PEER | SSL_SHUTDOWN_FLAG_RAPID, nullptr, 0);
    SSL_CONN_CLOSE_INFO why{};
    SSL_get_conn_close_info(ssl_.get(), &why, sizeof why);
    return {why.reason, why.reason_len};
  }

  bool connected = false;
  bool saw_retry = false;

 private:
  Descriptor socket_;
  quic::Ssl ssl_;
};

std::string noise(size_t size) {
  std::mt19937_64 random(size);
  std::string text(size, 0);
  for (char& letter : text) letter = static_cast<char>(random());
  return text;
}

TEST(Quic, CarriesRequestsOfEverySize) {
  const Server server;
  for (const size_t size : {size_t{0}, size_t{1}, size_t{1200}, size_t{70'000}, max_quic_request})
    EXPECT_TRUE(call(server.address(), noise(size)) == "200 " + noise(size)) << size;
}

TEST(Quic, WorksOverIpv6) {
  const Address local{.ip = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}, .version = 6};
  try {
    const UdpSocket probe(local);
  } catch (const Failure& failure) {
    GTEST_SKIP() << failure.what();
  }
  EXPECT_EQ(call(Server({}, local).address(), "six"), "200 six");
}

TEST(Quic, AnotherThreadRepliesLaterAndAtLength) {
  Server server;
  auto result = server.start("hold");
  const HttpReply reply = server.held();
  EXPECT_EQ(call(server.address(), "meanwhile"), "200 meanwhile");
  reply({.status = 409, .body = noise(2'000'000)});
  EXPECT_TRUE(result.get() == "409 " + noise(2'000'000));
}

TEST(Quic, StoppingTellsClientsAndLeavesRepliesHarmless) {
  auto server = std::make_unique<Server>();
  auto result = server->start("hold");
  const HttpReply reply = server->held();
  server.reset();
  EXPECT_EQ(result.get(), "the connection was closed: the server is stopping");
  reply({});
}

TEST(Quic, StopsBeforeItRuns) {
  QuicServer server(Address::loopback(0), key_of(1));
  server.stop();
  server.run({});
}

TEST(Quic, CannotListenOnATakenPort) { EXPECT_THROW(QuicServer(Server().address(), key_of(1)), Failure); }

TEST(Quic, RefusesAWrongKey) {
  const Server server;
  EXPECT_EQ(call(server.address(), "ping", ample, 2), "the server's key is not the expected one");
  EXPECT_EQ(call(server.address(), "ping"), "200 ping");
}

TEST(Quic, RefusesAWrongProtocol) {
  const Server server;
  EXPECT_FALSE(Client(server.address(), "\x02h3").connected);
  EXPECT_TRUE(Client(server.address(), "\x02h3\x09sunbook/1").connected);
}

TEST(Quic, HasAClientProveItsAddress) { EXPECT_TRUE(Client(Server().address()).saw_retry); }

TEST(Quic, ACallFailsAtASilentOrClosedPort) {
  const UdpSocket silent(Address::loopback(0));
  EXPECT_EQ(call(silent.address(), "ping", millis(50)), "no answer came in time");
  // Now it is closed to all but itself, and yet no other test can take the port.
  connect_to(silent.fd(), silent.address());
  EXPECT_EQ(call(silent.address(), "ping"), "Connection refused");
}

TEST(Quic, IgnoresGarbage) {
  const Server server;
  const UdpSocket socket(Address::loopback(0));
  UdpSender sender(socket);
  for (size_t size = 0; size < 3000; size += 7) {
    // The second looks like the first packet of a connection.
    for (const std::string& start : {std::string(), std::string("\xc0\0\0\0\1\x08", 6)}) {
      const std::string text = start + noise(size);
      sender.send(std::array{Datagram{.bytes = bytes_of(text), .peer = server.address()}});
    }
  }
  EXPECT_EQ(call(server.address(), "ping"), "200 ping");
}

TEST(Quic, RefusesAnOversizedRequestAndKeepsTheConnection) {
  const Server server;
  EXPECT_TRUE(call(server.address(), noise(max_quic_request + 1)).starts_with("413 "));
  const std::string huge = noise(8 * max_quic_request);
  EXPECT_TRUE(call(server.address(), huge).starts_with("413 "));
  Client client(server.address());
  EXPECT_TRUE(Client::answer(client.send(huge)).starts_with("413 "));
  EXPECT_EQ(Client::answer(client.send("ping")), "200 ping");
}

TEST(Quic, ServesManyClientsAtOnce) {
  Server server;
  std::vector<std::future<std::string>> results(QuicLimits{}.connections);
  std::vector<HttpReply> replies(results.size());
  for (auto& result : results) result = server.start("hold");
  for (HttpReply& reply : replies) reply = server.held();
  EXPECT_EQ(call(server.address(), "ping"), refused);
  for (const HttpReply& reply : replies) reply({.body = "done"});
  for (auto& result : results) ASSERT_EQ(result.get(), "200 done");
  EXPECT_TRUE(server.serves_soon());
}

TEST(Quic, StreamsOfOneConnectionWaitTheirTurn) {
  const Server server({.streams = 16, .requests = 16});
  Client client(server.address());
  std::vector<quic::Ssl> streams(150);
  for (size_t i = 0; i < streams.size(); ++i) streams[i] = client.send(std::to_string(i));
  for (size_t i = 0; i < streams.size(); ++i)
    EXPECT_EQ(Client::answer(streams[i]), "200 " + std::to_string(i));
}

TEST(Quic, AConnectionHasAShareOfRequests) {
  const Server server;
  Client client(server.address());
  for (int i = 0; i < 4096; ++i) ASSERT_EQ(Client::answer(client.send("ping")), "200 ping");
  EXPECT_EQ(client.farewell(), "the connection has had its share of requests");
}

TEST(Quic, AnAbandonedRequestIsNotHandled) {
  const Server server({.streams = 1});
  Client client(server.address());
  client.send("hold", false);
  EXPECT_EQ(Client::answer(client.send("ping")), "200 ping");
}

TEST(Quic, RefusesAOneWayStream) {
  const Server server;
  Client client(server.address());
  client.send("ping", true, SSL_STREAM_FLAG_UNI);
  EXPECT_EQ(client.farewell(), "a request needs a bidirectional stream");
}

TEST(Quic, RefusesPastItsLimits) {
  const std::string_view busy = R"(503 {"error":"the server is busy"})";
  for (const QuicLimits& limits : {QuicLimits{.connections = 1}, {.requests = 1}, {.bytes = 6}}) {
    Server server(limits);
    auto first = server.start("hold");
    const HttpReply reply = server.held();
    EXPECT_EQ(call(server.address(), "ping"), limits.connections == 1 ? refused : busy);
    reply({.body = "short enough"});
    EXPECT_EQ(first.get(), "200 short enough");
    EXPECT_TRUE(server.serves_soon());
  }
}

TEST(Quic, DropsALongResponseThatDoesNotFit) {
  Server server({.bytes = 5000});
  auto result = server.start("hold");
  server.held()({.body = noise(5001)});
  EXPECT_EQ(result.get(), "the server dropped the request");
}

TEST(Quic, AnIdleConnectionMakesWay) {
  const Server server({.connections = 1});
  Client idle(server.address());
  EXPECT_TRUE(server.serves_soon());
  EXPECT_EQ(idle.farewell(), "the server has too many connections");
}

TEST(Quic, GivesUpOnAStalledRequestAndThenItsConnection) {
  const Server server({.patience = brief});
  Client client(server.address());
  EXPECT_TRUE(Client::answer(client.send("half", false)).starts_with("408 "));
  EXPECT_EQ(client.farewell(), "no request came in time");
}

TEST(Quic, GivesUpOnAResponseThatIsNotTaken) {
  Server server({.requests = 1, .patience = brief});
  Client client(server.address());
  const quic::Ssl stream = client.send("hold");
  server.held()({.body = noise(2'000'000)});
  EXPECT_TRUE(server.serves_soon());
  EXPECT_EQ(Client::answer(stream), "broken");
}

TEST(Quic, GivesUpOnAHandlerThatNeverReplies) {
  Server server({.reply_patience = millis(20)});
  EXPECT_TRUE(call(server.address(), "hold").starts_with("504 "));
  server.held()({});
}

TEST(Quic, ForgetsAVanishedClientAndThenSleeps) {
  Server server({.connections = 1, .patience = brief, .reply_patience = brief});
  {
    Client client(server.address());
    const quic::Ssl stream = client.send("hold");
    server.held();
  }
  EXPECT_TRUE(server.serves_soon());
  bool slept = false;
  for (const Time end = clock_now() + ample; !slept && clock_now() < end;) {
    const Duration before = server.cpu_time();
    sleep_for(brief);
    slept = server.cpu_time() == before;
  }
  EXPECT_TRUE(slept);
}

}  // namespace
}  // namespace sunbook
