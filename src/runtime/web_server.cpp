#include "runtime/web_server.hpp"

#include <fmt/format.h>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <deque>

#include "runtime/clock.hpp"

namespace sunbook {
namespace {

namespace http = boost::beast::http;

constexpr size_t most_pipelined = 256;
constexpr Duration time_to_send = seconds(10);
constexpr Duration time_to_idle = seconds(120);
// A page of history, or all of a large account's open orders.
constexpr size_t allowance = size_t{64} << 20U;

class WebConnection final : public Link::Reader, public std::enable_shared_from_this<WebConnection> {
 public:
  WebConnection(Loop& loop, LinkPtr link, WebService& service)
      : loop_(loop), link_(std::move(link)), service_(service) {}

  void refuse(u32 status, std::string_view why) { reply_for(false, false)(service_.refusal(status, why)); }

 private:
  struct Slot {
    std::string text;  // empty until it is answered
    bool keeps_open;
  };

  void on_bytes(std::string_view bytes) override {
    if (ending_) return;
    if (input_.empty()) link_->expire_at(clock_now() + time_to_send);
    input_ += bytes;
    parse();
  }

  void parse() {
    if (std::exchange(parsing_, true)) return;
    size_t start = 0;
    while (!ending_ && slots_.size() < most_pipelined && start + parsed_ < input_.size()) {
      if (!parser_) {
        parser_.emplace().eager(true);
        parser_->header_limit(largest_web_request);
        parser_->body_limit(largest_web_request);
      }
      boost::system::error_code error;
      parsed_ += parser_->put(boost::asio::buffer(input_) + start + parsed_, error);
      const bool too_long = !parser_->is_done() && error == http::error::need_more &&
                            input_.size() - start > 3 * largest_web_request;
      if (error == http::error::body_limit || error == http::error::header_limit || too_long) {
        refuse(413, "A request's header and its body may each have 16,384 bytes.");
      } else if (error == http::error::need_more) {
        break;
      } else if (error) {
        refuse(400, "This is not an HTTP request.");
      } else if (parser_->is_done()) {
        take(std::string_view(input_).substr(start));
        start += std::exchange(parsed_, 0);
      }
    }
    input_.erase(0, start);
    parsing_ = false;
    if (upgraded_) return;
    if (start > 0) link_->expire_at(clock_now() + (input_.empty() ? time_to_idle : time_to_send));
    link_->pause(slots_.size() >= most_pipelined);
  }

  void take(std::string_view received) {
    auto message = parser_->release();
    parser_.reset();
    WebRequest request{
        {.method = message.method_string(), .target = message.target(), .body = std::move(message.body())},
        message["X-MBX-APIKEY"],
        link_->peer()};
    if (!boost::beast::iequals(message[http::field::upgrade], "websocket") || !slots_.empty())
      return service_.serve(std::move(request),
                            reply_for(message.keep_alive(), message.method() == http::verb::head));
    const auto refusal = service_.upgrade(request, [&] {
      ending_ = upgraded_ = true;
      link_->allow(Link::usual_allowance);
      return accept_web_socket(loop_, link_, received, largest_web_request);
    });
    if (refusal) reply_for(false, false)(*refusal);
  }

  WebReply reply_for(bool keeps_open, bool bodiless) {
    ending_ = ending_ || !keeps_open;
    return [self = shared_from_this(), &slot = slots_.emplace_back("", keeps_open),
            bodiless](const WebResponse& response) {
      slot.text = fmt::format(
          "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\n{}{}\r\n{}", response.status,
          std::string_view(http::obsolete_reason(static_cast<http::status>(response.status))), response.type,
          response.body.size(), response.headers, slot.keeps_open ? "" : "Connection: close\r\n",
          bodiless ? std::string_view() : response.body);
      self->send_answers();
    };
  }

  void send_answers() {
    const bool was_full = slots_.size() >= most_pipelined;
    for (; !slots_.empty() && !slots_.front().text.empty(); slots_.pop_front()) {
      link_->send(slots_.front().text);
      if (!slots_.front().keeps_open) link_->finish();
    }
    // Not from here, which may be deep inside the service.
    if (was_full && slots_.size() < most_pipelined)
      loop_.post([self = shared_from_this()] { self->parse(); });
  }

  Loop& loop_;
  LinkPtr link_;
  WebService& service_;
  std::string input_;  // from the start of a request
  size_t parsed_ = 0;
  std::optional<http::request_parser<http::string_body>> parser_;
  std::deque<Slot> slots_;
  bool parsing_ = false;
  bool ending_ = false;
  bool upgraded_ = false;
};

}  // namespace

void serve_web(Loop& loop, const LinkPtr& link, bool admitted, WebService& service) {
  const auto connection = std::make_shared<WebConnection>(loop, link, service);
  link->read_with(connection);
  link->allow(allowance);
  if (!admitted) connection->refuse(429, "There are too many connections, from this address or in all.");
}

}  // namespace sunbook
