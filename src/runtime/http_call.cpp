#include <fmt/format.h>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "protocol/block.hpp"
#include "runtime/clock.hpp"
#include "runtime/link.hpp"

namespace sunbook {
namespace {

namespace http = boost::beast::http;

class Caller final : public Link::Reader {
 public:
  Caller() {
    parser_.eager(true);
    parser_.body_limit(most_commit_bytes(max_groups));
  }

  std::optional<std::expected<HttpResponse, std::string>> result;

 private:
  void on_bytes(std::string_view bytes) override {
    if (result) return;
    input_ += bytes;
    boost::system::error_code error;
    while (!error && !input_.empty() && !parser_.is_done())
      input_.erase(0, parser_.put(boost::asio::buffer(input_), error));
    if (error && error != http::error::need_more) result = std::unexpected(error.message());
    if (parser_.is_done()) finish();
  }

  void finish() {
    auto response = parser_.release();
    result = HttpResponse{.status = response.result_int(),
                          .body = std::move(response.body()),
                          .type = response[http::field::content_type]};
  }

  void on_close(const std::string& why) override {
    if (result) return;
    // A body without a length ends with its connection.
    boost::system::error_code error;
    if (parser_.got_some()) parser_.put_eof(error);
    if (parser_.got_some() && !error) return finish();
    result = std::unexpected(why);
  }

  http::response_parser<http::string_body> parser_;
  std::string input_;
};

}  // namespace

std::optional<Url> Url::parse(std::string_view text) {
  Url url{.tls = text.starts_with("https://")};
  if (url.tls || text.starts_with("http://")) text.remove_prefix(text.find('/') + 2);
  if (text.ends_with('/')) text.remove_suffix(1);
  const size_t colon = text.ends_with(']') ? std::string_view::npos : text.rfind(':');
  if ((colon == std::string_view::npos && !url.tls) || text.find_first_of("/ \r\n") != std::string_view::npos)
    return std::nullopt;
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  url.host = host;
  url.port = colon == std::string_view::npos ? "443" : text.substr(colon + 1);
  if (host.empty() || !Address::parse("0.0.0.0:" + url.port)) return std::nullopt;
  return url;
}

std::string Url::authority() const {
  return fmt::format("{}:{}", host.contains(':') ? "[" + host + "]" : host, port);
}

std::string Url::text() const { return (tls ? "https://" : "http://") + authority(); }

std::expected<HttpResponse, std::string> http_call(const Url& url, const HttpRequest& request,
                                                   Duration timeout, std::string_view headers) {
  Loop loop;
  const auto caller = std::make_shared<Caller>();
  const LinkPtr link = connect_link(loop, url);
  link->read_with(caller);
  link->expire_at(never);
  link->allow(request.body.size() + Link::usual_allowance);
  link->send(fmt::format("{} {} HTTP/1.1\r\nHost: {}\r\n{}Connection: close\r\nContent-Length: {}\r\n\r\n{}",
                         request.method, request.target, url.authority(), headers, request.body.size(),
                         request.body));
  for (const Time end = clock_now() + timeout; !caller->result; loop.run_turn(end - clock_now())) {
    if (clock_now() >= end) return std::unexpected("no answer came in time");
  }
  return std::move(*caller->result);
}

}  // namespace sunbook
