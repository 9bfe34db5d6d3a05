#include "runtime/link.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <list>

#include "core/result.hpp"
#include "runtime/clock.hpp"
#include "runtime/loop_inside.hpp"

namespace sunbook {
namespace {

namespace asio = boost::asio;
namespace ssl = asio::ssl;
using asio::ip::tcp;
using Error = boost::system::error_code;
using Done = std::function<void(Error, size_t)>;

constexpr Duration time_to_speak = seconds(10);
constexpr Duration time_to_leave = seconds(2);
// Past this in all links together, any that holds more than a megabyte is dropped.
constexpr size_t most_buffered = size_t{1} << 30U;
constexpr u32 most_being_refused = 64;

class TcpLink final : public Link, public Tenant, public std::enable_shared_from_this<TcpLink> {
 public:
  TcpLink(Loop& loop, tcp::socket socket, std::shared_ptr<ssl::context> tls)
      : loop_(loop), socket_(std::move(socket)), tls_(std::move(tls)) {
    if (tls_) secure_.emplace(socket_, *tls_);
  }

  void accept(std::string peer) {
    peer_ = std::move(peer);
    loop_.inside().links.insert(shared_from_this());
    begin(ssl::stream_base::server);
  }

  void connect(const Url& url) {
    peer_ = url.host;
    loop_.inside().links.insert(shared_from_this());
    Error error;
    const auto endpoints = tcp::resolver(socket_.get_executor()).resolve(url.host, url.port, error);
    if (error) return abort(error.message());
    if (secure_) {
      secure_->set_verify_callback(ssl::host_name_verification(url.host));
      // TLS allows no address as a server's name.
      asio::ip::make_address(url.host, error);
      if (error)
        SSL_ctrl(secure_->native_handle(), SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name,
                 peer_.data());
    }
    asio::async_connect(socket_, endpoints, [self = shared_from_this()](Error result, const tcp::endpoint&) {
      result ? self->abort(result.message()) : self->begin(ssl::stream_base::client);
    });
  }

  void read_with(std::shared_ptr<Reader> reader) override { reader_ = std::move(reader); }
  void pause(bool paused) override {
    paused_ = paused;
    read();
  }
  void allow(size_t bytes) override { allowance_ = bytes; }
  void expire_at(Time time) override { deadline_ = finishing_ ? deadline_ : time; }
  [[nodiscard]] const std::string& peer() const override { return peer_; }

  void send(std::string_view bytes) override {
    if (closed_ || finishing_) return;
    Loop::Inside& inside = loop_.inside();
    if (unsent_ + bytes.size() > (inside.buffered > most_buffered ? size_t{1} << 20U : allowance_))
      return abort("it reads too slowly");
    hold();
    held_ += bytes;
    unsent_ += bytes.size();
    inside.buffered += bytes.size();
  }

  void finish() override {
    if (closed_ || finishing_) return;
    deadline_ = clock_now() + (unsent_ > usual_allowance / 8 ? time_to_speak : time_to_leave);
    finishing_ = true;
    hold();
    pause(false);
  }

  void abort(const std::string& why) override {
    if (std::exchange(closed_, true)) return;
    Error ignored;
    std::ignore = socket_.close(ignored);
    loop_.inside().buffered -= std::exchange(unsent_, 0);
    loop_.post([self = shared_from_this(), why] {
      self->loop_.inside().links.erase(self);
      if (const auto reader = std::exchange(self->reader_, nullptr)) reader->on_close(why);
      if (self->on_gone) self->on_gone();
    });
  }

  void release_output() override {
    holding_ = false;
    released_.empty() ? released_.swap(held_) : void(released_ += held_);
    held_.clear();
    write();
  }
  void check_deadline(Time now) override {
    if (now >= deadline_) abort("it timed out");
  }
  void forget_reader() override {
    if (const auto reader = std::exchange(reader_, nullptr)) reader->on_abandon();
  }

  std::function<void()> on_gone;

 private:
  void hold() {
    if (!std::exchange(holding_, true)) loop_.inside().holding.push_back(shared_from_this());
  }

  void begin(ssl::stream_base::handshake_type side) {
    Error ignored;
    std::ignore = socket_.set_option(tcp::no_delay(true), ignored);
    const auto go = [self = shared_from_this()](Error error) {
      if (error) return self->abort(error.message());
      self->open_ = true;
      self->read();
      self->write();
    };
    secure_ ? secure_->async_handshake(side, go) : go({});
  }

  void read() {
    if (!open_ || closed_ || paused_ || std::exchange(reading_, true)) return;
    Done done = [self = shared_from_this()](Error error, size_t size) {
      if (error) return self->abort(error.message());
      // What comes after `finish` is read and dropped, or the system would reset the connection.
      if (const auto reader = self->reader_; reader && !self->finishing_ && !self->closed_)
        reader->on_bytes({self->input_.data(), size});
      self->reading_ = false;
      self->read();
    };
    secure_ ? secure_->async_read_some(asio::buffer(input_), std::move(done))
            : socket_.async_read_some(asio::buffer(input_), std::move(done));
  }

  void write() {
    if (!open_ || closed_ || writing_) return;
    if (output_.size() == written_) {
      // A burst's room is given back.
      output_ = std::exchange(released_, {});
      written_ = 0;
    }
    if (output_.empty()) {
      if (finishing_ && held_.empty()) end_output();
      return;
    }
    writing_ = true;
    Done done = [self = shared_from_this()](Error error, size_t size) {
      if (error || self->closed_) return self->abort(error.message());
      self->written_ += size;
      self->unsent_ -= size;
      self->loop_.inside().buffered -= size;
      self->writing_ = false;
      self->write();
    };
    const auto rest = asio::buffer(std::string_view(output_).substr(written_));
    secure_ ? secure_->async_write_some(rest, std::move(done))
            : socket_.async_write_some(rest, std::move(done));
  }

