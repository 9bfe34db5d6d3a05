#include "runtime/web_socket.hpp"

#include <boost/beast/core/buffers_range.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket/stream.hpp>

#include "runtime/loop_inside.hpp"

namespace sunbook {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace websocket = beast::websocket;
using Error = boost::system::error_code;
using Completion = std::move_only_function<void(Error, size_t)>;

// Shows Beast a link as a stream. Each write is taken whole and at once, so frames never interleave, and a
// message can be written while a read is under way.
class Pipe {
 public:
  using executor_type = asio::io_context::executor_type;  // NOLINT(readability-identifier-naming)

  Pipe(Loop& loop, LinkPtr link) : loop_(loop), link_(std::move(link)) {}

  executor_type get_executor() { return loop_.inside().context.get_executor(); }
  [[nodiscard]] Link& link() const { return *link_; }

  size_t write_some(const auto& buffers, Error& error) {
    error = {};
    return write_some(buffers);
  }
  size_t write_some(const auto& buffers) {
    for (const asio::const_buffer part : beast::buffers_range_ref(buffers))
      link_->send({static_cast<const char*>(part.data()), part.size()});
    return asio::buffer_size(buffers);
  }
  size_t read_some(const auto& buffers, Error& error);
  size_t read_some(const auto& buffers);

  void async_write_some(const auto& buffers, Completion done) {
    complete(std::move(done), {}, write_some(buffers));
  }
  void async_read_some(const auto& buffers, Completion done) {
    room_ = {};
    for (const asio::mutable_buffer part : beast::buffers_range_ref(buffers)) {
      if (room_.size() == 0) room_ = part;
    }
    reading_ = std::move(done);
    deliver();
  }

  void add(std::string_view bytes) {
    input_.erase(0, std::exchange(taken_, 0));
    input_ += bytes;
    deliver();
  }
  void end() {
    ended_ = true;
    deliver();
  }
  void complete(Completion done, Error error, size_t size) {
    loop_.post([done = std::move(done), error, size]() mutable { done(error, size); });
  }
  void forget() { reading_ = nullptr; }

 private:
  void deliver() {
    if (reading_ && (taken_ < input_.size() || ended_ || room_.size() == 0)) {
      const size_t size = asio::buffer_copy(room_, asio::buffer(input_) + taken_);
      taken_ += size;
      complete(std::exchange(reading_, nullptr), size == 0 && ended_ ? Error(asio::error::eof) : Error(),
               size);
    }
    link_->pause(taken_ < input_.size());
  }

  Loop& loop_;
  LinkPtr link_;
  std::string input_;
  size_t taken_ = 0;
  asio::mutable_buffer room_;
  Completion reading_;
  bool ended_ = false;
};

// Beast finds these two by their arguments.
void beast_close_socket(Pipe& pipe) { pipe.link().abort("it timed out"); }

template <class Handler>
void async_teardown(beast::role_type /*role*/, Pipe& pipe, Handler&& handler) {
  pipe.link().finish();
  pipe.complete([done = std::forward<Handler>(handler)](Error error, size_t) mutable { done(error); }, {}, 0);
}

class Socket final : public WebSocket, public Link::Reader, public std::enable_shared_from_this<Socket> {
 public:
  Socket(Loop& loop, LinkPtr link, size_t largest_message) : stream_(loop, std::move(link)) {
    stream_.read_message_max(largest_message);
    stream_.auto_fragment(false);
    stream_.set_option(websocket::stream_base::timeout{.handshake_timeout = std::chrono::seconds(10),
                                                       .idle_timeout = std::chrono::seconds(60),
                                                       .keep_alive_pings = true});
  }

  void accept(std::string_view received) {
    link().read_with(shared_from_this());
    on_bytes(received);
    stream_.async_accept(opened());
  }

  void connect(const Url& url, const std::string& target) {
    link().read_with(shared_from_this());
    stream_.async_handshake(url.authority(), target, opened());
  }

  void send_text(std::string_view text) override { send(text, true); }
  void send_bytes(std::string_view bytes) override { send(bytes, false); }
  [[nodiscard]] Link& link() const override { return stream_.next_layer().link(); }

  void close(std::string_view why) override {
    if (!std::exchange(open_, false)) return link().finish();
    stream_.async_close({websocket::close_code::policy_error, why.substr(0, 120)},
                        [self = shared_from_this()](Error) { self->link().finish(); });
  }

 private:
  void on_bytes(std::string_view bytes) override { stream_.next_layer().add(bytes); }

  // After what has come already has been handled.
  void on_close(const std::string& why) override {
    why_ = why;
    stream_.next_layer().end();
  }

  void on_abandon() override {
    on_open = nullptr;
    on_message = nullptr;
    on_closed = nullptr;
    stream_.next_layer().forget();
  }

  std::function<void(Error)> opened() {
    return [self = shared_from_this()](Error error) {
      if (error) return self->end(error);
      self->open_ = true;
      self->link().expire_at(never);
      if (self->on_open) self->on_open();
      self->read();
    };
  }

  void read() {
    stream_.async_read(message_, [self = shared_from_this()](Error error, size_t size) {
      if (error) return self->end(error);
      if (self->on_message && self->open_)
        self->on_message({static_cast<const char*>(self->message_.data().data()), size});
      self->message_.clear();
      self->read();
    });
  }

  void end(Error error) {
    open_ = false;
    link().finish();
    const std::string told(stream_.reason().reason);
    const auto closed = std::exchange(on_closed, nullptr);
    on_open = nullptr;
    on_message = nullptr;
    if (closed) closed(!told.empty() ? told : (!why_.empty() ? why_ : error.message()));
  }

  void send(std::string_view message, bool text) {
    if (!open_) return;
    stream_.text(text);
    Error ignored;
    stream_.write(asio::buffer(message), ignored);
  }

  websocket::stream<Pipe, false> stream_;
  beast::flat_buffer message_;
  std::string why_;
  bool open_ = false;
};

}  // namespace

WebSocketPtr accept_web_socket(Loop& loop, LinkPtr link, std::string_view received, size_t largest_message) {
  const auto socket = std::make_shared<Socket>(loop, std::move(link), largest_message);
  socket->accept(received);
  return socket;
}

WebSocketPtr connect_web_socket(Loop& loop, const Url& url, const std::string& target,
                                size_t largest_message) {
  const auto socket = std::make_shared<Socket>(loop, connect_link(loop, url), largest_message);
  socket->connect(url, target);
  return socket;
}

}  // namespace sunbook