  // Without TLS's own last word, the peer takes the end for a cut.
  void end_output() {
    writing_ = true;
    const auto done = [self = shared_from_this()](Error error) {
      std::ignore = self->socket_.shutdown(tcp::socket::shutdown_send, error);
    };
    if (!secure_) return done({});
    // Asio would otherwise read on for the peer's last word, and fail at any data before it.
    SSL_set_shutdown(secure_->native_handle(), SSL_RECEIVED_SHUTDOWN);
    secure_->async_shutdown(done);
    SSL_set_shutdown(secure_->native_handle(), SSL_SENT_SHUTDOWN);
  }

  Loop& loop_;
  tcp::socket socket_;
  std::shared_ptr<ssl::context> tls_;
  std::optional<ssl::stream<tcp::socket&>> secure_;
  std::string peer_;
  std::shared_ptr<Reader> reader_;
  std::array<char, 16'384> input_{};
  std::string held_;      // until the turn ends
  std::string released_;  // until the write before it does
  std::string output_;
  size_t written_ = 0;
  size_t unsent_ = 0;
  size_t allowance_ = usual_allowance;
  Time deadline_ = clock_now() + time_to_speak;
  bool open_ = false;
  bool reading_ = false;
  bool writing_ = false;
  bool holding_ = false;
  bool paused_ = false;
  bool finishing_ = false;
  bool closed_ = false;
};

std::shared_ptr<ssl::context> tls_context(ssl::context::method side) {
  auto context = std::make_shared<ssl::context>(side);
  context->set_options(ssl::context::no_tlsv1 | ssl::context::no_tlsv1_1);
  return context;
}

}  // namespace

LinkPtr connect_link(Loop& loop, const Url& url) {
  std::shared_ptr<ssl::context> tls;
  if (url.tls) {
    tls = tls_context(ssl::context::tls_client);
    tls->set_default_verify_paths();
    // The bundled OpenSSL does not know where the system keeps its authorities.
    tls->add_verify_path("/etc/ssl/certs");
    boost::system::error_code absent;
    std::ignore = tls->load_verify_file("/etc/ssl/cert.pem", absent);
    tls->set_verify_mode(ssl::verify_peer);
  }
  const auto link = std::make_shared<TcpLink>(loop, tcp::socket(loop.inside().context), tls);
  link->connect(url);
  return link;
}

struct Doorway::Inside {
  struct Door {
    tcp::acceptor acceptor;
    Greet greet;
  };

  void accept(Door& door) {
    door.acceptor.async_accept([this, &door](Error error, tcp::socket socket) {
      if (error == asio::error::operation_aborted) return;
      // Most likely there is no descriptor left, and trying again at once would only spin.
      if (error) return loop.after(millis(10), [this, &door] { accept(door); });
      const tcp::endpoint peer = socket.remote_endpoint(error);
      if (!error) take(door, std::move(socket), peer.address().to_string());
      accept(door);
    });
  }

  void take(const Door& door, tcp::socket socket, const std::string& peer) {
    const auto known = by_peer.find(peer);
    const bool admit = admitted < options.connections &&
                       (known == by_peer.end() || known->second < options.connections_per_address);
    if (!admit && refused == most_being_refused) return;
    const auto link = std::make_shared<TcpLink>(loop, std::move(socket), tls);
    ++(admit ? admitted : refused);
    if (admit) ++by_peer[peer];
    link->on_gone = [this, admit, peer] {
      --(admit ? admitted : refused);
      if (admit && --by_peer[peer] == 0) by_peer.erase(peer);
    };
    link->accept(peer);
    door.greet(link, admit);
  }

  Loop& loop;
  Options options;
  std::shared_ptr<ssl::context> tls;
  std::list<Door> doors;
  std::map<std::string, u32> by_peer;
  u32 admitted = 0;
  u32 refused = 0;
};

Doorway::Doorway(Loop& loop, const Options& options) : inside_(std::make_shared<Inside>(loop, options)) {
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  if (options.certificate.empty()) return;
  ssl::context& tls = *(inside_->tls = tls_context(ssl::context::tls_server));
  for (const std::filesystem::path& file : {options.certificate, options.private_key}) {
    if (!exists(file)) throw InputError(fmt::format("{}: there is no such file", file.string()));
  }
  Error error;
  if (tls.use_certificate_chain_file(options.certificate, error))
    throw InputError(
        fmt::format("{}: this is not a PEM certificate: {}", options.certificate.string(), error.message()));
  if (tls.use_private_key_file(options.private_key, ssl::context::pem, error) ||
      SSL_CTX_check_private_key(tls.native_handle()) != 1)
    throw InputError(
        fmt::format("{}: this is not the certificate's private key, in PEM", options.private_key.string()));
}

Doorway::~Doorway() = default;

void Doorway::listen(const Address& address, Greet greet) {
  try {
    tcp::acceptor acceptor(inside_->loop.inside().context,
                           {asio::ip::make_address(address.host()), address.port});
    inside_->accept(inside_->doors.emplace_back(std::move(acceptor), std::move(greet)));
  } catch (const boost::system::system_error& error) {
    throw Failure(fmt::format("cannot listen on TCP {}: {}", address.text(), error.code().message()));
  }
}

}  // namespace sunbook
